// Questions that this process has put to `approvals.ask`, or in a client's form, beside the one in the store. They
// outlast the request, since a person may read for longer than a client waits, and their answer goes to the store.
import { messageOf } from "../data/text.js";
import { within } from "../data/wait.js";
import type { GateServices } from "../gate/services.js";
import type { GivenAnswer, Questions } from "../journal/questions.js";
import type { OpenQuestion } from "../model/approval.js";
import type { EngineRequest } from "../model/request.js";
import { askApp } from "./ask-app.js";
import { messageOfQuestion } from "./question.js";

const POLL_MS = 1000;

type Services = GateServices & { readonly questions: Questions };

export class OpenForms {
  readonly #byQuestion = new Map<string, AbortController>();

  /** Does nothing while the question's form is still up. */
  show(services: Services, request: EngineRequest, question: OpenQuestion): void {
    const { id } = question;
    const { questions, logger } = services;
    if (this.#byQuestion.has(id)) return;
    const controller = new AbortController();
    const { signal } = controller;
    this.#byQuestion.set(id, controller);
    const ask = async (): Promise<void> => {
      const answer = await answerInForm(services, request, question, signal);
      if (answer && !signal.aborted) await questions.answer(id, answer);
    };
    const watch = async (): Promise<void> => {
      do await within(POLL_MS, undefined, signal);
      while (!signal.aborted && (await questions.answerTo(id)) === "open");
    };
    void Promise.race([ask(), watch()])
      .catch((error: unknown) => logger.warn("A question was taken back", { error: messageOf(error) }))
      .finally(() => this.#byQuestion.get(id) === controller && this.dismiss(id));
  }

  dismiss(id: string): void {
    this.#byQuestion.get(id)?.abort();
    this.#byQuestion.delete(id);
  }

  close(): void {
    for (const id of this.#byQuestion.keys()) this.dismiss(id);
  }
}

/** A form that fails or is dismissed leaves the question to the console, if there is one. */
async function answerInForm(
  services: Services,
  request: EngineRequest,
  question: OpenQuestion,
  signal: AbortSignal,
): Promise<GivenAnswer | undefined> {
  const { ask, via } = services.settings.approvals ?? {};
  const isOnlyPlace = !via?.includes("console");
  if (!ask) {
    const reply = await request.askClient?.(messageOfQuestion(question, services.settings), signal);
    return reply && (isOnlyPlace || !reply.dismissed) ? { verdict: reply.answer, by: "client" } : undefined;
  }
  const access = await services.policy.accessFor(request);
  const calls = question.calls.map(({ tool: name, input }) => {
    const tool = access.find(name);
    return { tool: tool?.name ?? name, appId: tool?.appId, input: JSON.parse(input), annotations: tool?.annotations };
  });
  const verdict = await askApp(services, request, { text: question, calls }, signal);
  return verdict || isOnlyPlace ? { verdict, by: "app" } : undefined;
}
