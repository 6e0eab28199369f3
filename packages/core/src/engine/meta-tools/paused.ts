import { APPROVAL_TOOL } from "../../model/agent-sdk.js";
import { listedName } from "../../model/meta-tools.js";
import { messages } from "../../model/messages.js";
import type { Settings } from "../../model/settings.js";
import type { Paused } from "../../runs/approvals.js";
import type { Receipt } from "../../runs/receipt.js";

export interface ApprovalField {
  /** With `paused` under an agent SDK's adapter: the input for `codecall_ask_approval`. */
  readonly approval?: { readonly summary: string; readonly ticket: string };
}

export function approvalFieldOf({ summary, ticket }: Paused): ApprovalField {
  return summary === undefined || ticket === undefined ? {} : { approval: { summary, ticket } };
}

/** What a model is to tell its user, and to do next. It holds nothing by which a call could be approved. */
export function pausedMessage(
  settings: Settings,
  { summary, ticket, receipt: { runId } }: Paused & { readonly receipt: Receipt },
  next = "send `resume` with this runId, and no script",
): string {
  if (summary === undefined) return messages.paused;
  if (ticket !== undefined) return messages.awaitingTicket(listedName(APPROVAL_TOOL, settings), { summary, ticket });
  const { via, command } = settings.approvals ?? {};
  const where = !via?.includes("console")
    ? "Tell the user to answer the question that they have been shown."
    : command === undefined
      ? "Tell the user that they can answer in the CodeCall console."
      : `Tell the user to run \`${command} console\` or \`${command} approvals approve ${runId}\` themselves.`;
  return messages.awaitingPerson(summary, where, next);
}
