/** One request's hold on a run. */
export interface RunLease {
  /** Unique to the request. */
  readonly holder: string;
  /** How long a claim outlives its last `claim` or `write`, should the holder die. */
  readonly leaseMs: number;
  /** How long the run is kept once nobody holds it. A run that is held must not expire. */
  readonly ttlMs: number;
}

/** Where runs are kept. A run is a set of text fields. Each method is atomic, and rejects while the store is down. */
export interface RunStore {
  /** Takes the run and gives its fields, or none for a new key. `"busy"` while another holder has it. */
  claim(key: string, lease: RunLease): Promise<Record<string, string> | "busy">;
  /** Sets these fields and renews the claim. False, with nothing set, if the claim is no longer this holder's. */
  write(key: string, lease: RunLease, fields: Record<string, string>): Promise<boolean>;
  /** Gives up the claim, if it is still this holder's. */
  release(key: string, lease: RunLease): Promise<void>;
}

/** What one owner's runs that nobody holds may take in a store of ours. */
export const RUN_SHARE = { maxRuns: 5000, maxChars: 64 * 1024 * 1024 } as const;

/** How a holder leaves a run. */
export interface RunRelease {
  /** A digest of whose run it is. */
  readonly owner: string;
  /** The length of its fields' names and texts. */
  readonly chars: number;
  /** `delete` removes the run. `unmark` keeps it, less its marks. `keep` keeps both. */
  readonly outcome: "delete" | "unmark" | "keep";
}

export interface RunHold {
  /** Changes whenever the claim is renewed. Undefined when nobody holds the run, or the claim has lapsed. */
  readonly renewal: string | undefined;
  /** Whether `requestCancel` has been called since the run was last claimed. */
  readonly cancelRequested: boolean;
}

/**
 * A store of our own. Beside a run's fields it keeps its marks: digests of its script and of its writes, by which a
 * later script finds a run whose reply never left. Marks last as long as their run.
 */
export interface TrackingRunStore extends RunStore {
  /** `durable` when runs outlive the process. Each write is then recorded before it is sent, first tries too. */
  readonly tracking: "durable" | "memory";
  /** @internal Also adds these marks to the run, in the same step. */
  write(key: string, lease: RunLease, fields: Record<string, string>, marks?: readonly string[]): Promise<boolean>;
  /**
   * Does nothing unless the claim is still this holder's. If the owner is then over {@link RUN_SHARE}, its other runs
   * that nobody holds make way: those without marks first, and the oldest first.
   *
   * @internal
   */
  release(key: string, lease: RunLease, how?: RunRelease): Promise<void>;
  /** @internal The keys of the runs, held or not, that have any of these marks. Each once. */
  findMarked(marks: readonly string[]): Promise<string[]>;
  /** @internal Takes away all of a run's marks. It needs no claim. */
  unmark(key: string): Promise<void>;
  /** @internal A run's fields, without claiming it. None for an unknown key. */
  read(key: string): Promise<Record<string, string>>;
  /** @internal */
  holdOf(key: string): Promise<RunHold>;
  /** @internal Leaves word for the run's holder. It does nothing to a run that nobody holds. */
  requestCancel(key: string): Promise<void>;
}

/** Whether it is one of our own stores, and so has more than the three methods. */
export function isTracking(store: RunStore): store is TrackingRunStore {
  return "tracking" in store && "findMarked" in store;
}

/** Whether it is one of our own stores whose runs outlive the process. */
export function isDurable(store: RunStore): boolean {
  return isTracking(store) && store.tracking === "durable";
}
