// A wrapped tool asks its question in the middle of a call, while the host asks by ending a request and being sent it
// again. So the call is held between the two, and the answer continues it: the tool is never started twice.
import { randomUUID } from "node:crypto";
import type { ElicitRequestFormParams, ElicitResult } from "@modelcontextprotocol/client";
import type { CallContext, CallOutcome, Source, Tool } from "codecall/core";
import { inputRequired, type ToolContext } from "codecall/host";
import { LRUCache } from "lru-cache";
import { NOBODY_TO_ASK, type Link, type Origin } from "./link.js";

const MAX_HELD = 1000;
const HOLD_MS = 10 * 60_000;
const EXPIRED = "This question has expired, or was answered before. The tool was not started again.";
const FROM_SCRIPT = "A script cannot wait for the user's input. Invoke this tool by itself.";

/** Calls a wrapped server's tools, and holds those that wait for their user's answer. */
export class WrappedCalls {
  readonly #held = new LRUCache<string, WrappedCall>({
    max: MAX_HELD,
    ttl: HOLD_MS,
    ttlAutopurge: true,
    dispose: (call, _key, reason) => reason !== "delete" && call.abort(),
  });

  constructor(
    private readonly link: Link,
    private readonly source: Source,
  ) {}

  async call(tool: Tool, input: Record<string, unknown>, context: ToolContext): Promise<CallOutcome> {
    const keyOf = (state: string): string => JSON.stringify([context.caller, tool.name, state]);
    const call =
      context.requestState === undefined ? this.#start(tool, input, context) : this.#take(keyOf(context.requestState));
    if (!call) return { kind: "failure", effect: "none", code: "QUESTION_NOT_FOUND", message: EXPIRED };
    const step = await call.follow(context);
    if ("outcome" in step) return step.outcome;
    const requestState = randomUUID();
    this.#held.set(keyOf(requestState), call);
    const inputRequests = { question: inputRequired.elicit(step.question) };
    return { kind: "question", question: inputRequired({ inputRequests, requestState }) };
  }

  #start(tool: Tool, input: Record<string, unknown>, context: ToolContext): WrappedCall {
    return new WrappedCall(context, (call) => {
      // It outlives this request, and makes no wait before it is sent.
      const { signal, progress } = call;
      const own = {
        caller: context.caller,
        idempotencyKey: context.idempotencyKey,
        context,
        signal,
        progress,
        setSent: (): void => undefined,
      };
      return this.link.as(call, () => this.source.call(tool, input, own));
    });
  }

  #take(key: string): WrappedCall | undefined {
    const call = this.#held.get(key);
    this.#held.delete(key);
    return call;
  }
}

/** One call, across the client's requests that it takes. */
class WrappedCall implements Origin {
  readonly #controller = new AbortController();
  readonly #outcome: Promise<{ outcome: CallOutcome }>;
  /** The first is the one that the client has been given. */
  readonly #questions: { question: ElicitRequestFormParams; answer(result: ElicitResult): void }[] = [];
  #onQuestion: (() => void) | undefined;

  constructor(
    private context: ToolContext,
    send: (call: WrappedCall) => Promise<CallOutcome>,
  ) {
    this.#outcome = send(this).then((outcome) => ({ outcome }));
  }

  get caller(): Origin["caller"] {
    return this.context.context;
  }

  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  abort(): void {
    this.#controller.abort();
  }

  readonly progress: CallContext["progress"] = (...report) => void this.context.progress(...report);

  log(...[level, data]: Parameters<Origin["log"]>): Promise<void> {
    // The protocol takes any JSON, and the host passes it on as it is.
    return this.context.notify(data as string, level);
  }

  async ask(question: ElicitRequestFormParams): Promise<ElicitResult> {
    const { canElicit, parents } = this.context;
    if (parents.some(({ name }) => name !== "codecall:invoke")) throw new Error(FROM_SCRIPT);
    if (!canElicit) throw new Error(NOBODY_TO_ASK);
    return new Promise((answer) => {
      this.#questions.push({ question, answer });
      this.#onQuestion?.();
    });
  }

  /** Hands over the answer that this request carries, and waits for the result or the next question. */
  async follow(context: ToolContext): Promise<{ outcome: CallOutcome } | { question: ElicitRequestFormParams }> {
    this.context = context;
    // The link's client checks the answer's shape before the server sees it.
    const answer = context.inputResponses?.question as ElicitResult | undefined;
    if (answer) this.#questions.shift()?.answer(answer);
    const { signal } = context;
    const abort = (): void => this.abort();
    signal.addEventListener("abort", abort);
    if (signal.aborted) abort();
    const asked = new Promise<{ question: ElicitRequestFormParams }>((resolve) => {
      this.#onQuestion = () => this.#questions[0] && resolve(this.#questions[0]);
      this.#onQuestion();
    });
    return Promise.race([this.#outcome, asked]).finally(() => signal.removeEventListener("abort", abort));
  }
}
