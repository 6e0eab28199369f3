// Whether a person has approved a tool call. That `execute` runs does not show it: a `toolApproval` setting overrides
// `needsApproval`, and a function there approves whatever it does not know.
import { isRecord } from "#core/adapters";

type Part = Record<string, unknown>;

export interface Message {
  readonly role: string;
  readonly content: string | readonly Part[];
}

/** Only the app writes a tool message. A model may choose and repeat its calls' ids, so the ticket is compared too. */
export function isApproved(messages: readonly Message[], toolCallId: string, input: unknown): boolean {
  const isOfCall = (part: Part): boolean => part.toolCallId === toolCallId;
  const granted = partsOf(messages.at(-1), "tool", "tool-approval-response").filter(
    ({ approved }) => approved === true,
  );
  const isGranted = (request: Part): boolean =>
    isOfCall(request) && !request.isAutomatic && granted.some(({ approvalId }) => approvalId === request.approvalId);
  const asking = messages.findLast((each) => partsOf(each, "assistant", "tool-approval-request").some(isGranted));
  const calls = partsOf(asking, "assistant", "tool-call").filter(isOfCall);
  return calls.length > 0 && calls.every((call) => ticketOf(call.input) === ticketOf(input));
}

/** The input of each call of this tool whose approval request has been denied. */
export function deniedInputs(messages: readonly Message[], toolName: string): unknown[] {
  const responses = messages.flatMap((message) => partsOf(message, "tool", "tool-approval-response"));
  const denied = new Set(responses.filter(({ approved }) => approved === false).map(({ approvalId }) => approvalId));
  return messages.flatMap((message) => {
    const requests = partsOf(message, "assistant", "tool-approval-request");
    const ids = requests.filter(({ approvalId }) => denied.has(approvalId)).map(({ toolCallId }) => toolCallId);
    return partsOf(message, "assistant", "tool-call")
      .filter((call) => call.toolName === toolName && ids.includes(call.toolCallId))
      .map(({ input }) => input);
  });
}

function partsOf(message: Message | undefined, role: string, type: string): Part[] {
  return message?.role === role && typeof message.content !== "string"
    ? message.content.filter((part) => part.type === type)
    : [];
}

function ticketOf(input: unknown): unknown {
  return isRecord(input) ? input.ticket : undefined;
}
