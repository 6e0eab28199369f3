// Finds a file's dialect and its servers. A mistake in one entry, or in a setting about it, withholds that server alone.
import { basename, dirname, resolve } from "node:path";
import { isRecord } from "../../values.js";
import { ConfigError, spell, type ConfigDocument, type Path } from "../document.js";
import { ROOT_FIELDS } from "../fields.js";
import { claudeCode } from "./claude-code.js";
import { claudeDesktop } from "./claude-desktop.js";
import { cline } from "./cline.js";
import { codex } from "./codex.js";
import { allowAlways, unnest } from "./common.js";
import { cursor } from "./cursor.js";
import type { Dialect, Reading } from "./dialect.js";
import { Draft } from "./draft.js";
import { gemini } from "./gemini.js";
import { goose } from "./goose.js";
import { opencode } from "./opencode.js";
import { vscode } from "./vscode.js";
import { zed } from "./zed.js";

const DIALECTS = [claudeDesktop, cline, cursor, vscode, codex, zed, goose, opencode, claudeCode, gemini];
export const OWN_LISTS: readonly Path[] = [["mcpServers"], ["servers"], ["mcp", "servers"]];

/** Folders in which a client keeps a project's config. */
const PROJECT_FOLDERS = new Set([".vscode", ".cursor", ".roo", ".gemini", ".codex", ".zed", ".opencode"]);

/** Undefined for a file in the gateway's own spelling, which is also that of mcpproxy and of Windsurf. */
export function dialectOf(document: ConfigDocument): Dialect | undefined {
  return dialectAt(document.file) ?? DIALECTS.find((each) => each.recognises?.(document));
}

export function dialectAt(file: string): Dialect | undefined {
  return DIALECTS.find((each) => each.path.test(file.replaceAll("\\", "/")));
}

/** The project that a file belongs to, by where it lies. */
export function projectOf(file: string, home: string): string | undefined {
  const folder = dirname(file);
  const liesInRoot = /^(\.mcp\.json|opencode\.jsonc?)$/.test(basename(file)) && basename(folder) !== "opencode";
  const project = PROJECT_FOLDERS.has(basename(folder)) ? dirname(folder) : liesInRoot ? folder : undefined;
  return project === home ? undefined : project;
}

export interface Listing {
  readonly servers: readonly Draft[];
  /** With the variables that the client sets for itself. */
  readonly environment: Reading["environment"];
  /** The keys at the top of the file that hold servers, and so are no fields of the gateway's. */
  readonly taken: readonly string[];
}

/** `owner` is the project that the whole file belongs to. */
export function listServers(dialect: Dialect | undefined, given: Reading, owner: string | undefined): Listing {
  const { document } = given;
  const reading = { ...given, environment: { ...given.environment, ...environmentOf(dialect, given) } };
  const foreign = dialect?.lists?.(reading) ?? [];
  const taken = foreign.map(([key]) => String(key));
  const lists = [...OWN_LISTS.filter(([key]) => !taken.includes(String(key))), ...foreign];
  const listed = lists.flatMap((list) => keysOf(document, list).map((key) => [...list, key]));
  // Among a client's other settings, many things have a command.
  const isSettings =
    /(^|[/\\])(settings|\.claude)\.json$/.test(document.file) || (dialect?.holdsSettings && dialect !== claudeCode);
  const bare = isSettings || lists.some((list) => document.at(list)) ? [] : bareServers(document);

  const servers = new Map<string, Draft>();
  for (const path of [...listed, ...bare.map((key) => [key])]) {
    const entry = document.at(path);
    if (entry === null) continue;
    const key = path.at(-1);
    const written: unknown = typeof key === "string" ? key : Object(entry).name;
    const name = typeof written === "string" && written ? written : spell(path);
    const isLocal = path[0] === "projects";
    // An entry in the gateway's own list, beside a client's, is in the gateway's own spelling.
    const isOwn = dialect !== claudeCode && foreign.length > 0 && !taken.includes(String(path[0]));
    const server = new Draft(name, document, path, isLocal ? resolve(String(path[1])) : owner);
    attempt(server, () => {
      if (!isRecord(entry)) throw document.error(path, "expected an object");
      if (name !== written) throw document.error(path, 'this server needs a "name"');
      // In Claude Code a project's entry takes the place of the user's. Elsewhere nothing says which one is meant.
      if (servers.has(name) && !isLocal) throw document.error(path, `another server is also named "${name}"`);
      unnest(server);
      if (!isOwn) dialect?.translate?.(server, reading);
    });
    attempt(server, () => dialect?.restrict?.(server, { ...reading, project: server.project ?? reading.project }));
    allowAlways(server);
    servers.set(name, server);
  }
  return { servers: [...servers.values()], environment: reading.environment, taken: [...taken, ...bare] };
}

function attempt(server: Draft, step: () => void): void {
  try {
    step();
  } catch (error) {
    if (!(error instanceof ConfigError)) throw error;
    server.withheld ??= { kind: "misconfigured", reason: error.message };
  }
}

function environmentOf(dialect: Dialect | undefined, reading: Reading): Reading["environment"] | undefined {
  try {
    return dialect?.environment?.(reading);
  } catch (error) {
    // A server that needs one of its variables says so, and broken settings stop the servers in `restrict`.
    if (error instanceof ConfigError) return undefined;
    throw error;
  }
}

function keysOf(document: ConfigDocument, list: Path): (string | number)[] {
  const value = document.at(list) ?? [];
  if (typeof value !== "object")
    throw document.error(list, "expected an object of servers by name, or an array of servers");
  return Array.isArray(value) ? [...value.keys()] : Object.keys(value);
}

/** Claude Code's plugins, and snippets from a README, have the servers at the top. The gateway's `redis` has a `url` too. */
function bareServers({ value }: ConfigDocument): string[] {
  return Object.entries(isRecord(value) ? value : {})
    .filter(
      ([key, entry]) =>
        isRecord(entry) && (entry.command || (entry.url && (entry.type || !Object.hasOwn(ROOT_FIELDS, key)))),
    )
    .map(([key]) => key);
}
