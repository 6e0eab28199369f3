// What the page and the server say to each other. Both come from one build, so it is no public API.
import type { ConsoleBackend, HistoryReader } from "#gateway";
import type { ApprovalInbox, QuestionSummary, RunSummary } from "codecall/stores";

export type { ServersReport, ToolRow } from "#gateway";
export type { HistoryStep, OpenQuestion, QuestionSummary, InboxAnswer } from "codecall/stores";
export type { RunDetails, RunStatus, RunSummary } from "codecall/stores";

export type Places = ConsoleBackend["places"];
export type Totals = Awaited<ReturnType<HistoryReader["getTotals"]>>;
export type AnswerOutcome = Awaited<ReturnType<ApprovalInbox["answer"]>>;

export interface Waiting {
  readonly questions: readonly QuestionSummary[];
}

export interface RunsPage {
  readonly runs: readonly RunSummary[];
  /** What to give as `after` for the older runs, if there are any. */
  readonly next?: string;
}

export interface Refusal {
  readonly error: string;
}
