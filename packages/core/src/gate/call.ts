import type { CallResult } from "../journal/call-result.js";
import type { JournalEntry } from "../journal/journal.js";
import type { ToolCall } from "../model/events.js";
import type { Failure } from "../model/failure.js";
import type { FailedOutcome } from "../model/source.js";

export interface Call extends ToolCall {
  /** Undefined when the run keeps no journal. */
  readonly entry: JournalEntry | undefined;
}

/** What the gate answers to a call. `outcome` is set when the failure has just come from the tool's source. */
export type CallReply =
  | { readonly ok: true; readonly result: CallResult }
  | { readonly ok: false; readonly failure: Failure; readonly outcome?: FailedOutcome };
