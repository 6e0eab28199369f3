// Takes a run through its states, which docs/architecture.md draws. An attempt that waits for approval is ended, and
// the next one replays it, so a parked run holds nothing but its record.
import type { HeldCall } from "../gate/approval.js";
import { CallsInFlight } from "../gate/calls-in-flight.js";
import type { Run } from "../gate/gate.js";
import type { GateServices } from "../gate/services.js";
import { RunError, RunRecord, type RunInput } from "../journal/run-record.js";
import type { EngineRequest } from "../model/request.js";
import type { RunStore } from "../model/store.js";
import { applyAnswer, seekApproval, type ClientQuestion } from "./approvals.js";
import { receiptOf, type Receipt } from "./receipt.js";

/** A write that is cut off is unknown, and blocks a resume. When a script fails by itself, a short wait spares that. */
const WRITE_GRACE_MS = 2000;

export interface RunServices extends GateServices {
  readonly store: RunStore;
}

export interface RunTask<Result> {
  /** Stored with the run, which only this meta-tool can continue. */
  readonly metaTool: string;
  /** With `resume`, a field that is left out keeps its stored value. */
  readonly input: Partial<RunInput>;
  readonly resume?: string;
  /** Whether a run that ends incomplete is kept for resuming. */
  readonly keepsIncomplete: boolean;
  attempt(input: RunInput, run: Run): Promise<AttemptEnd<Result>>;
}

export type AttemptEnd<Result> =
  | { readonly kind: "held"; readonly held: readonly HeldCall[] }
  | {
      readonly kind: "ended";
      readonly result: Result;
      /** False for a failure, or a result that was cut. */
      readonly complete: boolean;
      /** Whether the writes in flight get a short time to finish before they are aborted. */
      readonly awaitsWrites?: boolean;
    };

export type RunEnd<Result> =
  | { readonly kind: "ended"; readonly result: Result; readonly receipt?: Receipt }
  | ClientQuestion
  /** The client will ask no more questions in this request. */
  | { readonly kind: "paused"; readonly receipt: Receipt }
  | { readonly kind: "refused"; readonly error: RunError; readonly receipt?: Receipt };

/** Starts or continues a run, and holds it until it ends or is parked. No call is in flight afterwards. */
export async function performRun<Result>(
  services: RunServices,
  request: EngineRequest,
  task: RunTask<Result>,
): Promise<RunEnd<Result>> {
  let record: RunRecord | undefined;
  try {
    record = await startOrClaim(services, request, task);
    return await runAttempts(services, request, task, record);
  } catch (error) {
    if (!(error instanceof RunError)) throw error;
    return { kind: "refused", error, receipt: record && receiptOf(record) };
  } finally {
    await record?.close();
  }
}

async function startOrClaim<Result>(
  { settings, store, logger }: RunServices,
  request: EngineRequest,
  { metaTool, input, resume, keepsIncomplete }: RunTask<Result>,
): Promise<RunRecord | undefined> {
  const { approvals, runs } = settings;
  if (!keepsIncomplete && !approvals) return undefined;
  const place = { store, ttlMs: runs.ttlMs, caller: request.caller.id, logger };
  const [answeredId, nonce] = (approvals && request.reply?.state.split(".")) ?? [];
  const id = answeredId ?? resume;
  const record =
    id === undefined
      ? RunRecord.start(place, metaTool, { script: "", ...input })
      : await RunRecord.open(place, metaTool, id);
  request.runKey = record.key;

  const { head, journal } = record;
  if (answeredId !== undefined) {
    const answer = nonce !== undefined && nonce === head.nonce ? request.reply?.answer : undefined;
    if (answer) applyAnswer(request, record, answer);
  } else if (resume !== undefined) {
    const edited = input.script !== undefined && input.script !== head.request.script;
    const given = Object.entries(input).filter(([, value]) => value !== undefined);
    Object.assign(head, { request: { ...head.request, ...Object.fromEntries(given) }, spentMs: 0, rounds: 0 });
    // The person allowed a tool for the script that was running then.
    if (edited) head.allowedTools = [];
    journal.resume(!edited);
    request.emit({ type: "run:resumed", edited });
  }
  head.nonce = undefined;
  return record;
}

async function runAttempts<Result>(
  services: RunServices,
  request: EngineRequest,
  task: RunTask<Result>,
  record: RunRecord | undefined,
): Promise<RunEnd<Result>> {
  const calls = new CallsInFlight(services, request, record);
  const abortCalls = (): void => calls.abort();
  request.signal.addEventListener("abort", abortCalls);
  try {
    for (;;) {
      record?.journal.rewind();
      const since = performance.now();
      const end = await task.attempt(record?.head.request ?? { script: "", ...task.input }, { record, calls });
      if (end.kind === "ended") {
        if (end.awaitsWrites) await calls.awaitWrites(WRITE_GRACE_MS);
        calls.abort();
        const receipt = record && (await finish(request, record, task.keepsIncomplete && !end.complete));
        return { kind: "ended", result: end.result, receipt };
      }
      if (!record) throw new Error("A call waited for approval in a run that has no record");
      record.head.spentMs += performance.now() - since;
      const next = await seekApproval(services, request, record, end.held);
      if (next === "paused") return { kind: "paused", receipt: receiptOf(record) };
      if (next !== "answered") return next;
    }
  } finally {
    request.signal.removeEventListener("abort", abortCalls);
    calls.abort();
  }
}

/** Stores the run if it is to be kept, or was stored before: a repeated resume must find what this one did. */
async function finish(request: EngineRequest, record: RunRecord, keep: boolean): Promise<Receipt | undefined> {
  if (!keep && !record.stored) return undefined;
  try {
    await record.save();
  } catch (error) {
    if (!(error instanceof RunError)) throw error;
    if (!keep) return undefined; // Each write was recorded before it was sent, so none can be repeated.
    return { ...receiptOf(record), runError: `${error.code}: the run could not be stored in full.` };
  }
  if (!keep) return undefined;
  request.emit({ type: "run:saved" });
  return receiptOf(record);
}
