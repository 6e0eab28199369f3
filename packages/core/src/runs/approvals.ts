// Puts a run's question, and applies its answer. An answer comes from the app's function, from the client's reply to
// our own question, or from the store, and never from a tool's arguments.
import { digest, randomHex } from "../data/text.js";
import type { HeldCall } from "../gate/call.js";
import type { GivenAnswer } from "../journal/questions.js";
import type { RunHead, RunRecord } from "../journal/run-record.js";
import type { Asked, OpenQuestion } from "../model/approval.js";
import { forgetLatestReads, hasKeptReads } from "./aged-reads.js";
import { askApp } from "./ask-app.js";
import type { OpenRun } from "./open-runs.js";
import type { Plan } from "./plan.js";
import { composeQuestion, messageOfQuestion, type QuestionText } from "./question.js";
import type { RunServices } from "./services.js";
import { newTicket, questionIdOf } from "./tickets.js";
import { awaitAnswer } from "./waiting.js";

/** The MCP SDK re-enters a handler at most this often for a legacy client; its modern client allows two more. */
const MAX_ROUNDS = 8;
/** How long what a script has read may wait for an answer, and still be written from. */
const FRESH_MS = 15_000;

/** The client is to put `message` to its user, and then repeat the request with `state` and the answer. */
export interface ClientQuestion {
  readonly kind: "ask-client";
  readonly message: string;
  readonly state: string;
}

/** `summary` is set when a question is open, and a person can answer it meanwhile. */
export interface Paused {
  readonly kind: "paused";
  readonly summary?: string;
  /** Set when the model is to have its agent SDK ask. */
  readonly ticket?: string;
}

export type ApprovalEnd = "answered" | Paused | ClientQuestion;

/** Stores the run, and puts the question about its held calls to whoever can be asked. */
export async function seekApproval(
  services: RunServices,
  run: OpenRun,
  held: readonly HeldCall[],
  plan: Plan | undefined,
): Promise<ApprovalEnd> {
  const { record, request } = run;
  const { head } = record;
  const { settings, questions } = services;
  const { ask, via, waitMs } = settings.approvals ?? {};
  const inConsole = via?.includes("console") ?? false;
  const form = formOf(services, run);
  const ticket = request.takesTickets ? newTicket(head.face, record.id) : undefined;
  if (!form && !inConsole && !ticket) return park(run);
  // Any later request may come from a client with a form.
  const needsForm = ask ? !plan && !inConsole : via?.includes("elicitation") && (request.canAskClient || ticket);
  const { asked, text } = composeQuestion(held, plan, {
    shownIn: needsForm ? "form" : "page",
    hasKeptReads: hasKeptReads(record),
  });
  // An answer that may come after this request has ended needs a place to wait in.
  const mayComeLater = inConsole || (waitMs !== undefined && form !== "round trip");
  const id = ticket ? questionIdOf(ticket) : mayComeLater ? randomHex(32) : undefined;
  const askedAt = Date.now();
  head.question = {
    id,
    ticket,
    askedAt,
    calls: asked.map(({ entry }) => [entry.key, entry.tool]),
    ...(plan && { planned: true }),
  };
  const toolNames = asked.map(({ entry }) => entry.tool);
  const who: Asked = ask ? "app" : form || ticket ? "client" : "console";
  const announce = (): void => request.emit({ type: "approval", step: "requested", asked: who, toolNames });
  if (id === undefined && !ask) return askClient(services, run, text).finally(announce);
  await record.save();
  if (id === undefined) {
    announce();
    const question = { text, calls: asked.map(({ call }) => call) };
    return settle(services, run, { verdict: await askApp(services, request, question, request.signal), by: "app" });
  }
  // The other half of the run's lifetime is the model's, to resume it in.
  const expiresAt = askedAt + Math.ceil(settings.runs.ttlMs / 2);
  const { caller } = request;
  // A model that is told `paused` may send its script again, and not the run's id.
  const mark = digest(JSON.stringify(["asks", caller.runOwner ?? id, head.question.calls]), 32);
  const twin = inConsole || ticket ? await questions.runWith(mark) : undefined;
  const notes = [
    ...text.notes,
    ...(twin ? [`Run ${twin} has asked for the same calls. Approving both makes them twice.`] : []),
  ];
  const question = {
    id,
    runId: record.id,
    metaTool: head.face,
    caller: caller.name,
    askedAt,
    expiresAt,
    ...text,
    notes,
  };
  await questions.post(question, { runOwner: caller.runOwner, listed: inConsole, mark });
  announce();
  return keepAsking(services, run, question, true);
}

/**
 * Takes up the question that an earlier request left open. `nonce` is that of a client which brings its user's answer.
 * With no question open, or one that has expired, the script runs again and asks anew.
 */
export async function continueQuestion(
  services: RunServices,
  run: OpenRun,
  nonce: string | undefined,
): Promise<ApprovalEnd> {
  const { head } = run.record;
  const { questions } = services;
  // An answer counts only with the token of the question that is open.
  const reply = nonce !== undefined && nonce === head.nonce ? run.request.reply : undefined;
  head.nonce = undefined;
  const isNoAnswer = reply?.dismissed && services.settings.approvals?.via.includes("console");
  const brought = reply?.answer && !isNoAnswer ? ({ verdict: reply.answer, by: "client" } as const) : undefined;
  const id = head.question?.id;
  if (id !== undefined && brought) await questions.answer(id, brought);
  const state = id === undefined ? undefined : await questions.stateOf(id);
  if (state && "calls" in state) return keepAsking(services, run, state, reply === undefined);
  return settle(services, run, state ?? brought);
}

/** For a run whose script is changed or cancelled. An answer that has come still counts for the calls that it was about. */
export async function withdrawQuestion(
  { questions }: RunServices,
  run: Pick<OpenRun, "record" | "request">,
): Promise<void> {
  const id = run.record.head.question?.id;
  applyAnswer(run, id === undefined ? undefined : await questions.withdraw(id));
}

/** For a run that is cancelled. If it is resumed after all, its calls are asked about again. */
export function revokeApprovals({ head, journal }: RunRecord): void {
  head.allowedTools = [];
  journal.revokeApprovals();
}

/** How the request's own user can be asked: by the app, by a form that we can wait beside, or by ending the request. */
function formOf({ settings }: RunServices, { request, record }: OpenRun): "app" | "form" | "round trip" | undefined {
  const { ask, via, waitMs } = settings.approvals ?? {};
  if (ask) return "app";
  if (!via?.includes("elicitation") || !request.canAskClient || request.detached) return undefined;
  if (request.askClient && waitMs !== undefined) return "form";
  return record.head.rounds < MAX_ROUNDS ? "round trip" : undefined;
}

async function keepAsking(
  services: RunServices,
  run: OpenRun,
  question: OpenQuestion,
  mayShowForm: boolean,
): Promise<ApprovalEnd> {
  const { record, request } = run;
  const open = record.head.question as NonNullable<RunHead["question"]>;
  const form = mayShowForm ? formOf(services, run) : undefined;
  if (form === "round trip") return askClient(services, run, question);
  if (form) services.openForms.show(services, request, question);
  const state = await awaitAnswer(services, run, question.id);
  if (state !== "open") return settle(services, run, state);
  // Nobody has been given the run's id, so nobody could go on after an answer.
  if (request.signal.aborted && !open.told) return settle(services, run, undefined);
  open.told = true;
  return { ...(await park(run)), summary: question.summary, ticket: request.takesTickets ? open.ticket : undefined };
}

async function askClient({ settings }: RunServices, { record }: OpenRun, text: QuestionText): Promise<ClientQuestion> {
  const { head } = record;
  Object.assign(head, { rounds: head.rounds + 1, nonce: randomHex(32) });
  await record.save();
  const message = messageOfQuestion(text, settings);
  return { kind: "ask-client", message, state: `${record.id}.${head.nonce}` };
}

async function park({ record, request }: OpenRun): Promise<Paused> {
  record.head.paused = true;
  if (request.detached) record.head.background = "parked";
  await record.save();
  return { kind: "paused" };
}

/** The answer is in the run before it leaves the question, so a crash between the two loses nothing. */
async function settle(services: RunServices, run: OpenRun, answer: GivenAnswer | undefined): Promise<"answered"> {
  const { id, askedAt = Infinity } = run.record.head.question ?? {};
  applyAnswer(run, answer);
  const { savesTokens, approvals } = services.settings;
  // The AgentScript presets, with the options that they have always had, make no further call.
  const mayReread = savesTokens || approvals?.plan || id !== undefined;
  if (mayReread && Date.now() - askedAt > FRESH_MS) forgetLatestReads(run.record);
  if (id === undefined) return "answered";
  await run.record.save();
  await services.questions.withdraw(id);
  services.openForms.dismiss(id);
  return "answered";
}

/** Closes the open question. The gate uses up each call's answer when the script comes to that call. */
function applyAnswer({ record, request }: Pick<OpenRun, "record" | "request">, answer: GivenAnswer | undefined): void {
  const { journal, head } = record;
  // Release 0.1.0 kept the question in the journal.
  const marked = journal.entries.filter(({ approval }) => approval === "asked");
  for (const entry of marked) journal.update(entry, { approval: undefined });
  const { calls = marked.map(({ key, tool }) => [key, tool] as const), planned = false } = head.question ?? {};
  head.question = undefined;
  if (!answer) return;
  const { verdict = "unavailable", by } = answer;
  const chosen = typeof verdict === "string" ? undefined : new Set(verdict);
  const toolsByStep = new Map<Extract<typeof verdict, string>, string[]>();
  for (const [index, [key, tool]] of calls.entries()) {
    const step = typeof verdict === "string" ? verdict : chosen?.has(index) ? "allow" : "decline";
    journal.addAnswer(
      key,
      step === "decline" ? "APPROVAL_DECLINED" : step === "unavailable" ? "APPROVAL_UNAVAILABLE" : "allow",
    );
    if (!toolsByStep.get(step)?.push(tool)) toolsByStep.set(step, [tool]);
  }
  const struckOut = chosen?.size ? calls.filter((_, index) => !chosen.has(index)).map(([key]) => key) : [];
  if (struckOut.length > 0) head.struckOut = [...new Set([...(head.struckOut ?? []), ...struckOut])];
  if (planned) head.plannedIn = head.epoch ?? 0;
  head.allowedTools = [...new Set([...head.allowedTools, ...(toolsByStep.get("allow-tool") ?? [])])];
  for (const [step, toolNames] of toolsByStep) request.emit({ type: "approval", step, asked: by, toolNames });
}
