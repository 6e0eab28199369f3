// Runs that outlast their request. The request is answered with the run's id, and the script goes on in this process.
// Its result waits in the store, so whichever process is asked can give it.
import { messageOf } from "../data/text.js";
import { within } from "../data/wait.js";
import { RunError, askStore } from "../journal/claim.js";
import { readRun, runKeyOf, type StoredRun } from "../journal/run-record.js";
import type { EngineRequest } from "../model/request.js";
import { isTracking } from "../model/store.js";
import type { OpenRun } from "./open-runs.js";
import { progressOf } from "./receipt.js";
import type { RunServices } from "./services.js";
import type { RunTask, Running } from "./task.js";

const FOLLOW_MS = 100;
const CANCEL_POLL_MS = 500;
const CANCEL_WAIT_MS = 10_000;
/** A run that has come back for an approval needs the time to replay as far as its question. */
const MIN_WAIT_TO_ASK_MS = 5000;

/**
 * Gives what `work` gives, or `Running` if that takes longer than `waitMsFor` says of its run, counted from `since`.
 * `work` must pass `onOpen` on to the run.
 */
export async function answerInTime<Reply>(
  services: RunServices,
  request: EngineRequest,
  { since, waitMsFor }: { since: number; waitMsFor(run: StoredRun): number | undefined },
  work: (onOpen: RunTask<unknown>["onOpen"]) => Promise<Reply>,
): Promise<Reply | Running> {
  const { signal: client, disconnected } = request;
  const controller = new AbortController();
  const cancel = (): void => controller.abort();
  request.signal = controller.signal;
  client.addEventListener("abort", cancel);
  if (client.aborted) cancel();
  let timer: ReturnType<typeof setTimeout> | undefined;
  let timeUp: (run: OpenRun) => void;
  const late = new Promise<OpenRun>((resolve) => (timeUp = resolve));
  let onDisconnect = (): void => undefined;
  const working = work((run, wasParked) => {
    // The script goes on, as it must. Its result then waits for the model's next request.
    onDisconnect = () => timeUp(run);
    disconnected?.addEventListener("abort", onDisconnect);
    const waitMs = waitMsFor(run.record);
    if (waitMs === undefined) return;
    timer = setTimeout(
      () => timeUp(run),
      Math.max(since + waitMs - performance.now(), wasParked ? MIN_WAIT_TO_ASK_MS : 0),
    );
  });
  try {
    const run = await Promise.race([working.then(() => undefined), late]);
    run?.stopWaiting?.();
    if (!run || run.stopWaiting || run.ending || client.aborted || !(await detach(services, run, cancel)))
      return await working;
    if (client.aborted || disconnected?.aborted) return await working;
    working.catch((error: unknown) =>
      services.logger.error("A run in the background failed", { error: messageOf(error) }),
    );
    return { kind: "running", runId: run.record.id, progress: progressOf(run.record) };
  } finally {
    clearTimeout(timer);
    client.removeEventListener("abort", cancel);
    disconnected?.removeEventListener("abort", onDisconnect);
    if (!request.detached) request.signal = client;
  }
}

/** False when the run cannot be stored. Its id would then name nothing, so its request waits on. */
async function detach({ store, logger }: RunServices, run: OpenRun, cancel: () => void): Promise<boolean> {
  const { record, request, calls } = run;
  [record.head.background, request.detached] = ["running", true];
  try {
    await record.save();
  } catch (error) {
    if (!(error instanceof RunError)) throw error;
    [record.head.background, request.detached] = [undefined, false];
    return false;
  }
  run.stop = (why) => {
    run.stoppedBy ??= why;
    calls.sendNoMore();
    void calls.awaitWrites().then(cancel);
  };
  if (!isTracking(store)) return true;
  const look = async (): Promise<void> => {
    const { cancelRequested } = await askStore({ logger }, () => store.holdOf(record.key));
    if (cancelRequested) run.stop?.("cancelled");
  };
  // A store that is down has been logged, and is asked again.
  const poll = setInterval(() => void look().catch(() => undefined), CANCEL_POLL_MS);
  void run.closed.then(() => clearInterval(poll));
  return true;
}

/** Waits for the run, or cancels it, if it is in the background. Gives nothing once it is not. */
export async function followBackgroundRun(
  services: RunServices,
  request: EngineRequest,
  runId: string,
  { input, cancel, waitMs = 0, metaTool }: RunTask<unknown>,
): Promise<Running | undefined> {
  const { store, openRuns } = services;
  const { signal, caller } = request;
  const key = runKeyOf(caller.runOwner, runId);
  const local = openRuns.get(key);
  const tracking = isTracking(store) ? store : undefined;
  const isHeld = async (): Promise<boolean> =>
    tracking !== undefined && (await askStore(services, () => tracking.holdOf(key))).renewal !== undefined;
  const read = async (): Promise<StoredRun | undefined> =>
    local?.record ?? (tracking && readRun(await askStore(services, () => tracking.read(key))));

  const run = local || (await isHeld()) ? await read() : undefined;
  if (run?.head.background !== "running" || run.head.face !== metaTool) return undefined;
  if (!cancel && input.script !== undefined && input.script !== run.head.request.script) {
    if (local?.ending) return undefined;
    const advice = "Send `resume` alone to wait for it, or with `cancel: true` to stop it first.";
    throw new RunError("RUN_BUSY", `The run is still going, so its script cannot be changed. ${advice}`);
  }
  const ms = cancel ? CANCEL_WAIT_MS : waitMs;
  if (local) {
    if (cancel) local.stop?.("cancelled");
    await within(ms, local.closed, signal);
    if (openRuns.get(key) !== local) return undefined;
  } else {
    if (cancel && tracking) await askStore(services, () => tracking.requestCancel(key));
    for (const until = performance.now() + ms; performance.now() < until && !signal.aborted;) {
      await within(FOLLOW_MS, undefined, signal);
      if (!(await isHeld())) return undefined;
    }
  }
  return { kind: "running", runId, progress: progressOf((await read()) ?? run) };
}
