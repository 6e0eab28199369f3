// Turns one entry of a config file into a server to connect to, or into the reason why there is none.
// An entry that asks for a protection that the gateway cannot give is withheld, never run without it.
import { resolve } from "node:path";
import { ConfigError } from "./document.js";
import { type ConcurrencyFields, type ServerFields } from "./fields.js";
import { addressOf, apiOf } from "./address-entry.js";
import { commandOf } from "./command-entry.js";
import { type Withheld, type Concurrency, type ServerEntry, type EntryContext, expandAt } from "./entry.js";

export function concurrencyOf(fields: ConcurrencyFields): Concurrency {
  return {
    maxActive: fields.max_concurrent_requests ?? 0,
    maxQueued: fields.queue_size ?? 0,
    queueTimeoutMs: fields.queue_timeout ?? 30_000,
  };
}

const API_FIELDS = ["credentials", "allow", "max_reply_size_mb"] as const;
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
