import { messageOf } from "../data/text.js";
import { MAX_DELAY_MS } from "../data/wait.js";
import type { GateServices } from "../gate/services.js";
import { toApprovalAnswer, type ApprovalAnswer, type ApprovalCall } from "../model/approval.js";
import type { EngineRequest } from "../model/request.js";
import { messageOfQuestion, type QuestionText } from "./question.js";

/** Puts a question to `approvals.ask`. Undefined when no answer came. */
export async function askApp(
  { settings, logger }: GateServices,
  { caller }: EngineRequest,
  { text, calls }: { text: QuestionText; calls: readonly ApprovalCall[] },
  cancellation: AbortSignal,
): Promise<ApprovalAnswer | undefined> {
  // Not `AbortSignal.timeout`: Node 20 collects one that only `AbortSignal.any` refers to, and it never fires.
  const expiry = new AbortController();
  const timer = setTimeout(
    () => expiry.abort(new DOMException("The time for an answer is up", "TimeoutError")),
    Math.min(settings.runs.ttlMs, MAX_DELAY_MS),
  );
  const signal = AbortSignal.any([cancellation, expiry.signal]);
  const { summary, partial } = text;
  const question = { calls, message: messageOfQuestion(text, settings), summary, partial, caller: caller.name, signal };
  try {
    signal.throwIfAborted();
    const abandoned = new Promise<never>((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));
    abandoned.catch(() => undefined); // The signal may abort long after the answer.
    const given = await Promise.race([settings.approvals?.ask?.(question), abandoned]);
    const answer = toApprovalAnswer(given);
    if (!answer) throw new Error(`it answered ${JSON.stringify(given)} instead of "allow", "allow-tool" or "decline"`);
    return answer;
  } catch (error) {
    if (!cancellation.aborted) logger.warn("approvals.ask gave no answer", { error: messageOf(error) });
    return undefined;
  } finally {
    clearTimeout(timer);
  }
}
