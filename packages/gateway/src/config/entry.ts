// What a server's entry becomes, and what reading any kind of entry needs.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { type McpOAuthOptions, type McpServerOptions } from "codecall/mcp";
import type { OpenApiOptions } from "codecall/openapi";
import { type Locator, type Path } from "./document.js";
import { type RootFields, type ServerFields } from "./fields.js";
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

export const OWN_KEY = /^(CODECALL|MCPPROXY)_API_KEY$/i;

export function cwdOf(fields: ServerFields, context: EntryContext): string | undefined {
  const { document, variables, path } = context;
  const field = fields.cwd === undefined ? "working_dir" : "cwd";
  const folder = fields[field] ?? (variables.inProject ? "." : undefined);
  const cwd = folder && resolve(variables.workspace, expandAt(context, [field], folder));
  if (cwd && !existsSync(cwd)) throw document.error([...path, field], `there is no folder ${cwd}`);
  return cwd;
}

export function expandTable(
  context: EntryContext,
  field: string,
  table: Record<string, string> = {},
): Record<string, string> {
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
