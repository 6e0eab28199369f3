import {
  InputRequiredError,
  InvalidInputError,
  McpError,
  RateLimitError,
  ToolExecutionError,
  type CallToolResult,
  type ToolEntry,
} from "codecall/host";
import { explainIssues } from "#schema";
import { messages } from "../messages.js";
import type { Limits } from "../options/presets.js";
import { redactExplanation } from "../redact.js";
import { messageOf } from "../text.js";
import { textsOf } from "./answer.js";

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
  /** The code that the host or the tool gave, such as `INVALID_INPUT`. */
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
/** Codes and names of errors after which nobody knows whether the other side did the work. */
const INTERRUPTIONS = new Set([
  ..."AbortError TimeoutError ABORT_ERR ECONNABORTED ECONNRESET EPIPE ETIMEDOUT".split(" "),
  ..."UND_ERR_SOCKET UND_ERR_BODY_TIMEOUT UND_ERR_HEADERS_TIMEOUT".split(" "),
  ..."CANCELLED CONNECTION_CLOSED EXECUTION_TIMEOUT INPUT_REQUIRED INVALID_RESULT REQUEST_TIMEOUT".split(" "),
]);

/** The codes of the `generic` wording go by words in the tool's message. */
function codeFor(text: string): keyof typeof TOOL_MESSAGES {
  if (text.includes("timeout") || text.includes("timed out")) return "TIMEOUT";
  return text.includes("not found") ? "NOT_FOUND" : "EXECUTION";
}

function explained(text: string, cause: unknown, retryAfterSeconds: unknown): Omit<Failure, "code"> {
  return {
    text: redactExplanation(text, MAX_EXPLANATION_LENGTH),
    ...(typeof cause === "string" && /^[\w.-]{1,64}$/.test(cause) && cause !== "PUBLIC_ERROR" && { cause }),
    ...(typeof retryAfterSeconds === "number" && Number.isFinite(retryAfterSeconds) && { retryAfterSeconds }),
  };
}

export function failureOfResult(result: CallToolResult): Failure {
  const text = textsOf(result).join("\n");
  return { code: codeFor(text), ...explained(text, result._meta?.code, result._meta?.retryAfterSeconds) };
}

export function failureOfError(error: unknown, tool: ToolEntry, input: Record<string, unknown>): Failure {
  if (error instanceof InputRequiredError) return { code: "INPUT_REQUIRED" };
  if (error instanceof InvalidInputError) {
    const why = error.issues.length > 0 ? explainIssues(tool.inputSchema, input, error.issues) : error.message;
    return { code: "EXECUTION", ...explained(`Invalid input for "${tool.name}": ${why}`, error.code, undefined) };
  }
  const code = codeFor(ownMessage(error));
  if (!(error instanceof McpError) || !error.isPublic) return { code };
  const retryAfterSeconds = error instanceof RateLimitError ? error.retryAfterSeconds : undefined;
  return { code, ...explained(error.publicMessage, error.code, retryAfterSeconds) };
}

/** Whether an error that a tool threw leaves open what it did: a timeout, a cancellation or a lost connection. */
export function isInterruption(error: unknown): boolean {
  let link = error as { name?: string; code?: string; cause?: unknown } | null | undefined;
  for (let depth = 0; link && depth < 8; depth++, link = link.cause as typeof link) {
    if (INTERRUPTIONS.has(link.name ?? "") || INTERRUPTIONS.has(link.code ?? "")) return true;
  }
  return codeFor(ownMessage(error)) === "TIMEOUT";
}

/** Without the host's wrapping, in which the tool's name might hold the words that are looked for. */
function ownMessage(error: unknown): string {
  return messageOf(error instanceof ToolExecutionError ? error.cause : error);
}

export function toolErrorOf(failure: Failure, toolName: string, wording: Limits["toolErrors"]): ToolError {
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
