// Approvals as MCP elicitation.
import { APPROVAL_ANSWERS, isRecord, toApprovalAnswer } from "#core/plugin";
import type { ClientQuestion, FormReply, RequestOrigin } from "#core/plugin";
import { acceptedContent, inputRequired, type ToolContext } from "codecall/host";

/** Whether the client can be asked. A tool that calls a meta-tool cannot relay a question. */
export function canAskClient(context: ToolContext): boolean {
  return context.canElicit && context.parents.length === 0;
}

/** The result that makes a client put the question to its user, and then repeat the request with `state`. */
export function elicitation({ message, state }: ClientQuestion): ReturnType<typeof inputRequired> {
  return inputRequired({ inputRequests: { approval: inputRequired.elicit(formOf(message)) }, requestState: state });
}

/** Puts the question while the request goes on, where the client's era allows that. */
export function formAsker({ elicit }: ToolContext): RequestOrigin["askClient"] {
  return elicit && (async (message, signal) => replyOf(await elicit(formOf(message), signal)));
}

/** What the client's user answered, or undefined if the request carries no answer. */
export function elicitedReply({ inputResponses }: ToolContext): FormReply | undefined {
  return replyOf(inputResponses?.approval);
}

function formOf(message: string): Parameters<NonNullable<ToolContext["elicit"]>>[0] {
  const decision = {
    type: "string" as const,
    title: "Decision",
    description:
      "allow: make these calls. allow-tool: also allow these tools for the rest of this run. decline: make none.",
    enum: [...APPROVAL_ANSWERS],
  };
  return {
    mode: "form",
    message,
    requestedSchema: { type: "object", properties: { decision }, required: ["decision"] },
  };
}

/** Anything but a yes is a no. */
function replyOf(approval: unknown): FormReply | undefined {
  if (approval === undefined) return undefined;
  const answer = toApprovalAnswer(acceptedContent<{ decision?: unknown }>({ approval }, "approval")?.decision);
  return { answer: answer ?? "decline", dismissed: isRecord(approval) && approval.action === "cancel" };
}
