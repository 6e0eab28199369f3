// What the gateway adds to `codecall.approvals`, and how it finds approvals that stand where they would do nothing.
import type { CodeCallPluginOptionsInput } from "codecall";
import { isRecord } from "../values.js";
import type { ApprovalRule } from "./dialects/tool-rules.js";
import type { ConfigDocument, Path } from "./document.js";

type Options = Pick<CodeCallPluginOptionsInput, "approvals" | "runs">;

export function asksInConsole({ approvals }: Options): boolean {
  return approvals?.via?.includes("console") ?? false;
}

/**
 * `configFile` is undefined for the default one. With `rules`, the plugin obeys a tool's `_meta` under every preset.
 * `inherited` are the rules of the client whose file this is.
 */
export function approvalOptions(
  given: Options,
  configFile: string | undefined,
  inherited: readonly ApprovalRule[],
): Options {
  const command = configFile === undefined ? "codecall" : `codecall --config ${shellWord(configFile)}`;
  return {
    approvals: {
      command,
      ...given.approvals,
      rules: [
        ...(given.approvals?.rules ?? []),
        ...inherited.map(({ tools, action }) => ({ tools: [tools].flat(), action })),
      ],
    },
    // Another process answers, so the run must wait where that one finds it.
    ...(asksInConsole(given) && !given.runs && { runs: true }),
  };
}

export function shellWord(path: string): string {
  if (process.platform === "win32") return `"${path}"`;
  return /^[\w./@+-]+$/.test(path) ? path : `'${path.replaceAll("'", String.raw`'\''`)}'`;
}

/**
 * Throws a `ConfigError` if a field that the gateway does not read holds approvals, since the tools would then run
 * unasked. They are known by their form: a client's own file may have `rules` of another kind.
 */
export function refuseStrayApprovals(document: ConfigDocument, unread: readonly Path[]): void {
  for (const path of unread) {
    const value = document.at(path);
    if (!holdsApprovals(String(path.at(-1)), value)) continue;
    const place = '"codecall": { "approvals": { "rules": [...] } }';
    throw document.error(path, `approvals have no effect here. They go at the top of the file, as ${place}`);
  }
}

function hasAction(value: unknown): boolean {
  return isRecord(value) && typeof value.action === "string" && /^(allow|ask|deny)$/i.test(value.action);
}

function holdsApprovals(key: string, value: unknown): boolean {
  if (value === "writes" || value === "destructive") return /^(require|ap+rovals?)$/i.test(key);
  if (typeof value !== "object" || value === null) return false;
  const fields = Object.entries(value);
  if (/^ap+rovals?$/i.test(key) && fields.some(([name]) => /^(rules?|require|via|plan|0)$/.test(name))) return true;
  if (Array.isArray(value) && /^rules?$/i.test(key) && value.some(hasAction)) return true;
  if ("tools" in value && hasAction(value)) return true;
  return fields.some(([name, field]) => holdsApprovals(name, field));
}
