// What a run leaves behind: its receipt for the model, its record in the store, and its marks while it is unanswered.
import { within } from "../data/wait.js";
import { RunError, askStore } from "../journal/claim.js";
import { mayHaveWritten } from "../journal/journal.js";
import type { Matcher } from "../journal/matcher.js";
import type { RunRecord } from "../journal/run-record.js";
import { isUnheard, type EngineRequest } from "../model/request.js";
import { isDurable, isTracking } from "../model/store.js";
import { revokeApprovals, withdrawQuestion, type ClientQuestion, type Paused } from "./approvals.js";
import type { LostRun } from "./lost-replies.js";
import type { OpenRun } from "./open-runs.js";
import { listWrites, listWritesBeforeQuestion, receiptOf, replayReportOf, type Receipt } from "./receipt.js";
import type { RunServices } from "./services.js";
import type { EndedAttempt, RunEnd, RunTask } from "./task.js";

type LastStep<Result> =
  | (EndedAttempt<Result> & { readonly matcher?: Matcher })
  | Paused
  | ClientQuestion
  | { readonly kind: "refused"; readonly error: RunError };

/** How a run ended in the background, as its record keeps it. */
type StoredEnd<Result> = { readonly complete: boolean } & (
  | { readonly result: Result; readonly receipt?: Partial<Receipt> }
  | { readonly code: RunError["code"]; readonly message: string; readonly receipt?: Receipt }
);

/** An outcome that is undefined is a fault of the engine's own. */
export function emitEnd(request: EngineRequest, outcome: EndedAttempt<unknown>["outcome"] | undefined): void {
  request.emit({
    type: "run:end",
    outcome: outcome ?? { code: "INTERNAL_ERROR", message: "The server's log says why." },
  });
}

/** Stores the run if anyone may come back to it, and says how it ended. */
export async function finishRun<Result>(
  run: OpenRun,
  step: LastStep<Result>,
  { task, tracks, resumed, lost }: { task: RunTask<Result>; tracks: boolean; resumed: boolean; lost?: LostRun },
): Promise<RunEnd<Result>> {
  const { record, request } = run;
  if (step.kind === "paused" || step.kind === "ask-client") {
    request.emit({ type: "run:end", outcome: "paused" });
    if (step.kind === "ask-client") return step;
    const writes = step.summary ? listWritesBeforeQuestion(record.journal) : listWrites(record.journal);
    return { ...step, receipt: { runId: record.id, ...writes } };
  }
  if (run.stoppedBy === "cancelled") revokeApprovals(record);
  const last = lost ? ({ kind: "refused", error: lost.error } as const) : step;
  const complete = last.kind === "ended" && last.complete;
  const wrote = record.journal.entries.some(mayHaveWritten);
  const inDoubt = record.journal.inDoubt;
  const keep = complete
    ? inDoubt && task.keepsIncomplete
    : lost
      ? wrote || resumed
      : task.keepsIncomplete || resumed || last.kind === "refused";
  const listed = task.listsWrites && (complete ? inDoubt : wrote) ? listWrites(record.journal) : undefined;
  const endWith = (own: Receipt | undefined): Extract<RunEnd<Result>, { kind: "ended" | "refused" }> => {
    if (last.kind === "refused")
      return { ...last, receipt: lost ? { ...lost.receipt, ...(own && { thisRun: own }) } : own };
    const report =
      last.matcher && replayReportOf(last.matcher, { resumed: !!record.head.epoch, returned: "value" in last.outcome });
    return { kind: "ended", result: last.result, receipt: (own ?? report) && { ...own, ...report } };
  };

  // A run that a shutdown has cut off has no result. A resume goes on with it.
  const cutOff = request.detached && request.signal.aborted && run.stoppedBy !== "cancelled";
  if (request.detached && !cutOff) {
    const { receipt, ...end } = endWith(keep ? receiptOf(record) : listed);
    const fields = end.kind === "ended" ? { result: end.result } : { code: end.error.code, message: end.error.message };
    record.result = JSON.stringify({ complete, receipt, ...fields });
  }
  let runError: string | undefined;
  if (keep || record.stored || run.toldOf || (tracks && wrote && isUnheard(request))) {
    await record.save().catch((error: unknown) => {
      if (!(error instanceof RunError)) throw error;
      runError = `${error.code}: the run could not be stored in full.`;
    });
  }
  if (keep && !runError) request.emit({ type: "run:saved" });
  const outcome = last.kind === "ended" ? last.outcome : { code: last.error.code, message: last.error.message };
  const replayed = last.kind === "ended" ? last.matcher?.replayed : undefined;
  request.emit({ type: "run:end", outcome: cutOff ? "interrupted" : outcome, replayed });
  return endWith(keep ? { ...receiptOf(record), ...(runError && { runError }) } : listed);
}

/** Gives up the claim. `end` is undefined after a fault of the engine's own. Never rejects. */
export async function closeRun(
  services: RunServices,
  run: OpenRun,
  { end, continued, lost }: { end: RunEnd<unknown> | undefined; continued: boolean; lost: LostRun | undefined },
  onClosed: () => void,
): Promise<void> {
  const { store, openRuns } = services;
  const { record, request } = run;
  if (lost) openRuns.noteUnsettled(run);
  // A question goes to the user, and the model learns nothing from it.
  const answers = end !== undefined && end.kind !== "ask-client" && !isUnheard(request) && !request.detached;
  const receipt = end && "receipt" in end ? end.receipt : undefined;
  // An approval that has not been used is for a call that is to be made again, once its tool's question is answered.
  const mayComeBack =
    continued ||
    run.toldOf ||
    [receipt, receipt?.thisRun].some((each) => each?.runId === record.id) ||
    record.journal.entries.some(({ approval }) => approval === "granted");
  const close = async (): Promise<void> => {
    // Writing the reply may have failed since.
    const left = answers && !request.signal.aborted;
    const told = lost && isTracking(store) && (left || request.detached);
    // If that fails, the model is told once more.
    if (told) await askStore(services, () => store.unmark(lost.key)).catch(() => undefined);
    // The script of a paused run has not been answered, and is often sent again in place of `resume`.
    await record.close(!left || end?.kind === "paused" ? "keep" : mayComeBack ? "unmark" : "delete");
    onClosed();
  };
  // The marks must outlast a process that is killed before the reply is on its way, which takes it this turn.
  const outlivesProcess = isDurable(store) && (record.stored || lost !== undefined);
  if (answers && outlivesProcess) void within(0).then(close);
  else await close();
}

/** For a run that is not going. One that was waiting for a person ends here, also in the history. */
export async function cancelRun(services: RunServices, request: EngineRequest, record: RunRecord): Promise<void> {
  const { head, id, key } = record;
  const wasWaiting = head.paused || head.question !== undefined;
  if (wasWaiting) {
    request.run = { id, key };
    request.emit({ type: "run:start", metaTool: head.face, how: "resumed", input: head.request });
  }
  // If the store is down, the question expires by itself, and an answer to it starts nothing.
  await withdrawQuestion(services, { record, request }).catch(() => undefined);
  revokeApprovals(record);
  if (wasWaiting) emitEnd(request, { code: "CANCELLED", message: "The run was cancelled while it was paused." });
}

/** Gives the result of a run that ended in the background, for `resume` or for `cancel`. Nothing is run. */
export async function fetchResult<Result>(request: EngineRequest, record: RunRecord): Promise<RunEnd<Result>> {
  const stored: StoredEnd<Result> | undefined = record.result === "" ? undefined : JSON.parse(record.result);
  const answers = !isUnheard(request);
  // A failure is given once. The next resume tries again, as it does after any other.
  if (answers && !stored?.complete) record.result = "";
  Object.assign(record.head, { background: undefined, nonce: undefined, paused: undefined });
  record.saveLater();
  await record.close(answers ? "unmark" : "keep");
  if (stored && "result" in stored)
    return { kind: "ended", result: stored.result, receipt: stored.receipt, earlier: true };
  const error = new RunError(
    stored?.code ?? "CANCELLED",
    stored?.message ?? "The run is not going, and nothing was run now.",
  );
  return { kind: "refused", error, receipt: stored?.receipt ?? receiptOf(record) };
}
