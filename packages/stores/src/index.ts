export { sqliteStore, type SqliteStore } from "./sqlite/store.js";
export type { HistoryStep, RunFilter, RunHistory, RunStatus, RunSummary } from "#core/stores";
export { approvalInbox, type ApprovalInbox, type OpenQuestion, type QuestionSummary, type Verdict } from "#core/stores";
