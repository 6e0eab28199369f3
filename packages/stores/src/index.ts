export { sqliteStore, type SqliteStore } from "./sqlite/store.js";
export type { HistoryStep, RunFilter, RunDetails, RunStatus, RunSummary } from "#core/stores";
export {
  approvalInbox,
  type ApprovalInbox,
  type OpenQuestion,
  type QuestionSummary,
  type InboxAnswer,
} from "#core/stores";
