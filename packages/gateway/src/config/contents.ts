// What one file holds: the gateway's own fields, and each server both as it is written and as it would be started.
import { dirname } from "node:path";
import { isRecord } from "../values.js";
import type { Dialect, Reading } from "./dialects/dialect.js";
import type { Draft } from "./dialects/draft.js";
import { listServers } from "./dialects/read.js";
import { approvalRules, reachable, restricting, type ApprovalRule } from "./dialects/tool-rules.js";
import { ConfigError, type Path } from "./document.js";
import { oauthSchema, rootSchema, serverSchema, unreadPaths, type ServerFields } from "./fields.js";
import { type EntryContext, type ServerEntry, type Withheld } from "./entry.js";
import { toEntry } from "./servers.js";
import { Variables } from "./variables.js";

export interface ReadServer {
  readonly draft: Draft;
  /** Checked, with the variables still in them. */
  readonly fields: ServerFields;
  readonly context: EntryContext;
  readonly entry: ServerEntry;
  readonly unread: readonly Path[];
}

export interface Contents {
  readonly context: EntryContext;
  readonly servers: readonly ReadServer[];
  /** Outside the servers. */
  readonly unread: readonly Path[];
  readonly warnings: readonly string[];
}

/** `owner` is the project that the file belongs to. Throws a {@link ConfigError} for a mistake outside the servers. */
export function readContents(dialect: Dialect | undefined, reading: Reading, owner: string | undefined): Contents {
  const { document, home, cwd, project } = reading;
  if (!isRecord(document.value)) throw document.error([], "expected an object");
  const { servers, environment, taken } = listServers(dialect, reading, owner);
  const given = Object.fromEntries(Object.entries(document.value).filter(([key]) => !taken.includes(key)));
  const root = document.parse(rootSchema, given, []);
  const inputs = new Map((root.inputs ?? root.mcp?.inputs)?.map((input) => [input.id, input.default]));
  const variables = new Variables(owner ?? dirname(document.file), owner !== undefined, home, environment, inputs);
  const context = { document, root, variables, path: [] };
  const start =
    dialect?.startsInCwd && reading.sideFiles.apply ? new Variables(cwd, false, home, environment, inputs) : variables;

  const elsewhere = (dialect?.projects?.(document) ?? []).filter(
    (folder) =>
      !servers.some(({ path }) => path[1] === folder) &&
      Object.keys(Object(document.at(["projects", folder, "mcpServers"]))).length > 0,
  );
  return {
    context,
    servers: servers.map((draft) =>
      readServer(draft, {
        document: draft,
        root,
        variables: start.within(draft.project),
        path: draft.path,
        warnings: draft.warnings,
      }),
    ),
    unread: unreadPaths(given, root),
    warnings:
      elsewhere.length > 0
        ? [`The servers of ${elsewhere.join(", ")} start only when the gateway runs there, and it runs in ${project}`]
        : [],
  };
}

function readServer(draft: Draft, context: EntryContext): ReadServer {
  let { withheld } = draft;
  let fields: ServerFields = {};
  try {
    fields = draft.parse(serverSchema, draft.fields, draft.path);
  } catch (error) {
    if (!(error instanceof ConfigError)) throw error;
    withheld ??= { kind: "misconfigured", reason: error.message };
  }
  const unread = withheld ? [] : unreadOf(draft.fields, fields).map((rest) => draft.written([...draft.path, ...rest]));
  const entry = toEntry(
    draft.name,
    fields,
    context,
    withheld?.kind === "misconfigured" ? (switchedOff(draft) ?? withheld) : withheld,
  );
  return { draft, fields, context, entry, unread };
}

/** Nobody needs to mend an entry that is off. */
function switchedOff({ fields }: Draft): Withheld | undefined {
  if (fields.quarantined === true) return { kind: "quarantined", reason: 'it has "quarantined": true' };
  return fields.disabled === true || fields.enabled === false
    ? { kind: "disabled", reason: "the config switches it off" }
    : undefined;
}

function unreadOf(given: Record<string, unknown>, fields: ServerFields): Path[] {
  const isCommand = fields.command !== undefined && !(fields.url ?? fields.httpUrl ?? fields.serverUrl);
  const idle = isCommand ? (["oauth", "headersHelper"] as const).filter((field) => fields[field]) : [];
  const inOAuth = isCommand ? [] : unreadPaths(given.oauth, oauthSchema.safeParse(given.oauth).data);
  return [...unreadPaths(given, fields), ...idle.map((field) => [field]), ...inOAuth.map((rest) => ["oauth", ...rest])];
}

/**
 * The servers under their client's restrictions. What the client only allows is left out, since that would loosen
 * the file's own `approvals`.
 */
export function entriesOf({ servers }: Contents): { servers: ServerEntry[]; rules: ApprovalRule[] } {
  const names = servers.map(({ entry }) => entry.name);
  const rules: ApprovalRule[] = [];
  const entries = servers.map(({ draft, entry }) => {
    const own = restricting(reachable(draft.rules));
    const firstOther = own.findIndex(({ action }) => action !== "deny");
    // As tools that do not exist, these are beyond the reach of any rule that allows.
    const denied = own.splice(0, firstOther < 0 ? own.length : firstOther).map(({ tool }) => tool);
    if (!("reason" in entry.target)) rules.push(...approvalRules(entry.name, own, names));
    return { ...entry, disabledTools: [...entry.disabledTools, ...denied] };
  });
  return { servers: entries, rules };
}
