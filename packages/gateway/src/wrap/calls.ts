// A wrapped tool asks its question in the middle of a call, while the host asks by ending a request and being sent it
// again. So the call is held between the two, and the answer continues it: the tool is never started twice.
import { randomUUID } from "node:crypto";
import type { ElicitRequestFormParams, ElicitResult, Tool } from "@modelcontextprotocol/client";
import { PublicMcpError, inputRequired, type CallToolResult, type ToolContext } from "codecall/host";
import { LRUCache } from "lru-cache";
import { callUpstream } from "../upstream/call.js";
import { NOBODY_TO_ASK, NO_TIMEOUT_MS, type Link, type Origin } from "./link.js";

type Step = CallToolResult | ReturnType<typeof inputRequired>;

const MAX_HELD = 1000;
const HOLD_MS = 10 * 60_000;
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
    private readonly server: string,
  ) {}

  async call(tool: Tool, input: Record<string, unknown>, context: ToolContext): Promise<Step> {
    const keyOf = (state: string): string => JSON.stringify([context.caller, tool.name, state]);
    const call =
      context.requestState === undefined ? this.#start(tool, input, context) : this.#take(keyOf(context.requestState));
    const step = await call.follow(context);
    if ("result" in step) return step.result;
    const requestState = randomUUID();
    this.#held.set(keyOf(requestState), call);
    return inputRequired({ inputRequests: { question: inputRequired.elicit(step.question) }, requestState });
  }

  #start(tool: Tool, input: Record<string, unknown>, context: ToolContext): WrappedCall {
    const { link, server } = this;
    return new WrappedCall(context, (call) =>
      link.as(call, () => callUpstream(link.client, { server, tool, input, context: call, timeoutMs: NO_TIMEOUT_MS })),
    );
  }

  #take(key: string): WrappedCall {
    const call = this.#held.get(key);
    this.#held.delete(key);
    if (call) return call;
    const message = "This question has expired, or was answered before. The tool was not started again.";
    throw new PublicMcpError(message, "QUESTION_NOT_FOUND");
  }
}

/** One call, across the client's requests that it takes. */
class WrappedCall implements Origin {
  readonly #controller = new AbortController();
  readonly #result: Promise<{ result: CallToolResult }>;
  /** The first is the one that the client has been given. */
  readonly #questions: { question: ElicitRequestFormParams; answer(result: ElicitResult): void }[] = [];
  #onQuestion: (() => void) | undefined;

  constructor(
    private context: ToolContext,
    send: (call: WrappedCall) => Promise<CallToolResult>,
  ) {
    this.#result = send(this).then((result) => ({ result }));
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

  progress(...report: Parameters<ToolContext["progress"]>): Promise<void> {
    return this.context.progress(...report);
  }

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
  async follow(context: ToolContext): Promise<{ result: CallToolResult } | { question: ElicitRequestFormParams }> {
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
    return Promise.race([this.#result, asked]).finally(() => signal.removeEventListener("abort", abort));
  }
}
