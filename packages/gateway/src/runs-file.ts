import { join } from "node:path";
import { sqliteStore, type SqliteStore } from "codecall/stores";
import { isRecord } from "./values.js";

export type HistoryReader = Pick<SqliteStore, "listRuns" | "getRun" | "getTotals" | "close">;

/** The SQLite file in which a gateway keeps its runs and their history. */
export function runsFileOf(dataDir: string): string {
  return join(dataDir, "runs.db");
}

/** Undefined when there is no file yet, and then it makes none. A gateway may be writing meanwhile. */
export function openHistory(dataDir: string): HistoryReader | undefined {
  return openHistoryFile(runsFileOf(dataDir));
}

export function openHistoryFile(file: string): HistoryReader | undefined {
  try {
    return sqliteStore(file, { create: false });
  } catch (error) {
    if (isRecord(error) && error.code === "ENOENT") return undefined;
    throw error;
  }
}
