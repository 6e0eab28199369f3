import { within } from "../data/wait.js";
import type { CallsInFlight } from "../gate/calls-in-flight.js";
import type { RunRecord } from "../journal/run-record.js";
import type { EngineRequest } from "../model/request.js";

/** How long a run that is stopped has to finish its writes and store itself. */
const WIND_UP_MS = 5000;

/** A run that a request of this process holds. */
export interface OpenRun {
  readonly record: RunRecord;
  readonly request: EngineRequest;
  readonly calls: CallsInFlight;
  /** By `performance.now()`. */
  readonly openedAt: number;
  /** Resolves when its claim has been given up. */
  readonly closed: Promise<void>;
  /** Set when its last attempt is over. */
  ending: boolean;
  /** Set while it runs in the background. It lets the writes in flight finish, and then cancels the script. */
  stop?: (why: "cancelled" | "shutdown") => void;
  /** Set while it waits for a person. Its request is then answered `paused` at once. */
  stopWaiting?: () => void;
  /** Set once another request has been given its id, and so may come to resume it. */
  toldOf?: boolean;
  stoppedBy?: "cancelled" | "shutdown";
}

export class OpenRuns {
  readonly #byKey = new Map<string, OpenRun>();
  readonly #unsettled = new Set<OpenRun>();

  get(key: string): OpenRun | undefined {
    return this.#byKey.get(key);
  }

  /** The owner's runs whose requests began before `time`, and are still to be answered. */
  waitingSince(owner: string, time: number): OpenRun[] {
    const runs: OpenRun[] = [];
    for (const run of this.#byKey.values()) {
      if (run.openedAt > time) break;
      if (run.request.caller.runOwner === owner && !run.ending && !run.request.detached) runs.push(run);
    }
    return runs;
  }

  /** Call the function that it gives when the run's claim has been given up. */
  add(parts: Pick<OpenRun, "record" | "request" | "calls">): { run: OpenRun; remove(): void } {
    const { key } = parts.record;
    let resolve = (): void => undefined;
    const run = {
      ...parts,
      openedAt: performance.now(),
      ending: false,
      closed: new Promise<void>((done) => (resolve = done)),
    };
    // The map stays in the order of opening.
    this.#byKey.delete(key);
    this.#byKey.set(key, run);
    const remove = (): void => {
      if (this.#byKey.get(key) === run) this.#byKey.delete(key);
      this.#unsettled.delete(run);
      resolve();
    };
    return { run, remove };
  }

  /** For a run that is about to change the store's marks: one that has been cancelled, or has told of a lost one. */
  noteUnsettled(run: OpenRun): void {
    if (this.#byKey.get(run.record.key) === run) this.#unsettled.add(run);
  }

  async awaitSettled(owner: string | undefined, except: RunRecord): Promise<void> {
    const others = [...this.#unsettled].filter(
      ({ request, record }) => request.caller.runOwner === owner && record !== except,
    );
    if (others.length > 0) await within(WIND_UP_MS, Promise.all(others.map(({ closed }) => closed)));
  }

  /** Stops the runs in the background, and waits for those that are ending to be stored. */
  async close(): Promise<void> {
    const runs = [...this.#byKey.values()].filter(
      ({ stop, ending, request }) => stop || ending || request.signal.aborted,
    );
    for (const { stop } of runs) stop?.("shutdown");
    await within(WIND_UP_MS, Promise.all(runs.map(({ closed }) => closed)));
  }
}
