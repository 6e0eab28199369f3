// The result of codecall:execute.
import { InvalidOutputError, type CallToolResult } from "codecall/host";
import type { Breach } from "../gate/breach.js";
import type { JsonObject } from "../json.js";
import { SCRIPT_ERROR_NAME, messages } from "../messages.js";
import type { Limits } from "../options/presets.js";
import { shorten } from "#schema";
import { redactError } from "../redact.js";
import type { Ending } from "./ending.js";
import type { Report } from "./execution.js";
import type { Diagnosis } from "./hints.js";
import { extractMedia } from "./media.js";

export const STATUSES = [
  "ok",
  "syntax_error",
  "illegal_access",
  "tool_error",
  "runtime_error",
  "timeout",
  "paused",
] as const;

export interface Envelope {
  readonly fields: { readonly status: (typeof STATUSES)[number] } & JsonObject;
  readonly blocks?: CallToolResult["content"];
}

/** A client may act on these, so they carry their code under every preset. */
const ALWAYS_CODED = /^(RUN|SANDBOX)_/;

export function envelopeOf(
  report: Report,
  limits: Limits,
  diagnosis: Diagnosis | undefined,
): { result: Envelope; whole: boolean } {
  const { ending, logs, calls, abandoned, failed, observations } = report;
  const extras = {
    ...(logs.length > 0 && (ending.kind === "returned" || diagnosis) && { logs }),
    ...(limits.reportsApiCalls && { apiCalls: calls }),
  };
  if (ending.kind !== "returned") {
    const { status, error } = failureOf(ending, limits);
    const known = Object.entries(diagnosis ?? {}).filter(([, value]) => value !== undefined);
    return {
      result: { fields: { status, error: { ...error, ...Object.fromEntries(known) }, ...extras } },
      whole: false,
    };
  }

  const given = limits.values === "strict" ? (ending.value ?? null) : ending.value;
  const { value, blocks } = limits.assists ? extractMedia(given, limits.maxOutputChars) : { value: given, blocks: [] };
  const fits =
    limits.maxOutputChars === Infinity || value === undefined || JSON.stringify(value).length <= limits.maxOutputChars;
  const cut = fits ? undefined : shorten(value, limits.maxOutputChars);
  const hints = [
    value === undefined && "The script returned no value. End it with `return` and the answer.",
    cut && "This is a preview; `counts` has the true lengths. Return less: filter, count or slice in the script.",
    abandoned > 0 && `The script ended with ${abandoned} call(s) unfinished, which were cancelled. Await every call.`,
    ...observations.notes,
  ].filter(Boolean);
  const fields = {
    status: "ok" as const,
    ...(value !== undefined && { result: cut ? cut.value : value }),
    ...(cut && { truncated: true, counts: cut.counts }),
    ...(diagnosis && hints.length > 0 && { hint: hints.join(" ") }),
    ...extras,
  };
  // As after `main().catch(console.error)`. The model will send it again, so its writes must be on record.
  const gaveUp = value === undefined && failed > 0;
  return { result: { fields, blocks }, whole: fits && abandoned === 0 && !gaveUp };
}

export function breachFields(breach: Breach, coded: boolean): Envelope["fields"] & { error: JsonObject } {
  const error = { source: "script", message: breach.message, name: breach.shownName ?? SCRIPT_ERROR_NAME };
  return {
    status: "runtime_error",
    error: coded || ALWAYS_CODED.test(breach.code) ? { ...error, code: breach.code } : error,
  };
}

function failureOf(
  ending: Exclude<Ending, { kind: "returned" }>,
  limits: Limits,
): { status: Envelope["fields"]["status"]; error: JsonObject } {
  switch (ending.kind) {
    case "syntax":
      return {
        status: "syntax_error",
        error: { message: ending.message, location: { line: ending.line, column: ending.column } },
      };
    case "refused":
      return { status: "illegal_access", error: { kind: "IllegalBuiltinAccess", message: ending.message } };
    case "tool":
      return {
        status: "tool_error",
        error: { source: "tool", ...ending.error, message: redactError(ending.error.message, 2000) },
      };
    case "threw":
      return {
        status: "runtime_error",
        error: { source: "script", message: ending.message, name: ending.name ?? SCRIPT_ERROR_NAME },
      };
    case "unserializable":
      if (ending.nonFinite) throw new InvalidOutputError(ending.nonFinite);
      return { status: "runtime_error", error: { source: "script", message: ending.message, name: SCRIPT_ERROR_NAME } };
    case "stopped":
      return breachFields(ending.breach, limits.diagnostics);
    case "timeout":
      return { status: "timeout", error: { message: messages.timedOut(ending.afterMs) } };
  }
}
