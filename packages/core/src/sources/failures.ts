// For sources, which alone may read an error's words: nothing above them does.
import { messageOf } from "../data/text.js";
import type { ErrorCode } from "../model/errors.js";
import { messages } from "../model/messages.js";
import { describeOutage, type FailedOutcome } from "../model/source.js";
import { textsOf, type ToolResult } from "../model/tool.js";

/** Codes and names of errors after which nobody knows whether the other side did the work. */
const INTERRUPTIONS = new Set([
  ..."AbortError TimeoutError ABORT_ERR ECONNABORTED ECONNRESET EPIPE ETIMEDOUT".split(" "),
  ..."UND_ERR_SOCKET UND_ERR_BODY_TIMEOUT UND_ERR_HEADERS_TIMEOUT".split(" "),
  ..."CANCELLED CONNECTION_CLOSED EXECUTION_TIMEOUT INPUT_REQUIRED INVALID_RESULT REQUEST_TIMEOUT".split(" "),
]);

/** The codes of the `generic` wording go by words in the tool's message. */
export function categoryOf(message: string): NonNullable<FailedOutcome["category"]> {
  if (message.includes("timeout") || message.includes("timed out")) return "TIMEOUT";
  return message.includes("not found") ? "NOT_FOUND" : "EXECUTION";
}

/** Whether an error that a tool's own code threw leaves open what it did: a timeout, an abort or a lost connection. */
export function isInterruption(error: unknown): boolean {
  let link = error as { name?: string; code?: string; cause?: unknown } | null | undefined;
  for (let depth = 0; link && depth < 8; depth++, link = link.cause as typeof link) {
    if (INTERRUPTIONS.has(link.name ?? "") || INTERRUPTIONS.has(link.code ?? "")) return true;
  }
  return categoryOf(messageOf(error)) === "TIMEOUT";
}

/** A failure with one of the catalogue's codes. */
export function failed(
  effect: FailedOutcome["effect"],
  code: ErrorCode,
  message: string,
): FailedOutcome & { message: string } {
  return { kind: "failure", effect, code, message, category: categoryOf(message) };
}

/** The failure of a call that an outage kept from being sent. */
export function unavailable(appId: string, reason: string): FailedOutcome & { message: string } {
  const message = describeOutage({ appId, state: "down", reason, advice: "The call was not made" });
  return failed("none", "UPSTREAM_UNAVAILABLE", message);
}

export function invalidInput(toolName: string, why: string): FailedOutcome {
  return { kind: "failure", effect: "none", code: "INVALID_INPUT", message: messages.invalidInput(toolName, why) };
}

export function cancelledCall(toolName: string, effect: FailedOutcome["effect"]): FailedOutcome {
  return { kind: "failure", effect, code: "CANCELLED", message: messages.callCancelled(toolName) };
}

/** A result in which the tool itself says that it failed. */
export function reportedFailure(result: ToolResult): FailedOutcome {
  const message = textsOf(result).join("\n");
  const { code, retryAfterSeconds } = result._meta ?? {};
  return {
    kind: "failure",
    effect: "none",
    message,
    category: categoryOf(message),
    result,
    ...(typeof code === "string" && { code }),
    ...(typeof retryAfterSeconds === "number" && { retryAfterSeconds }),
  };
}
