// An approval comes from the operator's function or from the client's answer to our own question, and never from a
// tool's arguments.
import { messageOf, randomHex } from "../data/text.js";
import { MAX_DELAY_MS } from "../data/wait.js";
import type { HeldCall } from "../gate/approval.js";
import type { GateServices } from "../gate/services.js";
import type { RunRecord } from "../journal/run-record.js";
import { toApprovalAnswer, type ApprovalAnswer, type ApprovalAsk, type ApprovalQuestion } from "../model/approval.js";
import type { EngineRequest } from "../model/request.js";
import { composeQuestion } from "./question.js";

/** The MCP SDK re-enters a handler at most this often for a legacy client; its modern client allows two more. */
const MAX_ROUNDS = 8;

/** The client is to put `message` to its user, and then repeat the request with `state` and the answer. */
export interface ClientQuestion {
  readonly kind: "ask-client";
  readonly message: string;
  readonly state: string;
}

/** Stores the run, and puts the question about its held calls to whoever can be asked. */
export async function seekApproval(
  services: GateServices,
  request: EngineRequest,
  record: RunRecord,
  held: readonly HeldCall[],
): Promise<"answered" | "paused" | ClientQuestion> {
  const ask = services.settings.approvals?.ask;
  if (!ask && (request.detached || record.head.rounds >= MAX_ROUNDS)) {
    if (request.detached) record.head.background = "parked";
    await record.save();
    return "paused";
  }
  const { asked, message } = composeQuestion(held);
  for (const { entry } of asked) record.journal.update(entry, { approval: "asked" });
  if (!ask) Object.assign(record.head, { rounds: record.head.rounds + 1, nonce: randomHex(32) });
  await record.save();
  request.emit({
    type: "approval",
    step: "requested",
    asked: ask ? "app" : "client",
    toolNames: asked.map(({ entry }) => entry.tool),
  });
  if (!ask) return { kind: "ask-client", message, state: `${record.id}.${record.head.nonce}` };
  const question = { calls: asked.map(({ call }) => call), message, caller: request.caller.name };
  applyAnswer(request, record, await askOperator(services, ask, question, request.signal), "app");
  return "answered";
}

/** Applies to the calls that were asked about. Undefined is no answer. */
export function applyAnswer(
  request: EngineRequest,
  record: RunRecord,
  answer: ApprovalAnswer | undefined,
  who: "client" | "app",
): void {
  const { journal, head } = record;
  const asked = journal.entries.filter((entry) => entry.approval === "asked");
  const toolNames = asked.map(({ tool }) => tool);
  const granted = answer === "allow" || answer === "allow-tool";
  const code = answer === "decline" ? "APPROVAL_DECLINED" : "APPROVAL_UNAVAILABLE";
  for (const entry of asked)
    journal.update(entry, granted ? { approval: "granted" } : { approval: undefined, failure: { code } });
  if (answer === "allow-tool") head.allowedTools = [...new Set([...head.allowedTools, ...toolNames])];
  request.emit({ type: "approval", step: answer ?? "unavailable", asked: who, toolNames });
}

/** Undefined when no answer came. */
async function askOperator(
  { settings, logger }: GateServices,
  ask: ApprovalAsk,
  question: Omit<ApprovalQuestion, "signal">,
  cancellation: AbortSignal,
): Promise<ApprovalAnswer | undefined> {
  // Not `AbortSignal.timeout`: Node 20 collects one that only `AbortSignal.any` refers to, and it never fires.
  const expiry = new AbortController();
  const timer = setTimeout(
    () => expiry.abort(new DOMException("The time for an answer is up", "TimeoutError")),
    Math.min(settings.runs.ttlMs, MAX_DELAY_MS),
  );
  const signal = AbortSignal.any([cancellation, expiry.signal]);
  try {
    signal.throwIfAborted();
    const abandoned = new Promise<never>((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));
    abandoned.catch(() => undefined); // The signal may abort long after the answer.
    const given = await Promise.race([ask({ ...question, signal }), abandoned]);
    const answer = toApprovalAnswer(given);
    if (!answer) throw new Error(`it answered ${JSON.stringify(given)} instead of "allow", "allow-tool" or "decline"`);
    return answer;
  } catch (error) {
    logger.warn("approvals.ask gave no answer", { error: messageOf(error) });
    return undefined;
  } finally {
    clearTimeout(timer);
  }
}
