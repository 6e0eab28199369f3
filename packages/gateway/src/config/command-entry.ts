// An entry that is a program to start, with its environment.
import { existsSync, realpathSync } from "node:fs";
import { resolve } from "node:path";
import { parseEnv } from "node:util";
import { DEFAULT_INHERITED_ENV_VARS } from "@modelcontextprotocol/client/stdio";
import { decodeText } from "../text.js";
import { wordsOf } from "./command-line.js";
import { readBytes, type Path } from "./document.js";
import { type ServerFields } from "./fields.js";
import { startsGateway } from "./itself.js";
import { NETWORK_VARIABLES, withoutOverridden } from "./network-variables.js";
import {
  type Command,
  type Withheld,
  type EntryContext,
  PARENT_CONFIGS,
  ITSELF,
  OWN_KEY,
  cwdOf,
  expandTable,
  expandAt,
} from "./entry.js";

export function commandOf(written: string, fields: ServerFields, context: EntryContext): Command | Withheld {
  const { document, root, variables } = context;
  const expand = (text: string): string => expandAt(context, ["command"], text);
  const cwd = cwdOf(fields, context);
  const [command = "", ...leading] = wordsOf(written, expand, cwd ?? ".").map(expand);
  if (startsGateway([command, ...leading, ...(fields.args ?? [])])) return ITSELF;
  const isolating = isolationAskedBy(fields, context, command);
  if (isolating) {
    const advice =
      "CodeCall cannot isolate a server, so it does not start this one. Run it with docker yourself, or set this to false";
    throw document.error(isolating, advice);
  }

  const custom = Object.entries(root.environment?.custom_vars ?? {}).map(([key, value]) => [
    key,
    expandAt({ ...context, path: ["environment"] }, ["custom_vars", key], value),
  ]);
  const passed = Object.entries(variables.environment).filter(
    ([key]) => fields.env_vars?.includes(key) && !OWN_KEY.test(key),
  );
  const own = { ...envFileOf(fields, context), ...expandTable(context, "env", fields.env) };
  // A config is checked before it is first written.
  const file = existsSync(document.file) ? realpathSync(document.file) : document.file;
  const parents = [variables.environment[PARENT_CONFIGS], file].filter(Boolean).join("\n");
  const given = { ...Object.fromEntries([...custom, ...passed]), ...own };
  const env = { ...withoutOverridden(inherited(context), given), ...given, [PARENT_CONFIGS]: parents };
  // A server such as mcp-remote expands its own variables, which keeps their values out of the process list.
  const leave = (variable: string): boolean => Object.hasOwn(own, variable) && !variables.environment[variable];
  const args = (fields.args ?? []).map((arg, index) => expandAt(context, ["args", index], arg, leave));

  return { kind: "stdio", command, args: [...leading, ...args], env, cwd };
}

function isolationAskedBy(fields: ServerFields, { root, path }: EntryContext, command: string): Path | undefined {
  const asks = (section: ServerFields["isolation"]): boolean | undefined =>
    section?.mode === undefined ? section?.enabled : section.mode !== "none";
  if (fields.sandboxEnabled) return [...path, "sandboxEnabled"];
  if (/(^|[/\\])(docker|podman)(\.exe)?$/i.test(command)) return undefined;
  const own = asks(fields.isolation);
  if (own !== undefined) return own ? [...path, "isolation"] : undefined;
  return asks(root.docker_isolation) ? ["docker_isolation"] : undefined;
}

function inherited({ root, variables }: EntryContext): Record<string, string> {
  const { inherit_system_safe: inherits = true, allowed_system_vars: allowed } = root.environment ?? {};
  const patterns = (
    allowed?.length ? allowed : [...DEFAULT_INHERITED_ENV_VARS, ...NETWORK_VARIABLES, "CLAUDE_PROJECT_DIR"]
  ).map((name) => name.toUpperCase());
  const isAllowed = (name: string): boolean =>
    patterns.some((pattern) => (pattern.endsWith("*") ? name.startsWith(pattern.slice(0, -1)) : name === pattern));
  const passed = Object.entries(variables.environment).flatMap(([name, value]) =>
    inherits && value !== undefined && isAllowed(name.toUpperCase()) && !OWN_KEY.test(name) ? [[name, value]] : [],
  );
  return Object.fromEntries(passed);
}

function envFileOf({ envFile }: ServerFields, context: EntryContext): Record<string, string> {
  if (envFile === undefined) return {};
  const { document, variables, path } = context;
  const file = resolve(variables.workspace, expandAt(context, ["envFile"], envFile));
  if (!existsSync(file)) throw document.error([...path, "envFile"], `there is no file ${file}`);
  const text = decodeText(readBytes(file));
  if (text === undefined) throw document.error([...path, "envFile"], `${file} is not UTF-8 or UTF-16`);
  // Every value that it parses is a string.
  return parseEnv(text) as Record<string, string>;
}
