// What becomes of a script's reads while it waits for a person.
import { mayHaveWritten, type Journal } from "../journal/journal.js";
import type { RunRecord } from "../journal/run-record.js";

/**
 * Has the script read afresh what no write rests on yet. If that has changed, so do the calls, and they are asked about
 * again. It is done once between two writes, since a read that always changes would otherwise never be got past. The
 * result counts the reads that stay.
 */
export function forgetLatestReads({ head, journal }: RunRecord): void {
  const lastWrite = lastWriteOf(journal);
  if (head.rereadAfter !== lastWrite)
    for (const entry of journal.entries) if (entry.seq > lastWrite && entry.result) journal.drop(entry);
  head.rereadAfter = lastWrite;
  head.agedThrough = journal.entries.findLast(({ result }) => result)?.seq;
}

/** A read that a write has followed cannot be made afresh, since it would then show that write's effect. */
export function hasKeptReads({ journal }: RunRecord): boolean {
  const lastWrite = lastWriteOf(journal);
  return journal.entries.some(({ seq, write, result }) => seq < lastWrite && !write && result);
}

function lastWriteOf({ entries }: Journal): number {
  return entries.findLast(mayHaveWritten)?.seq ?? -1;
}
