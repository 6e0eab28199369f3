import type { HistoryLimits } from "#core/stores";
import type { Connection } from "./connection.js";

const AGE_CHECK_EVERY_MS = 60_000;
/** Going this far under the limit, or a twentieth of it, lets the next appends skip pruning. */
const SLACK_BYTES = 256 * 1024;
const BATCH_ROWS = 64;
/** What one append drops at most, beyond what it added, so that none pays alone for a limit that was lowered. */
const MAX_BYTES_AT_ONCE = 4 * 1024 * 1024;

/** Each query gives the next rows to drop from its table, with their bytes, by walking an index from its start. */
interface Droppable {
  readonly table: "history_runs" | "history_reads";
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

/** Keeps the count of the history's bytes, and the history within its limits. */
export class HistoryPruner {
  readonly #db: Connection;
  #ageCheckedAt = -Infinity;

  constructor(db: Connection) {
    this.#db = db;
  }

  /** Call it in the transaction that added the bytes. */
  afterAppend(addedBytes: number, { maxAgeMs, maxBytes }: HistoryLimits): void {
    const now = Date.now();
    const before = this.#db.get<[number]>("SELECT bytes FROM history_size")![0];
    let size = before + addedBytes;
    const floor = Math.min(before, size) - MAX_BYTES_AT_ONCE;

    if (size > maxBytes || Math.abs(now - this.#ageCheckedAt) >= AGE_CHECK_EVERY_MS) {
      size = this.#drop(TOO_OLD, [now - maxAgeMs], size, floor);
      if (size > floor) this.#ageCheckedAt = now;
    }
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
