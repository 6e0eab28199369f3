import type { HistoryLimits } from "#core/stores";
import type { Connection } from "./connection.js";
import { hourOf } from "./history-tally.js";

const AGE_CHECK_EVERY_MS = 60_000;
/** Going this far under the limit, or a twentieth of it, lets the next appends skip pruning. */
const SLACK_BYTES = 256 * 1024;
const BATCH_ROWS = 64;
/** What one append drops at most, beyond what it added, so that none pays alone for a limit that was lowered. */
const MAX_BYTES_AT_ONCE = 4 * 1024 * 1024;
/** The part of the limit that the totals may take. */
const TOTALS_SHARE = 0.1;

/** Each query gives the next rows to drop from its table, with their bytes, by walking an index from its start. */
interface Droppable {
  readonly table: "history_runs" | "history_reads" | "history_hours";
  readonly query: string;
}

const runs = (where: string): Droppable => ({
  table: "history_runs",
  query: `SELECT id, bytes + (SELECT total(bytes) FROM history_reads WHERE run = history_runs.id) FROM history_runs
          WHERE ${where} LIMIT ${BATCH_ROWS}`,
});

/** A run that is still going would come back without its start. */
const ENDED = "NOT (status = 'running' AND alive_until >= ?)";

const TOO_OLD = runs("has_writes IN (0, 1) AND started_at < ?1 AND updated_at < ?1");
const READS: Droppable = {
  table: "history_reads",
  query: `SELECT id, bytes FROM history_reads ORDER BY id LIMIT ${BATCH_ROWS}`,
};
const WITHOUT_WRITES = runs(`has_writes = 0 AND ${ENDED} ORDER BY started_at`);
const WITH_WRITES = runs(`has_writes = 1 AND ${ENDED} ORDER BY started_at`);
const HOURS_BEFORE: Droppable = {
  table: "history_hours",
  query: `SELECT id, bytes FROM history_hours WHERE id < ? ORDER BY id LIMIT ${BATCH_ROWS}`,
};

/** Keeps the count of the history's bytes, and the history within its limits. */
export class HistoryPruner {
  readonly #db: Connection;
  #ageCheckedAt = -Infinity;

  constructor(db: Connection) {
    this.#db = db;
  }

  /** Call it in the transaction that added the bytes. */
  afterAppend(addedBytes: number, limits: HistoryLimits): void {
    const now = Date.now();
    const [before, totalsBefore] = this.#db.get<[number, number]>("SELECT bytes, totals_bytes FROM history_size")!;
    let size = before + addedBytes;
    const floor = Math.min(before, size) - MAX_BYTES_AT_ONCE;
    const totalsFloor = totalsBefore - MAX_BYTES_AT_ONCE;
    let totals = totalsBefore;

    if (size + totals > limits.maxBytes || Math.abs(now - this.#ageCheckedAt) >= AGE_CHECK_EVERY_MS) {
      size = this.#drop(TOO_OLD, [now - limits.maxAgeMs], size, floor);
      totals = this.#drop(HOURS_BEFORE, [hourOf(now - limits.maxAgeMs)], totals, totalsFloor);
      if (size > floor && totals > totalsFloor) this.#ageCheckedAt = now;
    }
    const share = limits.maxBytes * TOTALS_SHARE;
    totals = this.#drop(HOURS_BEFORE, [Infinity], totals, Math.max(totalsFloor, share));
    // No run makes way for totals that the next appends will drop.
    const maxBytes = limits.maxBytes - Math.min(totals, share);
    if (size > maxBytes) {
      const target = Math.max(floor, maxBytes - Math.min(SLACK_BYTES, maxBytes / 20));
      size = this.#drop(READS, [], size, target);
      // The slack is never worth something that is dearer than what would do.
      if (size > maxBytes) size = this.#drop(WITHOUT_WRITES, [now], size, target);
      if (size > maxBytes) size = this.#drop(WITH_WRITES, [now], size, target);
    }
    if (size !== before) this.#db.run("UPDATE history_size SET bytes = ?", size);
  }

  /** Drops rows until the size is down to the target or none is left, and gives the size. */
  #drop({ table, query }: Droppable, values: number[], size: number, target: number): number {
    while (size > target) {
      const rows = this.#db.all<[id: number, bytes: number]>(query, ...values);
      for (const [id, bytes] of rows) {
        this.#db.run(`DELETE FROM ${table} WHERE id = ?`, id);
        size -= bytes;
        if (size <= target) break;
      }
      if (rows.length < BATCH_ROWS) break;
    }
    return size;
  }
}
