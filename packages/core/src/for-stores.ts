// What our own stores need beyond the public types. It loads nothing of the engine. Users cannot import it.
export type { HistoryLimits, HistoryStore, HistoryUpdate } from "./model/history.js";
export type { HistoryStep, RunFilter, RunDetails, RunStatus, RunSummary } from "./model/history.js";
export { RUN_SHARE, type RunHold, type RunRelease, type TrackingRunStore } from "./model/store.js";
export { approvalInbox } from "./journal/questions.js";
export type { ApprovalInbox, OpenQuestion, QuestionSummary, InboxAnswer } from "./model/approval.js";
