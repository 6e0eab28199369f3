import type { Journal, JournalEntry } from "../journal/journal.js";
import type { RunRecord } from "../journal/run-record.js";

const MAX_LIST_CHARS = 12_000;

interface Write {
  readonly tool: string;
  readonly input: unknown;
  readonly status: "done" | "failed" | "unknown";
  /** Why it failed. */
  readonly code?: string;
}

/** What a result says of a run that was kept for resuming. */
export interface Receipt {
  /** Missing when the run could not be stored, and `runError` says why. */
  readonly runId?: string;
  readonly runError?: string;
  readonly writes: readonly Write[];
  /** The true counts, when there are too many writes to list. Those that are done are left out first. */
  readonly writeCounts?: Record<Write["status"], number>;
}

export function receiptOf(run: RunRecord): Receipt {
  return { ...(run.stored && { runId: run.id }), ...listWrites(run.journal) };
}

function listWrites({ entries }: Journal): Pick<Receipt, "writes" | "writeCounts"> {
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

function toWrite({ tool, write, state, failure }: JournalEntry): Write {
  if (state === "done" || state === "unknown") return { tool, input: write?.input, status: state };
  return { tool, input: write?.input, status: "failed", code: failure ? (failure.cause ?? failure.code) : "NOT_SENT" };
}
