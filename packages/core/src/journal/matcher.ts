// Matches one attempt's calls to the journal. It guarantees that a write which was done, or may have been done, is
// never handed out for sending again. It assumes that the gate marks a write unknown before it sends it.
//
// Each call that it matches moves the attempt along the run's finished writes, and that place decides two more things:
// whether a recorded read is still good, and which of those writes the script must reach before a new one is sent.
import { mayHaveWritten, type Journal, type JournalEntry } from "./journal.js";
import { Lookalikes, drawsRandom } from "./lookalikes.js";

/** A run's resumes, counted from 1. Its first try is 0. */
export interface Epochs {
  readonly epoch?: number;
  /** The resume that last changed the script. */
  readonly editedIn?: number;
  /** The first entry that the latest resume added. */
  readonly firstNewSeq?: number;
}

/** What a request's earlier attempts have learnt of its script. Each holds the `seq` of finished writes. */
export interface Findings {
  /** Those of an earlier script that a new write might repeat, or take its random values from. */
  readonly suspects: Map<number, "lookalike" | "random">;
  /** Those that the script has been seen to end without. */
  readonly abandoned: Set<number>;
}

interface Occurrences {
  /** Those that this attempt has not reached, last first. */
  readonly ahead: JournalEntry[];
  /** The `nth` of each. */
  readonly numbers: Set<number>;
  lowestFree: number;
  latest?: JournalEntry;
  barred?: boolean;
}

export class Matcher {
  /** The finished writes that this attempt has not reached. */
  readonly unmatched = new Set<JournalEntry>();
  /** Those of them that this very script made, or matched before, and the suspects. It must reach them. */
  readonly due = new Set<JournalEntry>();
  /** Calls from before the latest resume that the journal has answered. */
  replayed = 0;
  /** Replayed reads that were recorded before a write which this attempt has passed, or before a slow answer. */
  staleReads = 0;
  /** Those of the first kind that no write has followed. Nothing that has been sent depends on these. */
  readonly trailingStaleReads: JournalEntry[] = [];
  /** The unmatched writes that the script may still reach, last first. */
  readonly #awaited = new Set<JournalEntry>();
  /** The `seq` of the other reads from before the latest resume that it has answered. */
  readonly #replayedReads: number[] = [];
  readonly #random: boolean;
  #lookalikes: Lookalikes | undefined;
  readonly #byKey = new Map<string, Occurrences>();
  #latestWriteSeq = -1;

  constructor(
    private readonly journal: Journal,
    private readonly head: Epochs & {
      readonly startedAt: number;
      readonly request: { readonly script: string };
      readonly agedThrough?: number;
    },
    private readonly findings: Findings,
  ) {
    this.#random = drawsRandom(head.request.script);
    for (const entry of journal.entries.toReversed()) {
      if (entry.state === "dropped") continue;
      const occurrences = this.#occurrencesOf(entry.key);
      occurrences.ahead.push(entry);
      occurrences.numbers.add(entry.nth ?? 0);
      occurrences.barred ||= entry.state === "unknown" && (entry.inherited || !entry.failure);
      if (!mayHaveWritten(entry)) continue;
      this.unmatched.add(entry);
      if (!findings.abandoned.has(entry.seq)) this.#awaited.add(entry);
      if ((entry.epoch ?? 0) >= (head.editedIn ?? 0) || findings.suspects.has(entry.seq)) this.due.add(entry);
    }
  }

  /** The call's next recorded occurrence, or a new entry. */
  entryFor(call: Pick<JournalEntry, "key" | "tool" | "write">): JournalEntry {
    const { journal } = this;
    const { epoch } = this.head;
    const occurrences = this.#occurrencesOf(call.key);
    let entry = occurrences.ahead.pop();
    while (entry && this.#isStale(entry) && !this.#mayFeedWrite(entry)) {
      journal.drop(entry);
      entry = occurrences.ahead.pop();
    }
    if (entry) this.#reach(entry);
    else
      entry = journal.add({
        ...call,
        at: Date.now(),
        epoch,
        nth: (call.write && nextNumber(occurrences)) || undefined,
        random: (call.write && this.#random) || undefined,
      });
    if (entry.write) this.trailingStaleReads.length = 0;
    if (entry.write && !mayHaveWritten(entry) && this.head.editedIn && this.unmatched.size > 0) this.#suspect(entry);
    return (occurrences.latest = entry);
  }

  /** Whether an earlier attempt may have made this very write. A script's own retry loop must not repeat it either. */
  bars({ key }: JournalEntry): boolean {
    return this.#byKey.get(key)?.barred === true;
  }

  /** How many replayed reads, beside the stale ones, are older than a write that this attempt has not reached. */
  get readsBeforeUnmatched(): number {
    const [latest] = this.unmatched;
    return latest ? this.#replayedReads.filter((seq) => seq < latest.seq).length : 0;
  }

  /** From now on, what was read before the latest resume may have changed. */
  noteNewWrite(): void {
    this.#latestWriteSeq = Infinity;
  }

  /** Whether a read is kept for the finished writes still to come. After a new write, only those made after it count. */
  #mayFeedWrite({ seq }: JournalEntry): boolean {
    const [latest] = this.#awaited;
    const outdated = this.#latestWriteSeq >= (this.head.firstNewSeq ?? 0);
    return this.due.size > 0 || (latest !== undefined && (latest.seq > seq || !outdated));
  }

  /** An edited script need not reach the earlier one's writes, but for those that this new one could be mixed up with. */
  #suspect(write: JournalEntry): void {
    const add = (entry: JournalEntry, why: "lookalike" | "random"): void => {
      if (!this.unmatched.has(entry)) return;
      this.due.add(entry);
      if (why === "lookalike" || !this.findings.suspects.has(entry.seq)) this.findings.suspects.set(entry.seq, why);
    };
    if (!this.#lookalikes) {
      this.#lookalikes = new Lookalikes(this.unmatched, this.head.request.script, this.head.startedAt);
      if (this.#random)
        for (const entry of this.unmatched) if (entry.random && !this.due.has(entry)) add(entry, "random");
    }
    for (const entry of this.#lookalikes.of(write)) add(entry, "lookalike");
  }

  #reach(entry: JournalEntry): void {
    const { epoch, firstNewSeq = 0, agedThrough = -1 } = this.head;
    if (entry.seq < firstNewSeq && (entry.result || entry.failure)) this.replayed++;
    if (this.#isStale(entry)) {
      this.staleReads++;
      this.trailingStaleReads.push(entry);
    } else if (!entry.write && entry.result) {
      if (entry.seq <= agedThrough) this.staleReads++;
      else if (entry.seq < firstNewSeq) this.#replayedReads.push(entry.seq);
    }
    if (this.unmatched.delete(entry)) this.#latestWriteSeq = Math.max(this.#latestWriteSeq, entry.seq);
    this.due.delete(entry);
    this.#awaited.delete(entry);
    if (entry.epoch !== epoch) this.journal.update(entry, { epoch });
  }

  /** A read that an earlier attempt of this resume has used must stay as it was, or the script would take another path. */
  #isStale({ write, result, seq, epoch }: JournalEntry): boolean {
    return !write && result !== undefined && epoch !== this.head.epoch && seq < this.#latestWriteSeq;
  }

  #occurrencesOf(key: string): Occurrences {
    let occurrences = this.#byKey.get(key);
    if (!occurrences) this.#byKey.set(key, (occurrences = { ahead: [], numbers: new Set(), lowestFree: 0 }));
    return occurrences;
  }
}

/** A write that is sent again after a resume gets its old number, and so does a script's retry of one in doubt. */
function nextNumber(occurrences: Occurrences): number {
  const { latest, numbers } = occurrences;
  if (latest?.state === "unknown" && latest.failure) return latest.nth ?? 0;
  while (numbers.has(occurrences.lowestFree)) occurrences.lowestFree++;
  numbers.add(occurrences.lowestFree);
  return occurrences.lowestFree;
}
