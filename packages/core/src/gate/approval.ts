import type { JournalEntry } from "../journal/journal.js";
import type { ApprovalCall } from "../model/approval.js";
import type { Settings } from "../model/settings.js";
import type { Tool } from "../model/tool.js";
import { rulingOn } from "../policy/rules.js";

export interface HeldCall {
  readonly call: ApprovalCall;
  readonly entry: JournalEntry;
}

/** The call, if it needs a person's approval. */
export function callToApprove(settings: Settings, tool: Tool, json: string): ApprovalCall | undefined {
  const { action } = rulingOn(settings, tool);
  if (action === "allow") return undefined;
  const { name, appId, annotations } = tool;
  const call = { tool: name, appId, input: JSON.parse(json), annotations };
  const require = settings.approvals?.require;
  try {
    return action !== "depends" || typeof require !== "function" || require(call) ? call : undefined;
  } catch {
    return call; // A rule that cannot decide leaves it to the person.
  }
}
