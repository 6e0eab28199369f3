import { join } from "node:path";
import { z } from "codecall/host";
import { isRecord } from "../../values.js";
import { names } from "../fields.js";
import { literal } from "../variables.js";
import type { Dialect } from "./dialect.js";
import type { Draft } from "./draft.js";
import { moveTimeout } from "./translating.js";

const mode = z.enum(["auto", "prompt", "writes", "approve"]);
const variableNames = z.array(z.union([z.string(), z.object({ name: z.string() }).transform(({ name }) => name)]));

export const codex: Dialect = {
  client: "Codex",
  path: /\/\.codex\/config\.toml$/,
  recognises: (document) => isRecord(document.at(["mcp_servers"])),
  holdsSettings: true,
  startsInCwd: true,
  lists: () => [["mcp_servers"]],
  projects: (document) => Object.keys(Object(document.at(["projects"]))),
  translate(server, { environment }) {
    server.move("http_headers", "headers");
    server.move("scopes", ["oauth", "scopes"]);
    server.move("oauth_resource", ["oauth", "resource"]);
    // Codex has no variables, only fields that name one.
    server.rewrite(literal);
    const token = server.take(z.string(), "bearer_token_env_var");
    if (token) server.set(["headers", "Authorization"], `Bearer \${env:${token}}`, "bearer_token_env_var");
    for (const [header, name] of Object.entries(
      server.take(z.record(z.string(), z.string()), "env_http_headers") ?? {},
    )) {
      if (environment[name]?.trim()) server.set(["headers", header], `\${env:${name}}`, ["env_http_headers", header]);
      else server.tied = `${name} is not set here, so its header ${header} would be left out`;
    }
    server.set("env_vars", server.take(variableNames, "env_vars"), "env_vars");
    server.move("http_headers_helper", "headersHelper");
    // Its empty list allows no tool.
    server.move("enabled_tools", "enabledTools");
    moveTimeout(server, "startup_timeout_sec", "init_timeout", 1000);
    moveTimeout(server, "startup_timeout_ms", "init_timeout", 1);
    moveTimeout(server, "tool_timeout_sec", "call_tool_timeout", 1000);
    readApprovals(server);
    if (![undefined, "local"].includes(server.take(z.string(), "environment_id")))
      throw server.error([...server.path, "environment_id"], "Codex runs this server elsewhere, which CodeCall cannot");
    if (![undefined, "oauth"].includes(server.take(z.string(), "auth")))
      throw server.error([...server.path, "auth"], "only Codex has this login");
  },
  restrict(server, { document, project, sideFiles }) {
    const file = project && join(project, ".codex", "config.toml");
    // A project's file is laid over the user's, field by field.
    for (const over of file === document.file ? [] : sideFiles.open(file)) {
      const path = ["mcp_servers", server.name];
      if (over.at([...path, "enabled"]) === false) server.switchOff(over, [...path, "enabled"]);
      server.rules.unshift(
        ...(over.read(names, ...path, "disabled_tools") ?? []).map((tool) => ({ tool, action: "deny" as const })),
      );
      server.set("includeTools", over.read(names, ...path, "enabled_tools"), "enabled_tools");
    }
  },
};

function readApprovals(server: Draft): void {
  const tools = server.take(z.record(z.string(), z.object({ approval_mode: mode.optional() })), "tools") ?? {};
  const modes = Object.entries(tools).map(([tool, { approval_mode }]) => [tool, approval_mode] as const);
  for (const [tool, given] of [...modes, ["*", server.take(mode, "default_tools_approval_mode")] as const]) {
    // A rule cannot tell writes from reads, so "writes" asks about both.
    if (given !== undefined && given !== "auto") server.rule(given === "approve" ? "allow" : "ask", tool);
  }
}
