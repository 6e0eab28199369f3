import type { Budgets } from "../model/profile.js";
import type { EngineRequest } from "../model/request.js";
import type { SourceCallContext } from "../model/source.js";
import type { SourceReply } from "../sources/call.js";
import { cancelledCall, failed } from "../sources/failures.js";
import type { Call } from "./call.js";
import type { GateServices } from "./services.js";

/** One call's trip to its source, and how far it got. */
export class Delivery {
  /** Whether the call may have begun to take effect. */
  sent = false;
  readonly #controller = new AbortController();

  constructor(
    private readonly services: GateServices,
    private readonly request: EngineRequest,
    private readonly call: Call,
    private readonly approved: boolean,
  ) {}

  /** A lone call has no budgets. */
  async send(budgets: Budgets | undefined): Promise<SourceReply> {
    const { services, request, call } = this;
    const { callsPerMinute = Infinity, callTimeoutMs = Infinity } = budgets ?? {};
    const refusal = callsPerMinute < Infinity ? await services.spendCall(request, callsPerMinute) : undefined;
    if (refusal) return refusal;
    if (this.#controller.signal.aborted) return cancelledCall(call.tool.name, "none");
    this.sent = true;
    const calling = services.callSource(call, this.#context());
    const reply = await (callTimeoutMs === Infinity ? calling : this.#within(callTimeoutMs, calling));
    return reply.kind === "failure" && !this.sent ? { ...reply, effect: "none" } : reply;
  }

  abort(): void {
    this.#controller.abort();
  }

  #context(): SourceCallContext {
    const { caller, context, onProgress, sdk } = this.request;
    return {
      caller: caller.name,
      context,
      idempotencyKey: this.call.idempotencyKey,
      signal: this.#controller.signal,
      progress: (progress, total, message) => onProgress?.({ progress, total, message }),
      setSent: (sent) => void (this.sent = sent),
      ...(sdk && { sdk }),
      ...(this.approved && this.call.tool.approval && { approved: true }),
    };
  }

  async #within(ms: number, calling: Promise<SourceReply>): Promise<SourceReply> {
    let timer: ReturnType<typeof setTimeout> | undefined;
    const expiry = new Promise<SourceReply>((resolve) => {
      timer = setTimeout(() => {
        resolve(
          failed("unknown", "EXECUTION_TIMEOUT", `Execution of "${this.call.tool.name}" timed out after ${ms}ms`),
        );
        this.abort();
      }, ms);
    });
    return Promise.race([calling, expiry]).finally(() => clearTimeout(timer));
  }
}
