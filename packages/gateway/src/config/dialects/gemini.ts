import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { parseEnv } from "node:util";
import { z } from "codecall/host";
import { decodeText } from "../../text.js";
import { readBytes } from "../document.js";
import { names } from "../fields.js";
import { withSideFiles, type Dialect, type Machine, type Reading } from "./dialect.js";
import type { Draft } from "./draft.js";
import { STRICTEST_FIRST, covers } from "./tool-rules.js";
import { moveTimeout } from "./translating.js";

const SYSTEM: Partial<Record<NodeJS.Platform, string>> = {
  darwin: "/Library/Application Support/GeminiCli",
  win32: "C:\\ProgramData\\gemini-cli",
  linux: "/etc/gemini-cli",
};
const ACTIONS = { allow: "allow", ask_user: "ask", deny: "deny" } as const;
const CONDITIONS = ["argsPattern", "toolAnnotations", "subagent", "modes", "interactive"];

const policyRules = z.array(
  z.looseObject({
    toolName: z.union([z.string(), names]).default("*"),
    mcpName: z.string().optional(),
    decision: z.enum(["allow", "ask_user", "deny"]),
    priority: z.number().default(0),
  }),
);

export function geminiFolder({ home, environment }: Machine): string {
  return join(environment.GEMINI_CLI_HOME || home, ".gemini");
}

export const gemini: Dialect = {
  client: "Gemini CLI",
  path: /\/(\.gemini|gemini-cli|GeminiCli)\/settings\.json$/,
  recognises: (document) =>
    [["selectedAuthType"], ["security", "auth"], ["mcp", "allowed"], ["mcp", "excluded"]].some((path) =>
      document.at(path),
    ) && !document.at(["codecall"]),
  holdsSettings: true,
  startsInCwd: true,
  environment({ home, project, environment, sideFiles }) {
    if (!sideFiles.apply) return {};
    const files = [project ?? home, home].flatMap((folder) => [join(folder, ".gemini", ".env"), join(folder, ".env")]);
    const file = files.find((each) => existsSync(each) && !existsSync(join(each, "pyvenv.cfg")));
    return { ...(file && parseEnv(decodeText(readBytes(file)) ?? "")), ...environment };
  },
  translate(server, { environment, platform, sideFiles }) {
    server.rewrite((text, field) => {
      // In these two a second pass makes a variable without a value empty. Elsewhere it stays as it is written.
      const empties = field === "env" || field === "headers";
      const percent = empties && platform === "win32" ? text.replace(/%([A-Za-z_]\w*)%/g, "$$$1") : text;
      return percent.replace(/\$([A-Za-z_]\w*)|\$\{([A-Za-z_]\w*)\}/g, (whole, bare?: string, braced?: string) => {
        const name = bare ?? braced ?? "";
        if (environment[name] !== undefined || /^(workspace[A-Z]|userHome$|pathSeparator$)/.test(name))
          return `\${${name}}`;
        // A copy may have been edited since, and hold a password with a dollar sign.
        if (!sideFiles.apply && bare) return whole;
        if (!empties) return bare ? whole : `\${optional:${name}}`;
        server.warnings.push(server.describe([...server.path, field], `${name} is not set, so it is empty`));
        return `\${${name}:-}`;
      });
    });
    moveTimeout(server, "timeout", "call_tool_timeout", 1);
    server.set(
      "includeTools",
      server.peek(names, "includeTools")?.map((tool) => tool.replace(/\(.*/s, "")),
      "includeTools",
    );
    // `gemini mcp add --exclude-tools a,b` writes one name with a comma, and its user means two.
    const excluded = server.peek(names, "excludeTools")?.flatMap((tools) => tools.split(/\s*,\s*/));
    server.set("excludeTools", excluded, "excludeTools");
    const audiences = server.take(names, "oauth", "audiences");
    if (audiences?.length)
      server.set(["oauth", "extraParams", "audience"], audiences.join(" "), ["oauth", "audiences"]);
    if (server.fields.tcp) throw server.error([...server.path, "tcp"], "CodeCall does not speak WebSocket");
    if (![undefined, "dynamic_discovery"].includes(server.take(z.string(), "authProviderType")))
      throw server.error(
        [...server.path, "authProviderType"],
        "only Gemini CLI has this login. A headersHelper can print its token",
      );
  },
  restrict(server, reading) {
    const { project, platform, environment, sideFiles } = reading;
    const system = SYSTEM[platform];
    const folders = [system, geminiFolder(reading), project && join(project, ".gemini")];
    const files = [
      environment.GEMINI_CLI_SYSTEM_SETTINGS_PATH,
      ...folders.map((folder) => folder && join(folder, "settings.json")),
    ];
    const settings = withSideFiles(reading, ...files);
    const id = server.name.toLowerCase().trim();
    const isIn = (list: string[]): boolean => list.some((name) => name === "*" || name.toLowerCase().trim() === id);
    for (const document of settings) {
      for (const path of [["mcp", "allowed"], ["allowMCPServers"]]) {
        const allowed = document.read(names, ...path) ?? [];
        if (allowed.length > 0 && !allowed.includes(server.name) && !allowed.includes("*"))
          server.switchOff(document, path);
      }
      for (const path of [["mcp", "excluded"], ["excludeMCPServers"]])
        if (isIn(document.read(names, ...path) ?? [])) server.switchOff(document, path);
    }
    for (const document of sideFiles.open(join(geminiFolder(reading), "mcp-server-enablement.json")))
      if (document.at([id, "enabled"]) === false) server.switchOff(document, [id]);

    const listed = (...path: string[]): string[] => settings.flatMap((document) => document.read(names, ...path) ?? []);
    const excluded = [...listed("tools", "exclude"), ...listed("excludeTools")];
    const prefixes = [`mcp_${server.name}_`, `${server.name}__`];
    for (const prefix of prefixes) server.ruleByPrefix("deny", excluded, prefix);
    applyPolicies(server, reading, folders);
    for (const prefix of prefixes) server.ruleByPrefix("allow", listed("tools", "allowed"), prefix);
  },
};

/** `folders` go from the strongest to the weakest. */
function applyPolicies(server: Draft, { sideFiles }: Reading, folders: readonly (string | undefined)[]): void {
  for (const folder of folders.map((each) => each && join(each, "policies"))) {
    if (!folder || !existsSync(folder)) continue;
    const files = readdirSync(folder)
      .filter((name) => name.endsWith(".toml"))
      .map((name) => join(folder, name));
    const rules = sideFiles
      .open(...files)
      .flatMap((document) => (document.read(policyRules, "rule") ?? []).map((rule) => ({ document, rule })));
    const rank = ({ rule }: (typeof rules)[number]): number =>
      STRICTEST_FIRST.indexOf(ACTIONS[rule.decision]) - 3 * rule.priority;
    for (const { document, rule } of rules.sort((a, b) => rank(a) - rank(b))) {
      if (rule.mcpName !== undefined && !covers(rule.mcpName, server.name)) continue;
      const before = server.rules.length;
      const tools = [rule.toolName].flat();
      const prefix = `mcp_${server.name}_`;
      const whole = tools.map((tool) => (rule.mcpName === undefined || tool.startsWith(prefix) ? tool : prefix + tool));
      server.ruleByPrefix(ACTIONS[rule.decision], whole, prefix);
      const condition = CONDITIONS.find((key) => rule[key] !== undefined);
      if (!condition || server.rules.splice(before).length === 0 || rule.decision === "allow") continue;
      server.lost.push(document.describe(["rule"], `a rule with ${condition} no longer guards ${server.name}`));
    }
  }
}
