import { shorten } from "#schema";
import { redactError } from "../../data/redact.js";
import { errorEntry, type StopError } from "../../model/errors.js";
import type { ToolError } from "../../model/failure.js";
import { SCRIPT_ERROR_NAME, messages } from "../../model/messages.js";
import type { Profile } from "../../model/profile.js";
import type { ScriptEnd } from "../../model/script-end.js";
import type { ContentBlock } from "../../model/tool.js";
import type { Receipt, RunProgress } from "../../runs/receipt.js";
import type { EndedScript } from "../../script/attempt.js";
import type { Diagnosis } from "../../script/diagnosis.js";
import { extractMedia } from "./media.js";

export const STATUSES = [
  "ok",
  "syntax_error",
  "illegal_access",
  "tool_error",
  "runtime_error",
  "timeout",
  "paused",
  "running",
] as const;

export interface ScriptError extends Diagnosis, Partial<ToolError> {
  readonly message: string;
  readonly source?: "script" | "tool";
  readonly name?: string;
  readonly kind?: string;
  readonly location?: { readonly line: number; readonly column: number };
}

/** A script's value, or why there is none. A run that was kept for resuming adds its `runId` and `writes`. */
export type ExecuteResult = ResultDetails &
  ({ readonly status: "ok" | "running"; readonly error?: undefined } | Failed);

interface ResultDetails extends Partial<Receipt> {
  readonly result?: unknown;
  /** Set when `result` was cut to `vm.maxOutputChars`. `counts` then has the true lengths, by path. */
  readonly truncated?: true;
  readonly counts?: Readonly<Record<string, number>>;
  readonly hint?: string;
  /** With `status: "running"`. */
  readonly progress?: RunProgress;
  readonly logs?: readonly string[];
  /** Under the `metered` preset. */
  readonly apiCalls?: number;
}

export interface ExecuteReply {
  readonly kind: "done";
  readonly result: ExecuteResult;
  /** The media that was taken out of the script's value. */
  readonly blocks: readonly ContentBlock[];
  /** Where the value holds a number that JSON cannot. The reference reports that as a fault of the meta-tool. */
  readonly nonFinite?: string;
}

interface Failed {
  readonly status: Exclude<(typeof STATUSES)[number], "ok" | "running">;
  readonly error: ScriptError;
}

/** A client may act on these, so they carry their code under every preset. */
const ALWAYS_CODED = /^(RUN|SANDBOX)_/;

export function presentScript(
  { end, logs, callCount, abandonedCalls, failedCalls, observations }: EndedScript,
  { budgets: { maxOutputChars }, features }: Profile,
  diagnosis: Diagnosis | undefined,
  firstBlockIndex: number,
): { result: ExecuteReply; complete: boolean } {
  const extras = {
    ...(logs.length > 0 && (end.kind === "returned" || diagnosis) && { logs }),
    ...(features.reportsApiCalls && { apiCalls: callCount }),
  };
  if (end.kind !== "returned") {
    const { status, error } = failedResult(end, features.diagnostics);
    const known = Object.entries(diagnosis ?? {}).filter(([, value]) => value !== undefined);
    const result = { status, error: { ...error, ...Object.fromEntries(known) }, ...extras };
    const nonFinite = end.kind === "unserializable" ? end.nonFinite : undefined;
    return { result: { kind: "done", result, blocks: [], nonFinite }, complete: false };
  }

  const given = features.values === "strict" ? (end.value ?? null) : end.value;
  const { value, blocks } = features.mediaBlocks
    ? extractMedia(given, maxOutputChars, firstBlockIndex)
    : { value: given, blocks: [] };
  const fits = maxOutputChars === Infinity || value === undefined || JSON.stringify(value).length <= maxOutputChars;
  const cut = fits ? undefined : shorten(value, maxOutputChars);
  const hints = [
    value === undefined && "The script returned no value. End it with `return` and the answer.",
    cut && "This is a preview; `counts` has the true lengths. Return less: filter, count or slice in the script.",
    abandonedCalls > 0 &&
      `The script ended with ${abandonedCalls} call(s) unfinished, which were cancelled. Await every call.`,
    ...observations.notes,
  ].filter(Boolean);
  const result: ExecuteResult = {
    status: "ok",
    ...(value !== undefined && { result: cut ? cut.value : value }),
    ...(cut && { truncated: true, counts: cut.counts }),
    ...(diagnosis && hints.length > 0 && { hint: hints.join(" ") }),
    ...extras,
  };
  // As after `main().catch(console.error)`. The model will send it again, so its writes must be on record.
  const gaveUp = value === undefined && failedCalls > 0;
  return { result: { kind: "done", result, blocks }, complete: fits && abandonedCalls === 0 && !gaveUp };
}

export function stoppedResult({ code, message }: StopError, coded: boolean): Failed {
  const error = { source: "script", message, name: errorEntry(code)?.name ?? SCRIPT_ERROR_NAME } as const;
  return { status: "runtime_error", error: coded || ALWAYS_CODED.test(code) ? { ...error, code } : error };
}

function failedResult(end: Exclude<ScriptEnd, { kind: "returned" }>, coded: boolean): Failed {
  switch (end.kind) {
    case "syntax":
      return {
        status: "syntax_error",
        error: { message: end.message, location: { line: end.line, column: end.column } },
      };
    case "refused":
      return { status: "illegal_access", error: { kind: "IllegalBuiltinAccess", message: end.message } };
    case "tool":
      return {
        status: "tool_error",
        error: { source: "tool", ...end.error, message: redactError(end.error.message, 2000) },
      };
    case "threw":
      return {
        status: "runtime_error",
        error: { source: "script", message: end.message, name: end.name ?? SCRIPT_ERROR_NAME },
      };
    case "unserializable":
      return { status: "runtime_error", error: { source: "script", message: end.message, name: SCRIPT_ERROR_NAME } };
    case "stopped":
      return stoppedResult(end.error, coded);
    case "timeout":
      return { status: "timeout", error: { message: messages.timedOut(end.afterMs) } };
  }
}
