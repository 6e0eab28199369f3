import { MAX_DELAY_MS } from "../data/wait.js";
import { RUN_SHARE, type RunHold, type RunLease, type RunRelease, type TrackingRunStore } from "../model/store.js";

const MAX_RUNS = 10_000;
const MAX_CHARS = 128 * 1024 * 1024;

interface Run {
  readonly key: string;
  readonly fields: Map<string, string>;
  readonly marks: Set<string>;
  holder: string | undefined;
  renewal: number;
  cancelRequested: boolean;
  /** Set while nobody holds the run. */
  kept: Kept | undefined;
}

interface Kept {
  readonly share: Share;
  readonly chars: number;
  readonly expiresAt: number;
  timer?: ReturnType<typeof setTimeout>;
}

/** One owner's runs that nobody holds. */
interface Share {
  /** Undefined for the runs that were released without one. */
  readonly owner: string | undefined;
  /** Oldest first. */
  readonly runs: Set<Run>;
  chars: number;
}

/**
 * Keeps runs in this process. When it is full, the owner who has the most makes way. A holder cannot die without it, so
 * claims do not lapse.
 */
export class MemoryRunStore implements TrackingRunStore {
  readonly tracking = "memory";
  readonly #runs = new Map<string, Run>();
  readonly #byMark = new Map<string, Set<Run>>();
  /** The owner who released a run longest ago comes first. */
  readonly #shares = new Map<string | undefined, Share>();
  #keptRuns = 0;
  #keptChars = 0;
  #renewals = 0;

  async claim(key: string, { holder }: RunLease): Promise<Record<string, string> | "busy"> {
    const run = this.#find(key) ?? this.#create(key);
    if (run.holder !== undefined && run.holder !== holder) return "busy";
    this.#leaveShare(run);
    run.holder = holder;
    run.renewal = ++this.#renewals;
    run.cancelRequested = false;
    return Object.fromEntries(run.fields);
  }

  async write(
    key: string,
    { holder }: RunLease,
    fields: Record<string, string>,
    marks: readonly string[] = [],
  ): Promise<boolean> {
    const run = this.#runs.get(key);
    if (run?.holder !== holder) return false;
    run.renewal = ++this.#renewals;
    for (const [name, text] of Object.entries(fields)) run.fields.set(name, text);
    for (const mark of marks) {
      run.marks.add(mark);
      this.#byMark.set(mark, (this.#byMark.get(mark) ?? new Set<Run>()).add(run));
    }
    return true;
  }

  async release(key: string, { holder, ttlMs }: RunLease, how?: RunRelease): Promise<void> {
    const run = this.#runs.get(key);
    if (run?.holder !== holder) return;
    run.holder = undefined;
    if (how?.outcome === "delete" || run.fields.size === 0) return this.#delete(run);
    const chars = how?.chars ?? charsOf(run);
    if (chars > MAX_CHARS) return this.#delete(run);
    if (how?.outcome === "unmark") this.#dropMarks(run);

    const share = this.#joinShare(run, how?.owner, chars, ttlMs);
    while (how && share.runs.size > 1 && (share.runs.size > RUN_SHARE.maxRuns || share.chars > RUN_SHARE.maxChars))
      this.#delete(firstToGo(share, run));
    while (this.#keptChars > MAX_CHARS)
      this.#delete(
        firstToGo(
          this.#largest((each) => each.chars),
          run,
        ),
      );
    while (this.#keptRuns > MAX_RUNS)
      this.#delete(
        firstToGo(
          this.#largest((each) => each.runs.size),
          run,
        ),
      );
  }

  async findMarked(marks: readonly string[]): Promise<string[]> {
    const runs = new Set(marks.flatMap((mark) => [...(this.#byMark.get(mark) ?? [])]));
    return [...runs].map((run) => run.key).filter((key) => this.#find(key));
  }

  async unmark(key: string): Promise<void> {
    const run = this.#find(key);
    if (run) this.#dropMarks(run);
  }

  async read(key: string): Promise<Record<string, string>> {
    return Object.fromEntries(this.#find(key)?.fields ?? []);
  }

  async holdOf(key: string): Promise<RunHold> {
    const run = this.#find(key);
    return {
      renewal: run?.holder === undefined ? undefined : String(run.renewal),
      cancelRequested: run?.cancelRequested ?? false,
    };
  }

  async requestCancel(key: string): Promise<void> {
    const run = this.#runs.get(key);
    if (run?.holder !== undefined) run.cancelRequested = true;
  }

  /** Looks at the clock too, since a timer can be late. */
  #find(key: string): Run | undefined {
    const run = this.#runs.get(key);
    if (!run?.kept || run.kept.expiresAt > Date.now()) return run;
    this.#delete(run);
    return undefined;
  }

  #create(key: string): Run {
    const run: Run = {
      key,
      fields: new Map(),
      marks: new Set(),
      holder: undefined,
      renewal: 0,
      cancelRequested: false,
      kept: undefined,
    };
    this.#runs.set(key, run);
    return run;
  }

  #delete(run: Run): void {
    this.#leaveShare(run);
    this.#dropMarks(run);
    this.#runs.delete(run.key);
  }

  #dropMarks(run: Run): void {
    for (const mark of run.marks) {
      const runs = this.#byMark.get(mark);
      runs?.delete(run);
      if (runs?.size === 0) this.#byMark.delete(mark);
    }
    run.marks.clear();
  }

  #joinShare(run: Run, owner: string | undefined, chars: number, ttlMs: number): Share {
    const share = this.#shares.get(owner) ?? { owner, runs: new Set(), chars: 0 };
    this.#shares.delete(owner);
    this.#shares.set(owner, share);
    share.runs.add(run);
    share.chars += chars;
    this.#keptRuns += 1;
    this.#keptChars += chars;
    run.kept = { share, chars, expiresAt: Date.now() + ttlMs };
    this.#deleteOnTime(run, run.kept);
    return share;
  }

  #leaveShare(run: Run): void {
    if (!run.kept) return;
    const { share, chars, timer } = run.kept;
    run.kept = undefined;
    clearTimeout(timer);
    share.runs.delete(run);
    share.chars -= chars;
    this.#keptRuns -= 1;
    this.#keptChars -= chars;
    if (share.runs.size === 0) this.#shares.delete(share.owner);
  }

  /** Otherwise an expired run, with its caller's data, stays until the store is full. */
  #deleteOnTime(run: Run, kept: Kept): void {
    const delayMs = Math.min(kept.expiresAt - Date.now(), MAX_DELAY_MS);
    kept.timer = setTimeout(() => this.#find(run.key) && this.#deleteOnTime(run, kept), delayMs);
    // A browser's timer is a number.
    kept.timer.unref?.();
  }

  #largest(sizeOf: (share: Share) => number): Share {
    return [...this.#shares.values()].reduce((most, each) => (sizeOf(each) > sizeOf(most) ? each : most));
  }
}

/** One that has expired, else the oldest without marks, else the oldest. The newest goes only if it is alone. */
function firstToGo({ runs }: Share, newest: Run): Run {
  const now = Date.now();
  const others = [...runs].filter((run) => run !== newest);
  const expired = others.find(({ kept }) => kept && kept.expiresAt <= now);
  return expired ?? others.find(({ marks }) => marks.size === 0) ?? others[0] ?? newest;
}

function charsOf({ fields }: Run): number {
  let chars = 0;
  for (const [name, text] of fields) chars += name.length + text.length;
  return chars;
}
