import type { CallResult } from "../journal/call-result.js";
import type { JournalEntry } from "../journal/journal.js";
import type { ApprovalCall } from "../model/approval.js";
import type { ToolCall } from "../model/events.js";
import type { Failure } from "../model/failure.js";
import type { FailedOutcome } from "../model/source.js";
import type { Tool } from "../model/tool.js";

export interface Call extends ToolCall {
  readonly json: string;
  /** Set for a write. */
  readonly idempotencyKey: string | undefined;
  /** Undefined when the run keeps no journal. */
  readonly entry: JournalEntry | undefined;
}

/** A call that waits for a person, as they are shown it. */
export interface HeldCall {
  readonly call: ApprovalCall;
  readonly entry: JournalEntry;
}

/** What the gate answers to a call. `outcome` is set when the failure has just come from the tool's source. */
export type CallReply =
  | /** `unreadable` is for a rehearsal, which has no result to give: it ends if the script looks at this one. */
    { readonly ok: true; readonly tool: Tool; readonly result: CallResult; readonly unreadable?: true }
  | { readonly ok: false; readonly failure: Failure; readonly outcome?: FailedOutcome };
