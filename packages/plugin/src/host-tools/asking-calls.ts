// A server's tool asks its question in the middle of a call, while in the protocol's new era a client is asked by ending
// its request and being sent it again. So the call is held between the two, and the answer continues it: the tool is
// never started twice.
import type { SourceReply } from "#core/plugin";
import { failed, type User } from "#core/sources";
import type { SourceCallContext, Tool } from "codecall/core";
import { inputRequired, type ToolContext } from "codecall/host";
import { LRUCache } from "lru-cache";

const MAX_HELD = 1000;
const HOLD_MS = 10 * 60_000;
const EXPIRED = "This question has expired, or was answered before. The tool was not started again.";

/** In the plugin, a call's own context is the host's. */
export type HostedCall = SourceCallContext & { readonly context: ToolContext };
type Send = (call: SourceCallContext) => Promise<SourceReply>;
type Step = { reply: SourceReply } | { question: object };

/** Gives each call of a source its user, and holds those that wait for an answer. */
export class AskingCalls {
  readonly #held = new LRUCache<string, AskingCall>({
    max: MAX_HELD,
    ttl: HOLD_MS,
    ttlAutopurge: true,
    dispose: (call, _key, reason) => reason !== "delete" && call.abort(),
  });

  async call(tool: Tool, given: HostedCall, send: Send): Promise<SourceReply> {
    const { context } = given;
    const { caller, requestState: state, elicit } = context;
    const user = userOf(context);
    if (state === undefined && (elicit || user.modes.length === 0))
      return send({ ...given, user: { ...user, ask: (question, signal) => askNow(given, question, signal) } });

    const keyOf = (id: string): string => JSON.stringify([caller, tool.name, id]);
    const call = state === undefined ? new AskingCall(given, user, send) : this.#take(keyOf(state));
    if (!call) return failed("none", "QUESTION_NOT_FOUND", EXPIRED);
    const step = await call.follow(given);
    if ("reply" in step) return step.reply;
    const requestState = crypto.randomUUID();
    this.#held.set(keyOf(requestState), call);
    const question = { method: "elicitation/create", params: step.question } as ReturnType<typeof inputRequired.elicit>;
    return { kind: "question", question: inputRequired({ inputRequests: { question }, requestState }) };
  }

  close(): void {
    for (const call of this.#held.values()) call.abort();
    this.#held.clear();
  }

  #take(key: string): AskingCall | undefined {
    const call = this.#held.get(key);
    this.#held.delete(key);
    return call;
  }
}

/** Only a client's own call, or its invoke, can wait for a person. */
function userOf({ caller, context, parents, canElicit, canOpenUrls, elicit }: ToolContext): Omit<User, "ask"> {
  const canWait = parents.every(({ name }) => name === "codecall:invoke");
  // In the new era, invoke ends with a question only for a client that can fill in forms.
  const can = { form: canElicit, url: canOpenUrls && (canElicit || elicit !== undefined) };
  return {
    id: (caller ?? context.sessionId) && JSON.stringify([caller, context.sessionId]),
    modes: (["form", "url"] as const).filter((mode) => canWait && can[mode]),
  };
}

/** In the old era the client is asked while its request goes on. */
async function askNow({ context, signal }: HostedCall, question: object, withdrawn?: AbortSignal): Promise<object> {
  // Only this era gives a page an id, and the question may come from the other.
  const params = "url" in question ? { elicitationId: crypto.randomUUID(), ...question } : question;
  const answer = await context.elicit?.(params as never, withdrawn ? AbortSignal.any([signal, withdrawn]) : signal);
  if (!answer) throw new Error("The client gave no answer.");
  return answer;
}

/** One call, across the client's requests that it takes. */
class AskingCall {
  readonly #controller = new AbortController();
  readonly #reply: Promise<Step>;
  /** The first is the one that the client has been given. */
  readonly #questions: { question: object; answer(result: object): void; fail(error: Error): void }[] = [];
  #onQuestion: (() => void) | undefined;

  constructor(
    private current: HostedCall,
    user: Omit<User, "ask">,
    send: Send,
  ) {
    const latest = (): HostedCall => this.current;
    const sending = send({
      ...current,
      signal: this.#controller.signal,
      get context() {
        return latest().context;
      },
      progress: (...report) => latest().progress(...report),
      setSent: (sent) => latest().setSent(sent),
      user: { ...user, ask: (question) => this.#ask(question) },
    });
    this.#reply = sending.then((reply) => ({ reply }));
  }

  abort(): void {
    this.#controller.abort();
    this.#dropQuestions();
  }

  /** Hands over the answer that this request carries, and waits for the result or the next question. */
  async follow(current: HostedCall): Promise<Step> {
    this.current = current;
    const answer = current.context.inputResponses?.question;
    if (answer) this.#questions.shift()?.answer(answer);
    const { signal } = current;
    const abort = (): void => this.abort();
    signal.addEventListener("abort", abort);
    if (signal.aborted) abort();
    const asked = new Promise<Step>((resolve) => {
      this.#onQuestion = () => this.#questions[0] && resolve(this.#questions[0]);
      this.#onQuestion();
    });
    // Questions come first: one that its server did not tie to a call may be that of another call of this user's.
    return Promise.race([asked, this.#reply]).finally(() => signal.removeEventListener("abort", abort));
  }

  #ask(question: object): Promise<object> {
    return new Promise((answer, fail) => {
      this.#questions.push({ question, answer, fail });
      if (this.#controller.signal.aborted) this.#dropQuestions();
      this.#onQuestion?.();
    });
  }

  #dropQuestions(): void {
    for (const { fail } of this.#questions.splice(0))
      fail(new Error("The call was cancelled before the user answered."));
  }
}
