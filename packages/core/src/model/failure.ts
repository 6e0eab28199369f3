import { redactExplanation } from "../data/redact.js";
import { messages } from "./messages.js";
import type { Features } from "./profile.js";
import type { FailedOutcome } from "./source.js";

/** Failures that the gate decides itself. They read the same under every `toolErrors`. */
const OWN_MESSAGES = {
  SELF_REFERENCE: messages.selfReference,
  ACCESS_DENIED: messages.accessDenied,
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
}

/** A failure as a script sees it. */
export interface ToolError {
  readonly message: string;
  readonly toolName: string;
  readonly code: string;
  readonly details?: { readonly retryAfterSeconds: number };
}

const MAX_EXPLANATION_LENGTH = 1000;

/** What a script and the journal may hold of a source's failure. */
export function failureOf({ category = "EXECUTION", message, code, retryAfterSeconds }: FailedOutcome): Failure {
  if (message === undefined) return { code: category };
  return {
    code: category,
    text: redactExplanation(message, MAX_EXPLANATION_LENGTH),
    ...(typeof code === "string" && /^[\w.-]{1,64}$/.test(code) && code !== "PUBLIC_ERROR" && { cause: code }),
    ...(Number.isFinite(retryAfterSeconds) && { retryAfterSeconds }),
  };
}

/** Whether the failure is the tool's or its source's, and not the gate's own. */
export function isToolFailure({ code }: Failure): boolean {
  return code in TOOL_MESSAGES;
}

export function toolErrorOf(failure: Failure, toolName: string, wording: Features["toolErrors"]): ToolError {
  const { code, cause, text, retryAfterSeconds } = failure;
  const message = { ...OWN_MESSAGES, ...TOOL_MESSAGES }[code](toolName);
  if (wording === "generic") return { message, toolName, code };
  return {
    message: wording === "public" && text ? text : message,
    toolName,
    code: cause ?? code,
    ...(retryAfterSeconds !== undefined && { details: { retryAfterSeconds } }),
  };
}
