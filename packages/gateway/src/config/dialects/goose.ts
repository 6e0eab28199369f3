import { dirname, join } from "node:path";
import { z } from "codecall/host";
import { names } from "../fields.js";
import { literal } from "../variables.js";
import type { Dialect } from "./dialect.js";
import { moveTimeout } from "./translating.js";

const PERMISSIONS = { never_allow: "deny", ask_before: "ask", always_allow: "allow" } as const;

export const goose: Dialect = {
  client: "Goose",
  path: /\/goose\/(config\/)?config\.yaml$/,
  recognises: (document) =>
    Object.values(Object(document.at(["extensions"]))).some((entry) => Object(entry).cmd || Object(entry).uri),
  holdsSettings: true,
  lists: () => [["extensions"]],
  translate(server, { environment }) {
    const { type } = server.fields;
    if (typeof type === "string" && /^(builtin|platform|frontend|inline_python)$/.test(type))
      return server.skip("it is a part of Goose");
    for (const [from, to] of Object.entries({
      cmd: "command",
      envs: "env",
      uri: "url",
      available_tools: "enabled_tools",
    }))
      server.move(from, to);
    for (const field of ["description", "display_name", "bundled"]) server.drop(field);
    moveTimeout(server, "timeout", "call_tool_timeout", 1000);

    // Goose keeps these in the system's keyring, unless the environment has them.
    const secrets = server.take(names, "env_keys") ?? [];
    const own = server.fields.url ? (server.take(z.record(z.string(), z.coerce.string()), "env") ?? {}) : {};
    server.rewrite((text, field) =>
      field !== "url" && field !== "headers"
        ? literal(text)
        : text.replace(/\$\{\s*(\w+)\s*\}|\$(\w+)/g, (whole, braced?: string, bare?: string) => {
            const name = braced ?? bare ?? "";
            return secrets.includes(name)
              ? `\${env:${name}}`
              : literal(Object.hasOwn(own, name) ? (own[name] ?? "") : whole);
          }),
    );
    if (server.fields.url || secrets.length === 0) return;
    server.set("env_vars", secrets, "env_keys");
    for (const name of secrets.filter((each) => environment[each] === undefined))
      server.warnings.push(
        server.describe(
          [...server.path, "env_vars"],
          `${name} is not set. The server gets it only when Goose starts the gateway and passes it on`,
        ),
      );
  },
  restrict(server, { document, sideFiles }) {
    const keys = [server.name, String(server.fields.name ?? server.name)].map((name) =>
      name
        .replace(/\s/g, "")
        .replace(/[^\w-]/g, "_")
        .toLowerCase(),
    );
    for (const file of sideFiles.open(join(dirname(document.file), "permission.yaml")))
      for (const [list, action] of Object.entries(PERMISSIONS))
        for (const key of new Set(keys)) server.ruleByPrefix(action, file.read(names, "user", list), `${key}__`);
  },
};
