// Approvals as MCP elicitation.
import { APPROVAL_ANSWERS, toApprovalAnswer, type ClientQuestion } from "#core/plugin";
import type { ApprovalAnswer } from "codecall/core";
import { acceptedContent, inputRequired, type ToolContext } from "codecall/host";

/** Whether the client can be asked. A tool that calls a meta-tool cannot relay a question. */
export function canAskClient(context: ToolContext): boolean {
  return context.canElicit && context.parents.length === 0;
}

/** The result that makes a client put the question to its user, and then repeat the request with `state`. */
export function elicitation({ message, state }: ClientQuestion): ReturnType<typeof inputRequired> {
  const decision = {
    type: "string" as const,
    title: "Decision",
    description:
      "allow: make these calls. allow-tool: also allow these tools for the rest of this run. decline: make none.",
    enum: [...APPROVAL_ANSWERS],
  };
  const requestedSchema = { type: "object" as const, properties: { decision }, required: ["decision"] };
  return inputRequired({
    inputRequests: { approval: inputRequired.elicit({ message, requestedSchema }) },
    requestState: state,
  });
}

/** What the client's user answered, or undefined if the request carries no answer. Anything but a yes is a no. */
export function elicitedAnswer({ inputResponses }: ToolContext): ApprovalAnswer | undefined {
  if (inputResponses?.approval === undefined) return undefined;
  return toApprovalAnswer(acceptedContent<{ decision?: unknown }>(inputResponses, "approval")?.decision) ?? "decline";
}
