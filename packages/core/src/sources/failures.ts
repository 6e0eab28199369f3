// For sources, which alone may read an error's words: nothing above them does.
import { isRecord } from "../data/json.js";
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

/** How servers in any language say so, when all that is left of their error is its text. */
const INTERRUPTION_WORDS = new RegExp(
  [
    String.raw`timed[ _-]?out|timeout|deadline[ _]?exceeded`,
    String.raw`\babort(ed|error)|cancell?ed ?(error|exception)|\b(request|operation|call|task|context|query) (was |has been )?cancell?ed`,
    String.raw`\b(ECONNRESET|ECONNABORTED|EPIPE|UND_ERR_SOCKET)\b|socket hang up|broken ?pipe|other side closed|fetch failed|^terminated$`,
    String.raw`connection ?(was |has been )?(reset|closed|lost|aborted|broken|terminated|error)|lost connection|disconnected`,
    String.raw`unexpected EOF|premature close|(read|remoteprotocol)error|incomplete ?read|server has gone away`,
    String.raw`bad gateway|gateway time|\b(HTTP|status|code|error)\D{0,12}\b(408|499|502|504|524)\b|-32001\b|-32800\b`,
    // Python's HTTP clients time out with an empty message.
    String.raw`^Error (executing|calling) tool [^:]*:\s*$`,
  ].join("|"),
  "i",
);
/** Arguments that were refused led to nothing, even if one of them is called `timeout`. */
const REFUSED_ARGUMENTS = /-32602\b|^(Input validation error|Invalid (input|arguments))|validation errors? for /i;

/** Whether a failure's text shows a timeout, an abort, a broken connection or a proxy that gave up. */
export function readsAsInterruption(text: string): boolean {
  const start = text.slice(0, 10_000).trim();
  return INTERRUPTION_WORDS.test(start) && !REFUSED_ARGUMENTS.test(start);
}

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
  return readsAsInterruption(messageOf(error));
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
  const details = JSON.stringify(result.structuredContent, (_key, value: unknown) =>
    isRecord(value) ? Object.values(value) : value,
  );
  const interrupted =
    code !== "INVALID_INPUT" && (INTERRUPTIONS.has(String(code)) || [message, details ?? ""].some(readsAsInterruption));
  return {
    kind: "failure",
    effect: interrupted ? "unknown" : "none",
    message,
    category: categoryOf(message),
    result,
    ...(typeof code === "string" && { code }),
    ...(typeof retryAfterSeconds === "number" && { retryAfterSeconds }),
  };
}

/** What a tool's own code threw. */
export function failureOfThrown(error: unknown, signal: AbortSignal): FailedOutcome {
  const { code, effect, retryAfterSeconds, details, message: own } = isRecord(error) ? error : {};
  const message = typeof own === "string" ? own : messageOf(error);
  const guessed = signal.aborted || isInterruption(error) ? "unknown" : "none";
  return {
    kind: "failure",
    effect: effect === "none" || effect === "unknown" ? effect : guessed,
    message,
    category: categoryOf(message),
    details,
    cause: error,
    ...(typeof code === "string" && { code }),
    ...(typeof retryAfterSeconds === "number" && { retryAfterSeconds }),
  };
}
