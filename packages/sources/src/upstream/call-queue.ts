import { AsyncResource } from "node:async_hooks";
import { cancelledCall, failed } from "#core/sources";
import type { CallOutcome } from "codecall/core";
import PQueue from "p-queue";
import type { Concurrency } from "./options.js";

/** Bounds the calls under way, and sheds those that find the queue full or wait in it too long. */
export class CallQueue {
  readonly #queue: PQueue;

  constructor(
    /** Whose limit it is, as the subject of a sentence. */
    private readonly owner: string,
    private readonly limits: Concurrency,
  ) {
    this.#queue = new PQueue({ concurrency: limits.maxActive || Infinity });
  }

  /** Gives what `send` gives, or the failure of a call that got no slot. */
  async run(tool: string, signal: AbortSignal, send: () => Promise<CallOutcome>): Promise<CallOutcome> {
    const { maxActive, maxQueued = Infinity, queueTimeoutMs } = this.limits;
    if (maxActive === 0) return send();
    if (this.#queue.pending < maxActive) return this.#queue.add(send);
    if (this.#queue.size >= maxQueued) return this.#shed("queue_full", `its queue of ${maxQueued} is full`);
    if (signal.aborted) return cancelledCall(tool, "none");

    // A signal of its own, since Node warns when many waiters listen to one.
    const cancelled = AbortSignal.any([signal]);
    // Aborts only during the wait: p-queue frees the slot of an aborted task even while its work goes on.
    const waiting = new AbortController();
    const giveUp = (): void => waiting.abort();
    const timer = setTimeout(giveUp, queueTimeoutMs);
    cancelled.addEventListener("abort", giveUp);
    const endWait = (): void => {
      clearTimeout(timer);
      cancelled.removeEventListener("abort", giveUp);
    };
    // Unbound, the call would run in the async context, and so in the trace, of the one that freed the slot.
    const start = AsyncResource.bind(() => {
      endWait();
      return send();
    });
    return this.#queue.add(start, { signal: waiting.signal }).catch((error: unknown) => {
      if (!waiting.signal.aborted) throw error;
      endWait();
      return signal.aborted
        ? cancelledCall(tool, "none")
        : this.#shed("queue_timeout", `no slot came free in ${queueTimeoutMs} ms`);
    });
  }

  #shed(code: "queue_full" | "queue_timeout", why: string): CallOutcome {
    const limit = `${this.owner} takes ${this.limits.maxActive} call(s) at a time`;
    return failed("none", code, `${limit}, and ${why} (${code}). The call was not made.`);
  }
}
