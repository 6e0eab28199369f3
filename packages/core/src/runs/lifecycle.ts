// Takes a run through its states, which docs/architecture.md draws.
import { CallsInFlight } from "../gate/calls-in-flight.js";
import { RunError } from "../journal/claim.js";
import { RunRecord, newRunId, runKeyOf } from "../journal/run-record.js";
import type { EngineRequest } from "../model/request.js";
import { canResume } from "../model/settings.js";
import { isDurable, isTracking } from "../model/store.js";
import { continueQuestion, withdrawQuestion } from "./approvals.js";
import { runAttempts } from "./attempts.js";
import { followBackgroundRun } from "./background.js";
import { cancelRun, closeRun, emitEnd, fetchResult, finishRun } from "./ending.js";
import { LostReplyWatch } from "./lost-replies.js";
import { claimRun, isEdited, prepareResume } from "./opening.js";
import { summarize } from "./plan.js";
import { workOutPlan } from "./planning.js";
import { placeOf, type RunServices } from "./services.js";
import type { RunEnd, RunTask } from "./task.js";

/** Starts or continues a run, and holds it until it ends or is parked. No call is in flight afterwards. */
export async function performRun<Result>(
  services: RunServices,
  request: EngineRequest,
  task: RunTask<Result>,
): Promise<RunEnd<Result>> {
  const { approvals } = services.settings;
  const { metaTool } = task;
  const [answeredId, nonce] = (approvals && request.reply?.state.split(".")) ?? [];
  const id = answeredId ?? task.resume;
  if (task.dryRun) return performDryRun(services, request, task);
  if (!canResume(services.settings)) return performUnrecorded(services, request, task);
  if (id === undefined) {
    const record = RunRecord.start(placeOf(services, request), newRunId(), metaTool, { script: "", ...task.input });
    return holdRun(services, request, task, record, { how: "started" });
  }
  let record: RunRecord;
  try {
    const running = answeredId === undefined ? await followBackgroundRun(services, request, id, task) : undefined;
    if (running) return running;
    record = await claimRun(services, request, id, metaTool);
  } catch (error) {
    if (!(error instanceof RunError)) throw error;
    return { kind: "refused", error };
  }
  if (answeredId !== undefined) return holdRun(services, request, task, record, { how: "answered", nonce });
  const edited = isEdited(record, task);
  if (task.cancel) await cancelRun(services, request, record);
  if (task.cancel || (record.result !== "" && !edited)) return fetchResult(request, record);
  return holdRun(services, request, task, record, { how: edited ? "edited" : "resumed" });
}

/** With neither `runs` nor `approvals`, nothing could continue a run. It has one attempt, and no journal. */
async function performUnrecorded<Result>(
  services: RunServices,
  request: EngineRequest,
  task: RunTask<Result>,
): Promise<RunEnd<Result>> {
  const id = newRunId();
  const input = { script: "", ...task.input };
  const { key } = (request.run = { id, key: runKeyOf(request.caller.runOwner, id) });
  const calls = new CallsInFlight(services, request, undefined);
  request.emit({ type: "run:start", metaTool: task.metaTool, how: "started", input });
  let outcome;
  try {
    const end = await task.attempt(input, { key, calls, replay: undefined });
    if (end.kind !== "ended") throw new Error("A call waited in a run that has no record");
    outcome = end.outcome;
    return { kind: "ended", result: end.result };
  } finally {
    calls.abort();
    emitEnd(request, outcome);
  }
}

/** It is never stored, so nothing can go on from it. */
async function performDryRun<Result>(
  services: RunServices,
  request: EngineRequest,
  task: RunTask<Result>,
): Promise<RunEnd<Result>> {
  const { metaTool } = task;
  const record = RunRecord.start(placeOf(services, request), newRunId(), metaTool, { script: "", ...task.input });
  request.run = { id: record.id, key: record.key };
  request.emit({ type: "run:start", metaTool: "dry_run", how: "started", input: record.head.request });
  let outcome;
  try {
    const { plan, end } = await workOutPlan(services, { record, request }, task);
    const failed = plan.partial && (plan.calls.length === 0 || request.signal.aborted);
    outcome = failed ? end.outcome : { value: { dryRun: summarize(plan.calls) } };
    return failed ? { kind: "ended", result: end.result } : { kind: "planned", plan, result: end.result };
  } finally {
    emitEnd(request, outcome);
  }
}

async function holdRun<Result>(
  services: RunServices,
  request: EngineRequest,
  task: RunTask<Result>,
  record: RunRecord,
  { how, nonce }: { how: "started" | "resumed" | "edited" | "answered"; nonce?: string },
): Promise<RunEnd<Result>> {
  const { store, settings, logger, openRuns } = services;
  const { head, journal } = record;
  const tracks = settings.runs.enabled && isTracking(store);
  const watch = tracks
    ? new LostReplyWatch({ store, logger, openRuns }, request, record, how !== "started")
    : undefined;
  const calls = new CallsInFlight(services, request, {
    journal,
    async beforeWrite(entry) {
      await watch?.check([entry]);
      if (record.stored || (tracks && isDurable(store))) await record.save();
    },
    afterWrite: () => record.saveSoon(),
  });
  const { run, remove } = openRuns.add({ record, request, calls });
  [head.cutOff, head.paused] = [undefined, undefined];
  const abortCalls = (): void => {
    head.cutOff = true;
    calls.abort();
    openRuns.noteUnsettled(run);
  };
  request.signal.addEventListener("abort", abortCalls);
  request.run = { id: record.id, key: record.key };

  let end: RunEnd<Result> | undefined;
  try {
    const script = how === "edited" ? task.input.script : undefined;
    request.emit({
      type: "run:start",
      metaTool: task.metaTool,
      how,
      input: { ...head.request, ...(script && { script }) },
    });
    const goOn = async (): ReturnType<typeof runAttempts<Result>> => {
      const wasParked = head.background === "parked";
      if (how === "edited") await withdrawQuestion(services, run);
      if (how === "edited" || how === "resumed") prepareResume(request, record, task);
      [head.background, record.result] = [undefined, ""];
      task.onOpen?.(run, wasParked);
      const next = how === "started" ? "answered" : await continueQuestion(services, run, nonce);
      return next === "answered" ? runAttempts(services, run, task, watch) : next;
    };
    const last = await goOn().catch((error: unknown) => {
      if (!(error instanceof RunError)) throw error;
      return { kind: "refused", error } as const;
    });
    run.ending = true;
    if (last.kind === "ended" && !last.stopped) {
      await calls.awaitRecording();
      if ("code" in last.outcome) await calls.awaitWrites(request.signal);
    }
    calls.abort();
    return (end = await finishRun(run, last, {
      task,
      tracks,
      resumed: how === "resumed" || how === "edited",
      lost: watch?.found,
    }));
  } finally {
    run.ending = true;
    request.signal.removeEventListener("abort", abortCalls);
    calls.abort();
    if (!end) emitEnd(request, undefined);
    await closeRun(services, run, { end, continued: how !== "started", lost: watch?.found }, remove);
  }
}
