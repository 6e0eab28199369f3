import { cancelledCall, failed } from "#core/sources";
import type { CallOutcome } from "codecall/core";
import type { Concurrency } from "./options.js";
import { waitFor } from "./wait.js";

/** Bounds the calls under way, and sheds those that find the queue full or wait in it too long. */
export class CallQueue {
  readonly #waiting = new Set<() => void>();
  #active = 0;

  constructor(
    /** Whose limit it is, as the subject of a sentence. */
    private readonly owner: string,
    private readonly limits: Concurrency,
  ) {}

  /** Gives what `send` gives, or the failure of a call that got no slot. */
  async run(tool: string, signal: AbortSignal, send: () => Promise<CallOutcome>): Promise<CallOutcome> {
    const { maxActive } = this.limits;
    if (maxActive === 0) return send();
    if (this.#active < maxActive) this.#active++;
    else {
      const refusal = await this.#waitForSlot(tool, signal);
      if (refusal) return refusal;
    }
    try {
      return await send();
    } finally {
      const [next] = this.#waiting;
      if (next) next();
      else this.#active--;
    }
  }

  async #waitForSlot(tool: string, signal: AbortSignal): Promise<CallOutcome | undefined> {
    const { maxActive, maxQueued = Infinity, queueTimeoutMs } = this.limits;
    const shed = (code: "queue_full" | "queue_timeout", why: string): CallOutcome =>
      failed(
        "none",
        code,
        `${this.owner} takes ${maxActive} call(s) at a time, and ${why} (${code}). The call was not made.`,
      );
    if (this.#waiting.size >= maxQueued) return shed("queue_full", `its queue of ${maxQueued} is full`);
    let wake = (): void => undefined;
    const turn = new Promise<void>((resolve) => {
      wake = () => {
        this.#waiting.delete(wake);
        resolve();
      };
    });
    this.#waiting.add(wake);
    await waitFor(turn, queueTimeoutMs, signal);
    // Whoever was taken off the list has been handed the slot.
    if (!this.#waiting.delete(wake)) return undefined;
    return signal.aborted
      ? cancelledCall(tool, "none")
      : shed("queue_timeout", `no slot came free in ${queueTimeoutMs} ms`);
  }
}
