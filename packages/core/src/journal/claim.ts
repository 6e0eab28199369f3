// One request's claim on a run in a store. Only the holder of the claim can record a write, and a stored run's write
// is recorded before it is sent, so two holders never both send it.
import { messageOf, randomHex } from "../data/text.js";
import { within } from "../data/wait.js";
import { StopError } from "../model/errors.js";
import type { Logger } from "../model/logger.js";
import { isTracking, type RunLease, type RunRelease, type RunStore } from "../model/store.js";

/** Requests wait on our own stores to learn whether a holder is alive, so there it shows that more often. */
const TIMING = { tracking: { leaseMs: 4000, renewMs: 1000 }, other: { leaseMs: 15_000, renewMs: 5000 } };

const BUSY_WAIT_MS = 20;
const BUSY_TRIES = 250;

export interface StorePlace {
  readonly store: RunStore;
  readonly ttlMs: number;
  readonly logger: Pick<Logger, "error">;
}

export interface RunPlace extends StorePlace {
  /** Whose runs these are. Undefined for an anonymous caller, who holds a run by its id alone. */
  readonly owner: string | undefined;
}

/** The run cannot be claimed, read, stored or continued. */
export class RunError extends StopError {}

/** Makes a store's failure a {@link RunError}, and tells the operator its cause. */
export async function askStore<Value>(
  { logger }: Pick<StorePlace, "logger">,
  ask: () => Promise<Value>,
): Promise<Value> {
  try {
    return await ask();
  } catch (error) {
    logger.error("The run store failed", { error: messageOf(error) });
    const message =
      "The run store cannot be reached. A write that is not recorded could be repeated, so none is made until it is back.";
    throw Object.assign(new RunError("RUN_STORE_UNAVAILABLE", message), { cause: error });
  }
}

export class Claim {
  held = false;
  readonly #lease: RunLease;
  readonly #renewMs: number;
  #heartbeat: ReturnType<typeof setInterval> | undefined;

  /** `renew` is called from time to time while the claim is held, and should write. */
  constructor(
    private readonly place: StorePlace,
    private readonly key: string,
    private readonly renew: () => void,
  ) {
    const { leaseMs, renewMs } = isTracking(place.store) ? TIMING.tracking : TIMING.other;
    this.#lease = { holder: randomHex(16), leaseMs, ttlMs: place.ttlMs };
    this.#renewMs = renewMs;
  }

  /** Gives the run's fields, or undefined while another request holds it. */
  async take(): Promise<Record<string, string> | undefined> {
    const fields = await askStore(this.place, () => this.place.store.claim(this.key, this.#lease));
    if (fields === "busy") return undefined;
    this.held = true;
    this.#heartbeat = setInterval(this.renew, this.#renewMs);
    return fields;
  }

  async write(fields: Record<string, string>, marks: readonly string[]): Promise<void> {
    const { key, place } = this;
    const { store } = place;
    const write = (): Promise<boolean> =>
      isTracking(store) ? store.write(key, this.#lease, fields, marks) : store.write(key, this.#lease, fields);
    if (await askStore(place, write)) return;
    throw new RunError(
      "RUN_BUSY",
      "This request lost its claim on the run, so it makes no further write. Resume the run.",
    );
  }

  stopRenewing(): void {
    clearInterval(this.#heartbeat);
  }

  /** Never rejects: a claim that cannot be released lapses by itself. */
  async release(how: RunRelease | undefined): Promise<void> {
    const { key, place } = this;
    const { store } = place;
    this.stopRenewing();
    const release = (): Promise<void> =>
      isTracking(store) ? store.release(key, this.#lease, how) : store.release(key, this.#lease);
    await askStore(place, release).catch(() => undefined);
  }
}

interface RecordChange {
  readonly fields?: Record<string, string>;
  readonly marks?: readonly string[];
  readonly release?: RunRelease;
}

/** Changes a small record that is no run in one step, and gives the fields that it had. Throws a {@link RunError}. */
export async function withRecord(
  place: StorePlace,
  key: string,
  changeOf: (fields: Record<string, string>) => RecordChange,
): Promise<Record<string, string>> {
  const claim = new Claim(place, key, () => undefined);
  let fields = await claim.take();
  for (let tries = 0; !fields; fields = await claim.take()) {
    if (++tries > BUSY_TRIES) throw new RunError("RUN_BUSY", "Another request is changing this record.");
    await within(BUSY_WAIT_MS);
  }
  let change: RecordChange | undefined;
  try {
    change = changeOf(fields);
    if (change.fields) await claim.write(change.fields, change.marks ?? []);
    return fields;
  } catch (error) {
    change = change?.release && { release: { ...change.release, outcome: "keep" } };
    throw error;
  } finally {
    await claim.release(change?.release);
  }
}
