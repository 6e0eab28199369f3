import type { HistoryLimits, HistoryStore, HistoryUpdate, TrackingRunStore } from "#core/stores";
import type { RunFilter, RunDetails, RunSummary } from "#core/stores";
import type { Connection } from "./connection.js";
import { appendUpdate } from "./history-append.js";
import { HistoryPruner } from "./history-prune.js";
import { getRun, listRuns } from "./history-query.js";
import { Tally } from "./history-tally.js";
import { getTotals, type HistoryTotals } from "./history-totals.js";
import { openDatabase } from "./open.js";
import { SqliteRuns } from "./runs.js";

/** Runs and their history in one SQLite file. */
export interface SqliteStore extends TrackingRunStore, HistoryStore {
  readonly tracking: "durable";
  /** Counts by the hour, from the hour of `since` on. They include the reads and runs that were dropped for room. */
  getTotals(since: number): Promise<HistoryTotals>;
  /** The other methods fail from then on. A store that is left open loses nothing, and keeps no process alive. */
  close(): void;
}

/**
 * Keeps runs and their history in a SQLite file, which the processes of one machine may share. The file, and any folder
 * that is made for it, is for its owner only. An operation waits up to three seconds for another process, then fails.
 * It must be on a local disk. A commit outlives a killed process, but is not synced, which keeps a write quick.
 *
 * Throws if the optional package `libsql` does not load, the path cannot be written, or the file is not such a store or
 * comes from a later release. With `create: false`, a missing file throws with the code `ENOENT`.
 *
 * @example
 * const codeCall = await createCodeCall({ tools, runs: { store: sqliteStore("data/codecall.db") } });
 */
export function sqliteStore(path: string, { create = true }: { readonly create?: boolean } = {}): SqliteStore {
  return new SqliteRunsAndHistory(openDatabase(path, create));
}

class SqliteRunsAndHistory extends SqliteRuns implements SqliteStore {
  readonly #db: Connection;
  readonly #pruner: HistoryPruner;

  constructor(db: Connection) {
    super(db);
    this.#db = db;
    this.#pruner = new HistoryPruner(db);
  }

  appendHistory(updates: readonly HistoryUpdate[], limits: HistoryLimits): void {
    this.#db.writing(() => {
      const tally = new Tally();
      const addedBytes = updates.reduce((sum, update) => sum + appendUpdate(this.#db, update, tally), 0);
      tally.store(this.#db);
      this.#pruner.afterAppend(addedBytes, limits);
    });
  }

  async listRuns(filter?: RunFilter): Promise<RunSummary[]> {
    return listRuns(this.#db, filter);
  }

  async getRun(id: string): Promise<RunDetails | undefined> {
    return getRun(this.#db, id);
  }

  async getTotals(since: number): Promise<HistoryTotals> {
    return getTotals(this.#db, since);
  }

  close(): void {
    try {
      // libsql would do this only when it lets go of the file, and a copy made until then would lack the latest commits.
      this.#db.exec("PRAGMA wal_checkpoint(PASSIVE)");
    } catch {
      // It is closed already, or the disk is full. The commits stay in the log, where the next connection finds them.
    }
    this.#db.close();
  }
}
