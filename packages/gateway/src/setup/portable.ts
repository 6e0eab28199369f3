// A client's server as an entry of the gateway's own config, where it must mean the same from any folder.
import { basename, isAbsolute, resolve } from "node:path";
import type { ReadServer } from "../config/contents.js";
import { wordsOf } from "../config/command-line.js";
import type { Machine } from "../config/dialects/dialect.js";
import { covers } from "../config/dialects/tool-rules.js";
import { oauthSchema } from "../config/fields.js";
import { transportOf } from "../config/servers.js";
import { literal } from "../config/variables.js";
import { isRecord, mapTexts } from "../values.js";
import { sameValue } from "./edit/edit.js";
import { pinned } from "./programs.js";

export type Entry = Record<string, unknown>;

/** The server depends on something that only its client has. The message says what. */
export class TiedToClient extends Error {}

const AS_WRITTEN =
  "init_timeout call_tool_timeout max_concurrent_requests queue_size queue_timeout read_only_tools elicitation".split(
    " ",
  );
const TARGET =
  "type command args env env_vars envFile cwd url openapi credentials headers headersHelper oauth roots".split(" ");

/** Variables stay references. Throws {@link TiedToClient}. */
export function portableEntry({ draft, fields, entry, context }: ReadServer, machine: Machine): Entry {
  const { project } = draft;
  if (fields.openapi !== undefined) throw new TiedToClient("its paths start in the folder of this file");
  const inProject = (what: string): string => {
    if (project) return project;
    throw new TiedToClient(`${what} depends on the folder in which the client runs`);
  };
  const settle = (text: string): string =>
    text.replace(/\$\{([^{}]+)\}/g, (whole, name: string) => {
      if (/^workspace(Folder|Root)$/.test(name)) return literal(inProject(whole));
      if (name === "workspaceFolderBasename") return literal(basename(inProject(whole)));
      if (name.startsWith("input:")) throw new TiedToClient(`only the client can ask for ${whole}`);
      return /^file:(?!~)/.test(name) ? `\${file:${context.variables.fileAt(name.slice("file:".length))}}` : whole;
    });
  const placed = (field: string, path: string | undefined): string | undefined =>
    path === undefined || isAbsolute(context.variables.expand(settle(path)))
      ? path
      : resolve(literal(inProject(`its ${field}`)), path);
  const cwd = placed("cwd", fields.cwd ?? fields.working_dir ?? (project && "."));

  const type = transportOf(fields);
  const runs = type === "stdio";
  let target: Entry;
  if (runs) {
    const [written = "", ...leading] = wordsOf(
      fields.command ?? "",
      (text) => context.variables.expand(text),
      context.variables.expand(settle(cwd ?? ".")),
    );
    const args = [...leading, ...(fields.args ?? [])];
    // A server with a PATH of its own is looked for on that.
    const { command, path } =
      fields.env?.PATH === undefined ? pinned(written, args, machine) : { command: written, path: undefined };
    const env = { ...fields.env, ...(path && { PATH: path }) };
    target = { command, args, env, env_vars: fields.env_vars, envFile: placed("envFile", fields.envFile), cwd };
  } else {
    target = {
      type: type === "sse" ? type : undefined,
      url: fields.httpUrl ?? fields.serverUrl ?? fields.url,
      headers: fields.headers,
      oauth: fields.oauth === false ? false : oauthSchema.safeParse(fields.oauth).data,
      cwd: fields.headersHelper && cwd,
    };
  }
  return withoutEmpty({
    ...Object(mapTexts(target, settle)),
    roots: Array.isArray(fields.roots)
      ? fields.roots.map((root) => settle(root.startsWith("file:") ? root : (placed("roots", root) ?? root)))
      : fields.roots,
    headersHelper: runs ? undefined : fields.headersHelper,
    ...Object.fromEntries(AS_WRITTEN.map((field) => [field, draft.fields[field]])),
    ...toolLists(entry.enabledTools, entry.disabledTools),
  });
}

/** The fields that allow only what is in each of the `enabled` lists. */
export function toolLists(enabled: readonly (readonly string[])[], disabled: readonly string[]): Entry {
  const isInAll = (tool: string): boolean => enabled.every((list) => list.some((pattern) => covers(pattern, tool)));
  const common = [...new Set(enabled.flat())].filter(isInAll);
  return {
    // An empty `enabled_tools` would allow all.
    enabled_tools: common.length > 0 ? common : undefined,
    disabled_tools:
      enabled.length > 0 && common.length === 0 ? ["*"] : disabled.length > 0 ? [...new Set(disabled)] : undefined,
  };
}

function withoutEmpty(entry: Entry): Entry {
  const kept = Object.entries(entry).map(
    ([key, value]) => [key, isRecord(value) && key === "oauth" ? withoutEmpty(value) : value] as const,
  );
  const isEmpty = (key: string, value: unknown): boolean =>
    value == null ||
    (typeof value === "object" && key !== "scopes" && key !== "roots" && Object.keys(value).length === 0);
  return Object.fromEntries(kept.filter(([key, value]) => !isEmpty(key, value)));
}

/** Whether two entries start or reach the same thing. Clients spell a variable in different ways. */
export function sameServer(a: Entry, b: Entry): boolean {
  const identity = (entry: Entry): unknown => {
    const target = Object.fromEntries(TARGET.map((field) => [field, entry[field]]));
    // The PATH that `pinned` gives depends on the shell in which it ran.
    const { PATH: path, ...env } = Object(target.env);
    target.env = String(path).includes("${PATH:-") ? env : target.env;
    return mapTexts(target, (text) => text.replace(/\$\{(?:env:|optional:)?(\w+)(?::-)?\}/g, "${$1}"));
  };
  return sameValue(identity(a), identity(b));
}

/** The environment variables that an entry refers to. */
export function variablesOf(entry: Entry): string[] {
  const found = new Set<string>(Array.isArray(entry.env_vars) ? entry.env_vars : []);
  for (const field of TARGET.filter((each) => each !== "headersHelper")) {
    mapTexts(entry[field], (text) => {
      for (const [, name = ""] of text.matchAll(/\$\{(?:env:|optional:)?([A-Za-z_]\w*)(?::-[^{}]*)?\}/g))
        if (field !== "args" || !Object.hasOwn(Object(entry.env), name)) found.add(name);
      return text;
    });
  }
  return [...found].filter((name) => !/^(PATH|HOME|userHome|pathSeparator|workspace[A-Z]\w*)$/.test(name));
}

/** For a person. Arguments, variables, headers and an address's path may all hold secrets, so it shows none of them. */
export function summaryOf({ target }: ReadServer["entry"]): string {
  if ("reason" in target) return "";
  if (target.kind !== "stdio") return target.url?.origin ?? "an OpenAPI document";
  const program = basename(target.command);
  const first = target.args.find((arg) => !/^(-y|--yes)$/.test(arg)) ?? "";
  return /^(npx|uvx|bunx|pnpx)(\.\w+)?$/.test(program) && /^(@[\w.-]+\/)?\w[\w.-]*(@[\w.-]+)?$/.test(first)
    ? `${program} ${first}`
    : program;
}
