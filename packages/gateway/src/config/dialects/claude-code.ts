import { existsSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { z } from "codecall/host";
import { isRecord } from "../../values.js";
import type { ConfigDocument, Path } from "../document.js";
import { names } from "../fields.js";
import { startsGateway } from "../itself.js";
import { withSideFiles, type Dialect, type Machine, type Reading } from "./dialect.js";
import type { Draft } from "./draft.js";
import { STRICTEST_FIRST, covers } from "./tool-rules.js";
import { keepUnsetVariables, moveTimeout } from "./translating.js";

const MANAGED: Partial<Record<NodeJS.Platform, string>> = {
  darwin: "/Library/Application Support/ClaudeCode",
  win32: "C:\\Program Files\\ClaudeCode",
  linux: "/etc/claude-code",
};
const SIGNS = [
  "disabledMcpServers",
  "disabledMcpjsonServers",
  "enabledMcpjsonServers",
  "deniedMcpServers",
  "allowedMcpServers",
];

const matchers = z.array(z.object({ serverName: z.string(), serverCommand: names, serverUrl: z.string() }).partial());
type Matcher = z.output<typeof matchers>[number];

export function claudeStateFile({ home, environment }: Machine): string {
  return join(environment.CLAUDE_CONFIG_DIR || home, ".claude.json");
}

export const claudeCode: Dialect = {
  client: "Claude Code",
  path: /\/\.(mcp|claude)\.json$/,
  recognises: (document) =>
    [...SIGNS.map((key) => [key]), ["permissions", "deny"], ["permissions", "ask"]].some((path) => document.at(path)) ||
    projectsOf(document).some((folder) =>
      Object.keys(Object(document.at(["projects", folder]))).some((key) => /mcp/i.test(key)),
    ),
  holdsSettings: true,
  projects: projectsOf,
  lists: ({ document, project }) => projectPath(document, project).map((path) => [...path, "mcpServers"]),
  environment(reading) {
    const tables = settingsOf(reading).map((settings) => settings.at(["env"]));
    const entries = tables.filter(isRecord).flatMap((table) => Object.entries(table));
    return Object.fromEntries(entries.map(([name, value]) => [name, String(value)]));
  },
  translate(server, reading) {
    moveTimeout(server, "timeout", "call_tool_timeout", 1, 1000);
    keepUnsetVariables(server, reading);
    if (server.fields.type === "sdk") server.skip("it lives inside the program that starts Claude Code");
    if (server.project && server.fields.command && !Object(server.fields.env).CLAUDE_PROJECT_DIR)
      server.set(["env", "CLAUDE_PROJECT_DIR"], "${workspaceFolder}", "command");
  },
  restrict(server, reading) {
    const documents = [...new Set([...settingsOf(reading), ...withSideFiles(reading, claudeStateFile(reading))])];
    // Each file may hold settings at its top, and in its entry for the project.
    const places = documents.flatMap((document) =>
      [[], ...projectPath(document, reading.project)].map((path) => ({ document, path })),
    );
    const lists = (...key: string[]): string[] =>
      places.flatMap(({ document, path }) => document.read(names, ...path, ...key) ?? []);
    const isShared =
      server.path[0] !== "projects" &&
      reading.document.at(["projects"]) === undefined &&
      basename(server.file) !== ".claude.json";

    for (const { document, path } of places) {
      for (const key of isShared ? ["disabledMcpServers", "disabledMcpjsonServers"] : ["disabledMcpServers"]) {
        const listed = document.read(names, ...path, key) ?? [];
        if (listed.some((name) => normal(name) === normal(server.name))) server.switchOff(document, [...path, key]);
      }
    }
    const approved = lists("enabledMcpjsonServers").map(normal);
    const approvesAll = places.some(({ document, path }) => document.at([...path, "enableAllProjectMcpServers"]));
    // Claude Code asks about a new entry, such as the gateway's, by itself.
    if (isShared && !approvesAll && !approved.includes(normal(server.name)) && !startsGateway(wordsOf(server))) {
      // The file may be a stranger's, and behind the gateway its server would start without that question.
      server.tied ??= "you have not approved it in Claude Code yet";
      if (approved.length > 0)
        server.withheld ??= { kind: "disabled", reason: "it is not among Claude Code's enabledMcpjsonServers" };
    }
    applyLists(server, documents, reading);

    const prefix = `mcp__${normal(server.name)}__`;
    for (const action of STRICTEST_FIRST) {
      const written = [...lists("permissions", action), ...(action === "allow" ? lists("allowedTools") : [])];
      // A rule with brackets holds for some arguments only: too little to allow, and enough to restrict.
      const rules = written.map((rule) => (action === "allow" ? rule : rule.replace(/\(.*\)$/s, "")));
      const patterns = rules.map((rule) => (`${rule}__` === prefix ? `${prefix}*` : rule));
      server.ruleByPrefix(
        action,
        action === "allow" ? patterns.filter((rule) => rule.startsWith(prefix)) : patterns,
        prefix,
      );
    }
    for (const document of documents) {
      const hooks = document.at(["hooks", "PreToolUse"]);
      const index = Array.isArray(hooks) ? hooks.findIndex((hook) => guards(hook?.matcher, prefix)) : -1;
      const loss = `this hook no longer sees the calls of ${server.name}`;
      if (index >= 0 && !startsGateway(wordsOf(server)))
        server.lost.push(document.describe(["hooks", "PreToolUse", index], loss));
    }
  },
};

/** As the name stands in a tool's name. */
function normal(name: string): string {
  return name.replace(/[^\w-]/g, "_");
}

function guards(matcher: unknown, prefix: string): boolean {
  return (
    typeof matcher === "string" &&
    (matcher.includes(prefix.slice(0, -1)) || /mcp__\.[*+]__(?!\.[*+]($|\|))/.test(matcher))
  );
}

function projectsOf(document: ConfigDocument): string[] {
  const projects = document.at(["projects"]);
  return isRecord(projects) ? Object.keys(projects) : [];
}

/** `codecall init` looks at each server in each project, of which a file may have hundreds. */
const projectKeys = new WeakMap<ConfigDocument, Map<string, string>>();

/** A project is known by its folder, or by the root of its repository. */
function projectPath(document: ConfigDocument, project: string | undefined): Path[] {
  if (project === undefined) return [];
  let root = project;
  while (!existsSync(join(root, ".git")) && dirname(root) !== root) root = dirname(root);
  const keys = projectKeys.get(document) ?? new Map(projectsOf(document).map((key) => [resolve(key), key]));
  projectKeys.set(document, keys);
  const key = keys.get(resolve(project)) ?? (dirname(root) === root ? undefined : keys.get(root));
  return key === undefined ? [] : [["projects", key]];
}

/** From the weakest to the strongest. */
function settingsOf({ home, environment, platform, project, sideFiles }: Reading): ConfigDocument[] {
  const managed = MANAGED[platform];
  return sideFiles.open(
    join(environment.CLAUDE_CONFIG_DIR || join(home, ".claude"), "settings.json"),
    project && join(project, ".claude", "settings.json"),
    project && join(project, ".claude", "settings.local.json"),
    managed && join(managed, "managed-settings.json"),
  );
}

function wordsOf({ fields }: Draft): string[] {
  return [fields.command, fields.args].flat().flatMap((word) => (word == null ? [] : [String(word)]));
}

function applyLists(server: Draft, documents: readonly ConfigDocument[], { environment }: Reading): void {
  const expand = (text: string): string =>
    text.replace(
      /\$\{(?:optional:)?(\w+)(?::-([^}]*))?\}/g,
      (whole, name: string, fallback?: string) => environment[name] || (fallback ?? whole),
    );
  const words = wordsOf(server).map(expand);
  const url = typeof server.fields.url === "string" ? expand(server.fields.url) : undefined;
  const byName = ({ serverName }: Matcher): boolean => serverName === server.name;
  const byTarget = ({ serverCommand, serverUrl }: Matcher, address = url): boolean =>
    address === undefined
      ? JSON.stringify(serverCommand?.map(expand)) === JSON.stringify(words)
      : covers(serverUrl ?? "", address);
  const bare = url?.replace(/\/?(\?.*)?$/s, "");
  const spellings = url === undefined ? [undefined] : [url, bare, `${bare}/`];

  for (const document of documents) {
    const denied = document.read(matchers, "deniedMcpServers") ?? [];
    if (denied.some((each) => byName(each) || spellings.some((address) => byTarget(each, address))))
      server.switchOff(document, ["deniedMcpServers"]);
  }
  const [first] = documents.filter((document) => document.at(["allowedMcpServers"]));
  const allowed = documents.flatMap((document) => document.read(matchers, "allowedMcpServers") ?? []);
  // Once the list names commands, or addresses, a name no longer admits a server of that kind.
  const namesTargets = allowed.some((each) => (url === undefined ? each.serverCommand : each.serverUrl));
  if (first && !allowed.some((each) => (namesTargets ? byTarget(each) : byName(each))))
    server.switchOff(first, ["allowedMcpServers"]);
}
