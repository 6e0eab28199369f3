// An agent SDK can ask a person only about a tool call that a model has made. So a run that waits gives the model a
// ticket, and the model's call with that ticket is what the SDK asks about. A ticket names one question, and so exactly
// its calls. It approves nothing: only an adapter can record an answer, once its SDK has one from the app.
import { digest, randomHex } from "../data/text.js";

const TICKET = /^(execute|query|invoke)\.(run_[\da-f]{32})\.[\da-f]{16}$/;

export interface TicketedRun {
  readonly metaTool: "execute" | "query" | "invoke";
  readonly runId: string;
}

export function newTicket(metaTool: string, runId: string): string {
  return `${metaTool}.${runId}.${randomHex(16)}`;
}

/** Undefined for a text that is no ticket. */
export function runOfTicket(ticket: string): TicketedRun | undefined {
  const [, metaTool, runId] = TICKET.exec(ticket) ?? [];
  return runId === undefined ? undefined : { metaTool: metaTool as TicketedRun["metaTool"], runId };
}

export function questionIdOf(ticket: string): string {
  return digest(JSON.stringify(["ticket", ticket]), 32);
}
