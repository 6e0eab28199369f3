import { errorEntry, type StopError } from "../../model/errors.js";
import type { ToolError } from "../../model/failure.js";
import { SCRIPT_ERROR_NAME, messages } from "../../model/messages.js";
import type { Profile } from "../../model/profile.js";
import type { ScriptEnd } from "../../model/script-end.js";
import type { ContentBlock } from "../../model/tool.js";
import type { PlanReport } from "../../runs/plan.js";
import type { Receipt, RunProgress } from "../../runs/receipt.js";
import type { EndedScript } from "../../script/attempt.js";
import type { Diagnosis } from "../../script/diagnosis.js";
import type { Omission } from "../../script/observations.js";
import { publicText } from "../../script/read-outcome.js";
import { extractMedia } from "./media.js";
import type { ApprovalField } from "./paused.js";
import { previewOf } from "./preview.js";

export const STATUSES = [
  "ok",
  "syntax_error",
  "illegal_access",
  "tool_error",
  "runtime_error",
  "timeout",
  "paused",
  "running",
  "planned",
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
  ({ readonly status: "ok" | "running" | "planned"; readonly error?: undefined } | Failed);

interface ResultDetails extends Partial<Receipt>, ApprovalField {
  readonly result?: unknown;
  /** Set when `result` was cut to `vm.maxOutputChars`. `counts` then has the true lengths, by path. */
  readonly truncated?: true;
  readonly counts?: Readonly<Record<string, number>>;
  /** The key under which `load` gives the whole of a result that was cut. */
  readonly storedAs?: string;
  /** What tools sent that is not in the values that the script got. */
  readonly omitted?: readonly Omission[];
  readonly hint?: string;
  /** With `status: "running"`. */
  readonly progress?: RunProgress;
  /** With `status: "planned"`. */
  readonly plan?: PlanReport;
  readonly logs?: readonly string[];
  /** Under the `metered` preset. */
  readonly apiCalls?: number;
}

export interface ExecuteReply {
  readonly kind: "done";
  readonly result: ExecuteResult;
  /** The media that was taken out of the script's value. */
  readonly blocks: readonly ContentBlock[];
  /** Where the value holds a number that JSON cannot. The plugin reports that as a fault of the meta-tool, as FrontMCP does. */
  readonly nonFinite?: string;
}

interface Failed {
  readonly status: Exclude<(typeof STATUSES)[number], "ok" | "running" | "planned">;
  readonly error: ScriptError;
}

/** A client may act on these, so they carry their code under every preset. */
const ALWAYS_CODED = /^(RUN|SANDBOX)_/;

export async function presentScript(
  script: EndedScript,
  profile: Profile,
  diagnosis: Diagnosis | undefined,
  firstBlockIndex: number,
): Promise<{ result: ExecuteReply; complete: boolean }> {
  const { end, logs, callCount, abandonedCalls, failedCalls, observations, cautions, values } = script;
  const { budgets, features, language } = profile;
  const { maxOutputChars } = budgets;
  const extras = {
    ...(observations.omissions.size > 0 && { omitted: [...observations.omissions.values()] }),
    ...(logs.length > 0 && (end.kind === "returned" || diagnosis) && { logs }),
    ...(features.reportsApiCalls && { apiCalls: callCount }),
  };
  if (end.kind !== "returned") {
    const { status, error } = failedResult(end, profile);
    const hint = joinHints([diagnosis?.hint, ...cautions]);
    const known = Object.entries({ ...diagnosis, hint }).filter(([, value]) => value !== undefined);
    const result = { status, error: { ...error, ...Object.fromEntries(known) }, ...extras };
    const nonFinite = end.kind === "unserializable" ? end.nonFinite : undefined;
    return { result: { kind: "done", result, blocks: [], nonFinite }, complete: false };
  }

  const whole = features.values === "strict" ? (end.value ?? null) : end.value;
  const { value, blocks } = features.mediaBlocks
    ? extractMedia(whole, maxOutputChars, firstBlockIndex)
    : { value: whole, blocks: [] };
  const fits = maxOutputChars === Infinity || value === undefined || JSON.stringify(value).length <= maxOutputChars;
  const loadable = language.disabledGlobals.includes("load") ? undefined : values;
  const cut = fits ? undefined : await previewOf({ value, whole }, budgets, loadable);
  const advice = [
    value === undefined && "The script returned no value. End it with `return` and the answer.",
    cut?.hint,
    abandonedCalls > 0 &&
      `The script ended with ${abandonedCalls} call(s) unfinished, which were cancelled. Await every call.`,
    ...observations.notes,
  ];
  const hint = joinHints([...(diagnosis ? advice : []), ...cautions]);
  const result: ExecuteResult = {
    status: "ok",
    ...(value !== undefined && { result: cut ? cut.value : value }),
    ...(cut && { truncated: true, counts: cut.counts }),
    ...(cut?.storedAs && { storedAs: cut.storedAs }),
    ...(hint && { hint }),
    ...extras,
  };
  // As after `main().catch(console.error)`. The model will send it again, so its writes must be on record.
  const gaveUp = value === undefined && failedCalls > 0;
  const complete = fits && abandonedCalls === 0 && !gaveUp && !observations.omittedFromWrite;
  return { result: { kind: "done", result, blocks }, complete };
}

export function joinHints(hints: readonly (string | false | undefined)[]): string | undefined {
  return hints.filter(Boolean).join(" ") || undefined;
}

export function stoppedResult({ code, message, retryAfterSeconds }: StopError, coded: boolean): Failed {
  const error = {
    source: "script",
    message,
    name: errorEntry(code)?.name ?? SCRIPT_ERROR_NAME,
    ...(retryAfterSeconds && { details: { retryAfterSeconds } }),
  } as const;
  return { status: "runtime_error", error: coded || ALWAYS_CODED.test(code) ? { ...error, code } : error };
}

function failedResult(end: Exclude<ScriptEnd, { kind: "returned" }>, profile: Profile): Failed {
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
        error: { source: "tool", ...end.error, message: publicText(end.error.message, profile) },
      };
    case "threw":
      return {
        status: "runtime_error",
        error: { source: "script", message: end.message, name: end.name ?? SCRIPT_ERROR_NAME },
      };
    case "unserializable":
      return { status: "runtime_error", error: { source: "script", message: end.message, name: SCRIPT_ERROR_NAME } };
    case "stopped":
      return stoppedResult(end.error, profile.features.diagnostics);
    case "timeout":
      return { status: "timeout", error: { message: messages.timedOut(end.afterMs) } };
  }
}
