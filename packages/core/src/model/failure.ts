import { shorten } from "#schema";
import { isRecord, type JsonObject } from "../data/json.js";
import { redactData, redactExplanation } from "../data/redact.js";
import { clip } from "../data/text.js";
import { messages } from "./messages.js";
import type { Features } from "./profile.js";
import type { FailedOutcome } from "./source.js";

/** Failures that the gate decides itself. They read the same under every `toolErrors`. */
const OWN_MESSAGES = {
  SELF_REFERENCE: messages.selfReference,
  ACCESS_DENIED: messages.accessDenied,
  NOT_READ_ONLY: (tool: string) =>
    `Tool "${tool}" is not marked read-only, so it needs execute instead of query. The call was not made.`,
  APPROVAL_DECLINED: (tool: string) => `The call to "${tool}" was declined, and was not made.`,
  APPROVAL_UNAVAILABLE: (tool: string) =>
    `Tool "${tool}" needs a person's approval, and nobody could be asked. The call was not made.`,
  WRITE_UNKNOWN: (tool: string) =>
    `This call to "${tool}" was sent earlier in the run and its outcome is unknown, so it was not sent again. ` +
    "Check whether it took effect; if it did not, make it outside this run.",
  RESULT_NOT_KEPT: (tool: string) =>
    `This call to "${tool}" was done earlier in the run and was not sent again, but its result was too large to keep.`,
  INPUT_REQUIRED: (tool: string) =>
    `Tool "${tool}" asks the user for input, which a script cannot wait for. Invoke it by itself, from a client that can ask its user.`,
};

const TOOL_MESSAGES = {
  TIMEOUT: messages.toolTimedOut,
  NOT_FOUND: messages.toolNotFound,
  EXECUTION: messages.toolFailed,
};

/** Why a call failed. Plain data, since a journal keeps it. */
export interface Failure {
  readonly code: keyof typeof OWN_MESSAGES | keyof typeof TOOL_MESSAGES;
  /** The code that the source or the tool gave, such as `INVALID_INPUT`. */
  readonly cause?: string;
  /** What the tool said for its callers to read. */
  readonly text?: string;
  readonly retryAfterSeconds?: number;
  /** The data that came with it. */
  readonly details?: JsonObject;
}

/** A failure as a script sees it. */
export interface ToolError {
  readonly message: string;
  readonly toolName: string;
  readonly code: string;
  /** The data that the tool sent with its error. A list or a lone value is under `value`. */
  readonly details?: { readonly retryAfterSeconds?: number; readonly [field: string]: unknown };
}

const MAX_EXPLANATION_LENGTH = 1000;
const MAX_DETAILS_CHARS = 4000;

/** What a script and the journal may hold of a source's failure. */
export function failureOf(outcome: FailedOutcome): Failure {
  const { category = "EXECUTION", message, code, retryAfterSeconds } = outcome;
  if (message === undefined) return { code: category };
  // The address is for the user to open, and would not work without the token in it.
  if (code === "URL_REQUIRED") return { code: category, text: clip(message, MAX_DETAILS_CHARS), cause: code };
  const details = detailsOf(outcome.details ?? outcome.result?.structuredContent);
  return {
    code: category,
    text: redactExplanation(message, MAX_EXPLANATION_LENGTH),
    ...(typeof code === "string" && /^[\w.-]{1,64}$/.test(code) && code !== "PUBLIC_ERROR" && { cause: code }),
    ...(Number.isFinite(retryAfterSeconds) && { retryAfterSeconds }),
    ...(details && { details }),
  };
}

/** Like the message, they are cut to size and lose stack frames and credentials. */
function detailsOf(given: unknown): JsonObject | undefined {
  if (given === undefined || given === null) return undefined;
  let data: unknown;
  try {
    data = JSON.parse(JSON.stringify(isRecord(given) ? given : { value: given }));
  } catch {
    return undefined; // They are not JSON, and the message still says what failed.
  }
  const { value, counts } = shorten(data, MAX_DETAILS_CHARS);
  const details = redactData(value, MAX_DETAILS_CHARS);
  return isRecord(details) ? { ...details, ...(Object.keys(counts).length > 0 && { truncated: true }) } : undefined;
}

/** Whether the failure is the tool's or its source's, and not the gate's own. */
export function isToolFailure({ code }: Failure): boolean {
  return code in TOOL_MESSAGES;
}

export function toolErrorOf(failure: Failure, toolName: string, wording: Features["toolErrors"]): ToolError {
  const { code, cause, text, retryAfterSeconds } = failure;
  const message = { ...OWN_MESSAGES, ...TOOL_MESSAGES }[code](toolName);
  if (wording === "generic") return { message, toolName, code };
  const details = {
    ...(wording === "public" && failure.details),
    ...(retryAfterSeconds !== undefined && { retryAfterSeconds }),
  };
  return {
    message: wording === "public" && text ? text : message,
    toolName,
    code: cause ?? code,
    ...(Object.keys(details).length > 0 && { details }),
  };
}
