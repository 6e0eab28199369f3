export { sqliteStore, type SqliteStore } from "./sqlite/store.js";
export type { HistoryLimits, HistoryStep, HistoryUpdate } from "#core/stores";
export type { RunFilter, RunHistory, RunStatus, RunSummary } from "#core/stores";
