import type { Journal, JournalEntry } from "../journal/journal.js";
import type { Matcher } from "../journal/matcher.js";
import type { RunRecord, StoredRun } from "../journal/run-record.js";

const MAX_LIST_CHARS = 12_000;

interface Write {
  readonly tool: string;
  readonly input: unknown;
  readonly status: "done" | "failed" | "unknown";
  /** Why it failed. */
  readonly code?: string;
}

/** What a result says of a run that was kept for resuming. */
export interface Receipt extends ReplayReport {
  /** Missing when the run could not be stored, and `runError` says why. */
  readonly runId?: string;
  readonly runError?: string;
  readonly writes: readonly Write[];
  /** The true counts, when there are too many writes to list. Those that are done are left out first. */
  readonly writeCounts?: Record<Write["status"], number>;
  /** Calls that a person has allowed and the script did not come to. A resume makes them without asking. */
  readonly stillApproved?: number;
  /** With `RUN_INTERRUPTED`, the other fields are of the earlier run. This is the run that was stopped, if it had written. */
  readonly thisRun?: Receipt;
}

/** What a resumed result says of the journal's part in it. */
interface ReplayReport {
  /** Calls that were answered from the journal, and not sent again. */
  readonly replayed?: number;
  /** Reads from the journal that are older than a slow answer, or than a write which this script has passed or left out. */
  readonly staleReads?: number;
  /** Writes of the run that this script did not come to. Their effects stand. */
  readonly unmatchedWrites?: readonly Write[];
  /** Set when there are more than are listed. */
  readonly unmatchedCount?: number;
}

/** How far a run in the background has come. */
export interface RunProgress {
  /** Calls that have ended, and the writes among them. */
  readonly calls: number;
  readonly writes: number;
  /** Since the run first started. */
  readonly elapsedMs: number;
}

export function progressOf({ head, journal }: StoredRun): RunProgress {
  const ended = journal.entries.filter(({ state, failure }) => state === "done" || (failure && state !== "dropped"));
  return {
    calls: ended.length,
    writes: ended.filter(({ write }) => write).length,
    elapsedMs: Date.now() - head.startedAt,
  };
}

/** A script that failed has all its writes in its receipt, and may only have stopped short of these. */
export function replayReportOf(
  matcher: Matcher,
  { resumed, returned }: { resumed: boolean; returned: boolean },
): ReplayReport | undefined {
  if (!resumed) return matcher.staleReads > 0 ? { staleReads: matcher.staleReads } : undefined;
  const { replayed, unmatched } = matcher;
  const staleReads = matcher.staleReads + (returned ? matcher.readsBeforeUnmatched : 0);
  const entries = returned ? [...unmatched].sort((a, b) => a.seq - b.seq) : [];
  const { writes } = listWrites({ entries });
  return {
    replayed,
    ...(staleReads > 0 && { staleReads }),
    ...(writes.length > 0 && { unmatchedWrites: writes }),
    ...(writes.length < entries.length && { unmatchedCount: entries.length }),
  };
}

export function receiptOf(run: RunRecord): Receipt {
  const stillApproved = run.stored && run.journal.unusedApprovals;
  return { ...(run.stored && { runId: run.id }), ...listWrites(run.journal), ...(stillApproved && { stillApproved }) };
}

export function listWrites({ entries }: Pick<Journal, "entries">): Pick<Receipt, "writes" | "writeCounts"> {
  const writes = entries.filter((entry) => entry.write && entry.state !== "dropped").map(toWrite);
  const having = (status: Write["status"]): Write[] => writes.filter((write) => write.status === status);
  const [unknown, failed, done] = [having("unknown"), having("failed"), having("done")];
  let length = 0;
  const listed = new Set(
    [...unknown, ...failed, ...done].filter((write) => (length += JSON.stringify(write).length) <= MAX_LIST_CHARS),
  );
  if (listed.size === writes.length) return { writes };
  return {
    writes: writes.filter((write) => listed.has(write)),
    writeCounts: { done: done.length, failed: failed.length, unknown: unknown.length },
  };
}

/** The calls of an open question have not failed, so they are left out. */
export function listWritesBeforeQuestion({ entries }: Journal): ReturnType<typeof listWrites> {
  return listWrites({ entries: entries.filter(({ state, failure }) => state !== "unsent" || failure) });
}

function toWrite({ tool, write, state, failure }: JournalEntry): Write {
  if (state === "done" || state === "unknown") return { tool, input: write?.input, status: state };
  return { tool, input: write?.input, status: "failed", code: failure ? (failure.cause ?? failure.code) : "NOT_SENT" };
}
