// How a request comes to hold a run: by starting one, by resuming one, or by bringing the answer to its question.
import { within } from "../data/wait.js";
import { RunError } from "../journal/claim.js";
import { RunRecord, runKeyOf } from "../journal/run-record.js";
import type { EngineRequest } from "../model/request.js";
import { isTracking } from "../model/store.js";
import { isAtWork } from "./other-holders.js";
import { placeOf, type RunServices } from "./services.js";
import type { RunTask } from "./task.js";

/** Waits for a holder that is letting go or has died, or whose client has given it up. Throws a {@link RunError}. */
export async function claimRun(
  services: RunServices,
  request: EngineRequest,
  id: string,
  metaTool: string,
): Promise<RunRecord> {
  const { store, logger, openRuns } = services;
  const place = placeOf(services, request);
  const key = runKeyOf(place.owner, id);
  for (let tries = 0; tries < 10; tries++) {
    const local = openRuns.get(key);
    if (local && !local.ending && !local.request.signal.aborted && !local.toldOf) break;
    if (local) await within(Infinity, local.closed, request.signal);
    if (request.signal.aborted) break;
    const record = await RunRecord.open(place, id, metaTool);
    if (record) return record;
    if (!isTracking(store) || (!openRuns.get(key) && (await isAtWork({ store, logger }, key, request.signal)))) break;
  }
  throw new RunError("RUN_BUSY", "Another request is continuing this run. Try again when it has ended.");
}

export function isEdited({ head }: RunRecord, { input }: RunTask<unknown>): boolean {
  return input.script !== undefined && input.script !== head.request.script;
}

/** Readies the run for the script to be run again, as the model now gives it. */
export function prepareResume(request: EngineRequest, record: RunRecord, task: RunTask<unknown>): void {
  const { head, journal } = record;
  const edited = isEdited(record, task);
  const given = Object.entries(task.input).filter(([, value]) => value !== undefined);
  Object.assign(head, { request: { ...head.request, ...Object.fromEntries(given) }, rounds: 0 });
  // One that waits for a person has not failed. It goes on as it would have if the answer had come at once.
  if (edited || (head.background !== "parked" && head.question?.id === undefined)) {
    const epoch = (head.epoch ?? 0) + 1;
    Object.assign(head, { spentMs: 0, epoch, firstNewSeq: journal.nextSeq });
    // The person allowed a tool for the script that was running then.
    if (edited) Object.assign(head, { allowedTools: [], editedIn: epoch });
    journal.resume(!edited);
  }
  request.emit({ type: "run:resumed", edited });
}
