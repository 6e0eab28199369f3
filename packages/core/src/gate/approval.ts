import type { JournalEntry } from "../journal/journal.js";
import type { ApprovalCall, ApprovalSettings } from "../model/approval.js";
import { isWrite, type Tool } from "../model/tool.js";

export interface HeldCall {
  readonly call: ApprovalCall;
  readonly entry: JournalEntry;
}

/** The call, if it needs a person's approval. */
export function callToApprove(
  approvals: ApprovalSettings | undefined,
  tool: Tool,
  json: string,
): ApprovalCall | undefined {
  if (!approvals) return undefined;
  const { name, appId, annotations } = tool;
  if (approvals.require === "writes" && !isWrite(tool)) return undefined;
  if (approvals.require === "destructive" && (!isWrite(tool) || annotations?.destructiveHint === false))
    return undefined;
  const call = { tool: name, appId, input: JSON.parse(json), annotations };
  try {
    return typeof approvals.require === "string" || approvals.require(call) ? call : undefined;
  } catch {
    return call; // A rule that cannot decide leaves it to the person.
  }
}
