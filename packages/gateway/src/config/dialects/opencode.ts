import { dirname, join, resolve } from "node:path";
import { z } from "codecall/host";
import { isRecord } from "../../values.js";
import type { ConfigDocument, Path } from "../document.js";
import { xdgFolder, type Dialect } from "./dialect.js";
import { patternsAfter, reachable, type ToolRule } from "./tool-rules.js";
import { moveTimeout } from "./translating.js";

const action = z.enum(["allow", "ask", "deny"]);
const permissions = z.union([action, z.record(z.string(), z.union([action, z.record(z.string(), action)]))], {
  error: 'expected "allow", "ask" or "deny", or an object of them by tool',
});

export const OPENCODE_NAMES = ["opencode.jsonc", "opencode.json"];

export const opencode: Dialect = {
  client: "OpenCode",
  path: /\/(opencode\.jsonc?|opencode\/config\.json)$/,
  recognises: (document) =>
    Object.values(Object(document.at(["mcp"]))).some((entry) => /^(local|remote)$/.test(Object(entry).type)),
  holdsSettings: true,
  startsInCwd: true,
  lists: () => [["mcp"]],
  translate(server) {
    server.move("environment", "env");
    const fileOf = (path: string): string => (path.startsWith("~/") ? path : resolve(dirname(server.file), path));
    server.rewrite((text) =>
      text.replace(/\{(env|file):([^{}]+)\}|\$(?=\{(?!env:|file:))/g, (_, kind?: string, name: string = "") =>
        kind === "env" ? `\${env:${name}:-}` : kind ? `\${file:${fileOf(name)}}` : "${literal:$}",
      ),
    );
    // It bounds the start too. Progress extends it for a call, and a call's limit here is fixed.
    moveTimeout(server, "timeout", "init_timeout", 1);
  },
  restrict(server, reading) {
    const { document, project, sideFiles } = reading;
    const inFolder = (folder: string | undefined): string[] =>
      folder ? OPENCODE_NAMES.toReversed().map((name) => join(folder, name)) : [];
    const files = [join(xdgFolder(reading), "opencode"), project, project && join(project, ".opencode")].flatMap(
      inFolder,
    );
    const ordered = files.includes(document.file) ? files : [document.file, ...files];
    const settings = ordered.flatMap((file) => (file === document.file ? [document] : sideFiles.open(file)));
    const prefix = `${server.name.replace(/[^\w-]/g, "_")}_`;
    for (const each of settings.slice(settings.indexOf(document) + 1))
      if (each.at(["mcp", server.name, "enabled"]) === false) server.switchOff(each, ["mcp", server.name, "enabled"]);
    const rules = [
      ...settings.flatMap((each) => switchesOf(each, [], prefix)),
      ...settings.flatMap((each) => permissionsOf(each, [], prefix)),
    ];
    // There the last match wins.
    server.rules.push(...rules.toReversed());
    for (const each of settings) {
      for (const agent of Object.keys(Object(each.at(["agent"])))) {
        const path = ["agent", agent];
        const own = reachable(
          [...switchesOf(each, path, prefix, true), ...permissionsOf(each, path, prefix, true)].toReversed(),
        );
        if (own.some((rule) => rule.action !== "allow"))
          server.lost.push(
            each.describe(path, `the gateway cannot tell agents apart, so this one gets all of ${server.name}`),
          );
      }
    }
  },
};

/** A bare `*` in an agent holds for the gateway's tools as it did for the server's, so `named` leaves it out. */
function rulesOf(pattern: string, given: ToolRule["action"], prefix: string, named: boolean): ToolRule[] {
  if (pattern === "*" && named) return [];
  return patternsAfter(prefix, given === "allow" ? pattern : pattern.replaceAll("?", "*")).map((tool) => ({
    tool,
    action: given,
  }));
}

function switchesOf(document: ConfigDocument, path: Path, prefix: string, named: boolean = false): ToolRule[] {
  const switches = document.read(z.record(z.string(), z.boolean()), ...path, "tools") ?? {};
  return Object.entries(switches).flatMap(([pattern, isOn]) =>
    rulesOf(pattern, isOn ? "allow" : "deny", prefix, named),
  );
}

function permissionsOf(document: ConfigDocument, path: Path, prefix: string, named: boolean = false): ToolRule[] {
  const given = document.read(permissions, ...path, "permission") ?? {};
  return Object.entries(typeof given === "string" ? { "*": given } : given).flatMap(([pattern, value]) => {
    // An MCP tool is always asked about with the pattern `*`.
    const decided = isRecord(value) ? value["*"] : value;
    return decided ? rulesOf(pattern, decided, prefix, named) : [];
  });
}
