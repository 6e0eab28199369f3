// Turns one entry of a config file into a server to connect to, or into the reason why there is none.
// An entry that asks for a protection that the gateway cannot give is withheld, never run without it.
import { existsSync, realpathSync } from "node:fs";
import { dirname, isAbsolute, resolve } from "node:path";
import { parseEnv } from "node:util";
import { DEFAULT_INHERITED_ENV_VARS } from "@modelcontextprotocol/client/stdio";
import { z } from "codecall/host";
import { fromMcpServers, type McpOAuthOptions, type McpServerOptions } from "codecall/mcp";
import type { OpenApiOptions } from "codecall/openapi";
import { LoginFolder } from "../login-folder.js";
import { decodeText } from "../text.js";
import { mapTexts } from "../values.js";
import { wordsOf } from "./command-line.js";
import { ConfigError, readBytes, type Locator, type Path } from "./document.js";
import { names, oauthSchema, type ConcurrencyFields, type RootFields, type ServerFields } from "./fields.js";
import { headersFrom } from "./headers-helper.js";
import { startsGateway } from "./itself.js";
import { NETWORK_VARIABLES, withoutOverridden } from "./network-variables.js";
import { UnresolvedVariable, type Variables } from "./variables.js";

export interface Command {
  readonly kind: "stdio";
  readonly command: string;
  readonly args: readonly string[];
  readonly env: Readonly<Record<string, string>>;
  readonly cwd: string | undefined;
}

export interface Address {
  /** `http` is Streamable HTTP, and falls back to SSE for a server that has only that. */
  readonly kind: "http" | "sse";
  readonly url: URL;
  readonly headers: Readonly<Record<string, string>>;
  readonly getHeaders?: McpServerOptions["getHeaders"];
  readonly oauth?: McpOAuthOptions | false;
}

export interface Api extends Pick<OpenApiOptions, "headers" | "credentials" | "oauth" | "allow" | "maxReplyBytes"> {
  readonly kind: "openapi";
  /** A full path, or an address. */
  readonly document: string;
  readonly url: URL | undefined;
}

export interface Withheld {
  readonly kind: "disabled" | "quarantined" | "skipped" | "misconfigured";
  readonly reason: string;
}

export interface Concurrency {
  /** Zero is no limit. */
  readonly maxActive: number;
  readonly maxQueued: number;
  readonly queueTimeoutMs: number;
}

export interface ServerEntry {
  readonly name: string;
  readonly target: Command | Address | Api | Withheld;
  /** A tool must be in each of these lists. */
  readonly enabledTools: readonly (readonly string[])[];
  readonly disabledTools: readonly string[];
  readonly readOnlyTools: readonly string[];
  readonly readOnly: boolean;
  readonly roots?: McpServerOptions["roots"];
  readonly elicitation?: boolean;
  readonly concurrency: Concurrency;
  readonly connectTimeoutMs: number;
  readonly callTimeoutMs: number;
}

export interface EntryContext {
  readonly document: Locator;
  readonly root: RootFields;
  readonly variables: Variables;
  readonly path: Path;
  /** Takes what is worth saying of a server that starts all the same. */
  readonly warnings?: string[];
}

/** The config files of the gateways that a process runs under, one on each line. */
export const PARENT_CONFIGS = "CODECALL_PARENT_CONFIGS";
export const ITSELF: Withheld = { kind: "skipped", reason: "it points at the gateway itself" };

export function concurrencyOf(fields: ConcurrencyFields): Concurrency {
  return {
    maxActive: fields.max_concurrent_requests ?? 0,
    maxQueued: fields.queue_size ?? 0,
    queueTimeoutMs: fields.queue_timeout ?? 30_000,
  };
}

const API_FIELDS = ["credentials", "allow", "max_reply_size_mb"] as const;
const MCP_FIELDS = ["command", "args", "env", "headersHelper", "roots"] as const;
const allowSchema = z
  .strictObject(
    { refs: names, servers: names, redirects: names },
    { error: 'expected lists under "refs", "servers" or "redirects"' },
  )
  .partial();
const OWN_KEY = /^(CODECALL|MCPPROXY)_API_KEY$/i;

/** `withheld` is a reason that is already known not to start it. */
export function toEntry(name: string, fields: ServerFields, context: EntryContext, withheld?: Withheld): ServerEntry {
  const { root } = context;
  // mcpproxy's empty list allows every tool; the other clients' allows none.
  const enabledTools = [
    fields.enabled_tools?.length ? fields.enabled_tools : undefined,
    fields.enabledTools,
    fields.includeTools,
    fields.tools,
  ];
  return {
    name,
    ...withRoots(withheld ?? targetOf(name, fields, context), fields, context),
    elicitation: fields.elicitation,
    enabledTools: enabledTools.filter((list) => list !== undefined),
    disabledTools: [fields.disabled_tools, fields.disabledTools, fields.excludeTools].flatMap((list) => list ?? []),
    readOnlyTools: fields.read_only_tools ?? [],
    readOnly: root.read_only_mode ?? false,
    concurrency: concurrencyOf({ ...root.server_concurrency_defaults, ...fields }),
    connectTimeoutMs: fields.init_timeout ?? root.init_timeout ?? 60_000,
    callTimeoutMs: fields.call_tool_timeout ?? root.call_tool_timeout ?? 600_000,
  };
}

function withRoots(
  target: ServerEntry["target"],
  { roots }: ServerFields,
  context: EntryContext,
): Pick<ServerEntry, "target" | "roots"> {
  if (!Array.isArray(roots) || "reason" in target) return { target, roots };
  try {
    const given = roots.map((root, index) => expandAt(context, ["roots", index], root));
    return {
      target,
      roots: given.map((root) => (root.startsWith("file:") ? root : resolve(context.variables.workspace, root))),
    };
  } catch (error) {
    if (error instanceof ConfigError) return { target: { kind: "misconfigured", reason: error.message } };
    throw error;
  }
}

/** `auto` is an entry with neither a type nor a command. */
export function transportOf(fields: ServerFields): "stdio" | "http" | "sse" | "auto" {
  const type = fields.type || fields.protocol || fields.transport || "auto";
  if (type === "auto") return fields.command === undefined ? type : "stdio";
  return type === "stdio" || type === "local" ? "stdio" : type === "sse" ? type : "http";
}

function targetOf(name: string, fields: ServerFields, context: EntryContext): ServerEntry["target"] {
  const { document, root, path } = context;
  if (fields.quarantined) return { kind: "quarantined", reason: 'it has "quarantined": true' };
  const excluded = root.mcp?.excluded?.includes(name) || !isAdmitted(name, root.mcp?.allowed);
  if (fields.disabled || fields.enabled === false || excluded) {
    return { kind: "disabled", reason: "the config switches it off" };
  }

  const type = transportOf(fields);
  const urlField = (["httpUrl", "serverUrl", "url"] as const).find((field) => fields[field] !== undefined);
  const runs = type === "stdio";
  const field = runs ? "command" : urlField;
  const value = field && fields[field];
  try {
    if (/[:\p{Cc}]/u.test(name))
      throw document.error(path, "a server's name cannot hold a colon or a control character. Rename it");
    if (fields.openapi !== undefined) return apiOf(name, fields.openapi, urlField, fields, context);
    for (const stray of API_FIELDS.filter((each) => fields[each] !== undefined))
      context.warnings?.push(document.describe([...path, stray], 'this has an effect only beside "openapi"'));
    if (field === undefined || value === undefined) {
      const wanted = runs ? 'a "command"' : type === "auto" ? 'a "command" or a "url"' : 'a "url"';
      throw document.error(path, `this server needs ${wanted}`);
    }
    return runs
      ? commandOf(value, fields, context)
      : addressOf(name, type === "sse" ? "sse" : "http", field, value, fields, context);
  } catch (error) {
    // What is missing on this machine, such as a variable, stops this server alone.
    if (error instanceof ConfigError) return { kind: "misconfigured", reason: error.message };
    throw error;
  }
}

/** As in Gemini CLI, whose field this is, an empty list allows all. */
function isAdmitted(name: string, allowed: readonly string[] = []): boolean {
  return allowed.length === 0 || allowed.some((each) => each === "*" || each === name);
}

function cwdOf(fields: ServerFields, context: EntryContext): string | undefined {
  const { document, variables, path } = context;
  const field = fields.cwd === undefined ? "working_dir" : "cwd";
  const folder = fields[field] ?? (variables.inProject ? "." : undefined);
  const cwd = folder && resolve(variables.workspace, expandAt(context, [field], folder));
  if (cwd && !existsSync(cwd)) throw document.error([...path, field], `there is no folder ${cwd}`);
  return cwd;
}

function commandOf(written: string, fields: ServerFields, context: EntryContext): Command | Withheld {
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

function addressOf(
  name: string,
  kind: Address["kind"],
  field: string,
  written: string,
  fields: ServerFields,
  context: EntryContext,
): Address {
  const { document, path } = context;
  const text = expandAt(context, [field], written);
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol !== "http:" && url?.protocol !== "https:") {
    throw document.error([...path, field], "expected an address that begins with http:// or https://");
  }
  const headers = expandTable(context, "headers", fields.headers);
  for (const [header, value] of Object.entries(headers)) {
    // Checked here because fetch would quote the value, which is often a secret, in its error.
    if (!/^[\w!#$%&'*+.^`|~-]+$/.test(header) || !/^[\t\x20-\x7e\x80-\xff]*$/.test(value.trim())) {
      throw document.error([...path, "headers", header], "this holds a character that an HTTP header cannot");
    }
  }
  if (url.username || url.password) {
    const credentials = `${unescape(url.username)}:${unescape(url.password)}`;
    if (!new Headers(headers).has("authorization")) headers.Authorization = `Basic ${btoa(credentials)}`;
    url.username = url.password = "";
  }
  const oauth = oauthOf(fields, url, new Headers(headers).has("authorization"), context);
  if (!fields.headersHelper) return { kind, url, headers, oauth };
  const env = Object.fromEntries(Object.entries(context.variables.environment).filter(([key]) => !OWN_KEY.test(key)));
  Object.assign(env, { CLAUDE_CODE_MCP_SERVER_NAME: name, CLAUDE_CODE_MCP_SERVER_URL: url.href });
  return {
    kind,
    url,
    headers,
    oauth,
    getHeaders: headersFrom(fields.headersHelper, { env, cwd: cwdOf(fields, context) }),
  };
}

/** A relative path starts in the config file's folder. */
function apiOf(
  name: string,
  written: string,
  urlField: "httpUrl" | "serverUrl" | "url" | undefined,
  fields: ServerFields,
  context: EntryContext,
): Api {
  const { document, path } = context;
  const stray = MCP_FIELDS.find((field) => fields[field] !== undefined);
  if (stray) throw document.error([...path, stray], 'this does not go with "openapi"');
  const placeAt = (field: Path, text: string): string => {
    const place = expandAt(context, field, text).trim();
    return /^(https?|file):\/\//i.test(place) ? place : resolve(dirname(document.file), place);
  };
  const place = placeAt(["openapi"], written);
  if (isAbsolute(place) && !existsSync(place)) throw document.error([...path, "openapi"], `there is no file ${place}`);
  const { refs = [], ...origins } = document.parse(allowSchema, fields.allow ?? {}, [...path, "allow"]);
  if (!urlField && !/^https?:/i.test(place) && !origins.servers)
    throw document.error(path, 'this server needs a "url": the address to which the document\'s paths are appended');
  // Without a url, the headers and the OAuth options are checked all the same.
  const address = (urlField && fields[urlField]) ?? "https://api.invalid";
  const { url, headers, oauth } = addressOf(name, "http", urlField ?? "url", address, fields, context);
  const expandAll = <Value>(field: string, value: Value): Value =>
    // Only texts are replaced, by texts.
    mapTexts(value, (text) => expandAt(context, [field], text)) as Value;
  return {
    kind: "openapi",
    document: place,
    url: urlField && url,
    headers,
    oauth,
    credentials: expandAll("credentials", fields.credentials),
    allow: { ...expandAll("allow", origins), refs: refs.map((each, index) => placeAt(["allow", "refs", index], each)) },
    maxReplyBytes: fields.max_reply_size_mb && Math.ceil(fields.max_reply_size_mb * 2 ** 20),
  };
}

function oauthOf({ oauth: given }: ServerFields, url: URL, hasToken: boolean, context: EntryContext): Address["oauth"] {
  if (given === undefined || given === false) return given;
  const { document } = context;
  const path = [...context.path, "oauth"];
  try {
    const oauth = document.parse(
      oauthSchema,
      mapTexts(given, (text) => expandAt(context, ["oauth"], text)),
      path,
    );
    // It checks its options at once, and starts nothing.
    fromMcpServers({ server: { url, oauth } }, { logins: { store: new LoginFolder("") } });
    return oauth;
  } catch (cause) {
    const error =
      cause instanceof z.ZodError
        ? document.error(path, cause.message.replace(/^.*\n\s*|server\.oauth[.:] ?/g, ""))
        : cause;
    if (!hasToken || !(error instanceof ConfigError)) throw error;
    context.warnings?.push(`${error.message}. Only its Authorization header is used`);
    return false;
  }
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

function expandTable(context: EntryContext, field: string, table: Record<string, string> = {}): Record<string, string> {
  return Object.fromEntries(Object.entries(table).map(([key, value]) => [key, expandAt(context, [field, key], value)]));
}

export function expandAt(
  { document, variables, path }: EntryContext,
  field: Path,
  text: string,
  leave?: (name: string) => boolean,
): string {
  try {
    return variables.expand(text, leave);
  } catch (error) {
    throw error instanceof UnresolvedVariable ? document.error([...path, ...field], error.message) : error;
  }
}
