// Takes a run through its attempts. An attempt that waits for approval is ended, and the next one replays it, so a
// parked run holds nothing but its record. An approval comes from the operator's function or from the protocol's
// answer to our own question, and never from a tool's arguments.
import type { ToolContext } from "codecall/host";
import type { Trail } from "../audit.js";
import type { Runtime } from "../runtime.js";
import { messageOf, randomHex } from "../text.js";
import { composeQuestion, elicitation, elicitedAnswer, toAnswer } from "./approvals.js";
import type { ApprovalAnswer, ApprovalAsk, WaitingCall } from "./approvals.js";
import type { Entry } from "./journal.js";
import { receiptOf, type Receipt } from "./receipt.js";
import { Run, RunError, type RunRequest } from "./run.js";

/** The MCP SDK re-enters a handler at most this often for a legacy client; its modern client allows two more. */
const MAX_ROUNDS = 8;

export interface Session {
  readonly runtime: Runtime;
  readonly context: ToolContext;
  readonly trail: Trail;
}

export interface Task<End> {
  readonly face: string;
  /** With `resume`, a field that is left out keeps its stored value. */
  readonly request: Partial<RunRequest>;
  readonly resume?: string;
  /** The `requestState` that came with the client's answer to a question. */
  readonly state: string | undefined;
  /** Whether a run that does not end whole is kept for resuming. */
  readonly keeps: boolean;
  attempt(request: RunRequest, run: Run | undefined): Promise<Attempt<End>>;
}

export type Attempt<End> =
  | { readonly kind: "ended"; readonly end: End; readonly whole: boolean }
  | { readonly kind: "parked"; readonly waiting: readonly WaitingCall[] };

export type Conclusion<End> =
  | { readonly kind: "ended"; readonly end: End; readonly receipt?: Receipt }
  /** The client is to put a question to its user. */
  | { readonly kind: "asking"; readonly result: ReturnType<typeof elicitation> }
  /** The client will ask no more questions in this request. */
  | { readonly kind: "paused"; readonly receipt: Receipt }
  | { readonly kind: "refused"; readonly error: RunError; readonly receipt?: Receipt };

/** Whether the client can be asked. A tool that calls a meta-tool cannot relay a question. */
export function canAskClient(context: ToolContext): boolean {
  return context.canElicit && context.parents.length === 0;
}

/** Whether an approval can be had from anyone. */
export function canAsk({ runtime, context }: Session): boolean {
  return runtime.settings.approvals?.ask !== undefined || canAskClient(context);
}

export async function conduct<End>(session: Session, task: Task<End>): Promise<Conclusion<End>> {
  let run: Run | undefined;
  try {
    run = await obtain(session, task);
    for (;;) {
      run?.journal.rewind();
      const started = performance.now();
      const attempt = await task.attempt(run?.head.request ?? { script: "", ...task.request }, run);
      if (attempt.kind === "ended")
        return {
          kind: "ended",
          end: attempt.end,
          receipt: run && (await finish(session, run, task.keeps && !attempt.whole)),
        };
      if (!run) throw new Error("A call waited for approval outside a run");
      run.head.spentMs += performance.now() - started;
      const conclusion = await park(session, run, attempt.waiting);
      if (conclusion) return conclusion;
    }
  } catch (error) {
    if (!(error instanceof RunError)) throw error;
    return {
      kind: "refused",
      error,
      receipt: run && receiptOf(run),
    };
  } finally {
    await run?.close();
  }
}

async function obtain<End>(
  session: Session,
  { face, request, resume, keeps, state }: Task<End>,
): Promise<Run | undefined> {
  const { runtime, context, trail } = session;
  const { approvals, runs } = runtime.settings;
  if (!keeps && !approvals) return undefined;
  const place = { store: runtime.store, ttlMs: runs.ttlMs, caller: context.caller, logger: runtime.logger };
  const [answeredId, nonce] = approvals && typeof state === "string" ? state.split(".") : [];
  const id = answeredId ?? resume;
  if (id === undefined) return Run.start(place, face, { script: "", ...request });

  const run = await Run.open(place, face, id);
  const { head, journal } = run;
  if (answeredId === undefined) {
    const edited = request.script !== undefined && request.script !== head.request.script;
    const given = Object.entries(request).filter(([, value]) => value !== undefined);
    Object.assign(head, { request: { ...head.request, ...Object.fromEntries(given) }, spentMs: 0, rounds: 0 });
    // The person allowed a tool for the script that was running then.
    if (edited) head.allowedTools = [];
    journal.resume(!edited);
    trail("RUN_RESUMED", { run: run.key, edited });
  } else if (nonce !== undefined && nonce === head.nonce) {
    const answer = elicitedAnswer(context);
    if (answer) decide(session, run, answer);
  }
  head.nonce = undefined;
  return run;
}

/** Puts the question. Gives nothing when it has been answered, and the run can go on. */
async function park(
  session: Session,
  run: Run,
  waiting: readonly WaitingCall[],
): Promise<Conclusion<never> | undefined> {
  const ask = session.runtime.settings.approvals?.ask;
  if (!ask && run.head.rounds >= MAX_ROUNDS) {
    await run.save();
    return { kind: "paused", receipt: receiptOf(run) };
  }
  const { asked, message } = composeQuestion(waiting);
  for (const { entry } of asked) run.journal.update(entry, { approval: "asked" });
  if (!ask) Object.assign(run.head, { rounds: run.head.rounds + 1, nonce: randomHex(32) });
  await run.save();
  session.trail(
    "APPROVAL_REQUESTED",
    describe(
      run,
      asked.map(({ entry }) => entry),
    ),
  );
  if (!ask) return { kind: "asking", result: elicitation(message, `${run.id}.${run.head.nonce}`) };
  decide(session, run, await askOperator(session, ask, asked, message));
  return undefined;
}

/** Undefined when no answer came. */
async function askOperator(
  { runtime, context }: Session,
  ask: ApprovalAsk,
  asked: readonly WaitingCall[],
  message: string,
): Promise<ApprovalAnswer | undefined> {
  // Not `AbortSignal.timeout`: Node 20 collects one that only `AbortSignal.any` refers to, and it never fires.
  const expiry = new AbortController();
  const timer = setTimeout(
    () => expiry.abort(new DOMException("The time for an answer is up", "TimeoutError")),
    Math.min(runtime.settings.runs.ttlMs, 2 ** 31 - 1),
  );
  const signal = AbortSignal.any([context.signal, expiry.signal]);
  try {
    signal.throwIfAborted();
    const abandoned = new Promise<never>((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));
    abandoned.catch(() => undefined); // The signal may abort long after the answer.
    const given = await Promise.race([
      ask({ calls: asked.map(({ call }) => call), message, caller: context.caller, signal }),
      abandoned,
    ]);
    const answer = toAnswer(given);
    if (!answer) throw new Error(`it answered ${JSON.stringify(given)} instead of "allow", "allow-tool" or "decline"`);
    return answer;
  } catch (error) {
    runtime.logger.warn("approvals.ask gave no answer", { error: messageOf(error) });
    return undefined;
  } finally {
    clearTimeout(timer);
  }
}

function decide({ trail }: Session, run: Run, answer: ApprovalAnswer | undefined): void {
  const asked = run.journal.entries.filter((entry) => entry.approval === "asked");
  const granted = answer === "allow" || answer === "allow-tool";
  const code = answer === "decline" ? "APPROVAL_DECLINED" : "APPROVAL_UNAVAILABLE";
  for (const entry of asked)
    run.journal.update(entry, granted ? { approval: "granted" } : { approval: undefined, failure: { code } });
  if (answer === "allow-tool")
    run.head.allowedTools = [...new Set([...run.head.allowedTools, ...asked.map(({ tool }) => tool)])];
  trail(granted ? "APPROVAL_GRANTED" : code, { ...describe(run, asked), ...(granted && { answer }) });
}

function describe(run: Run, entries: readonly Entry[]): Record<string, unknown> {
  return {
    run: run.key,
    callCount: entries.length,
    toolNames: [...new Set(entries.map(({ tool }) => tool))].slice(0, 10),
  };
}

/** Stores the run if it is to be kept, or was stored before: a repeated resume must find what this one did. */
async function finish({ trail }: Session, run: Run, keep: boolean): Promise<Receipt | undefined> {
  if (!keep && !run.stored) return undefined;
  try {
    await run.save();
  } catch (error) {
    if (!(error instanceof RunError)) throw error;
    if (!keep) return undefined; // Each write was recorded before it was sent, so none can be repeated.
    return { ...receiptOf(run), runError: `${error.code}: the run could not be stored in full.` };
  }
  if (!keep) return undefined;
  trail("RUN_SAVED", { run: run.key });
  return receiptOf(run);
}
