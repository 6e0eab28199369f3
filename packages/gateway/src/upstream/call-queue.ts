import { CancelledError, PublicMcpError } from "codecall/host";
import type { Concurrency } from "../config/servers.js";
import { waitFor } from "../wait.js";

/** Bounds the calls under way, and sheds those that find the queue full or wait in it too long. */
export class CallQueue {
  readonly #waiting = new Set<() => void>();
  #active = 0;

  constructor(
    /** Whose limit it is, as the subject of a sentence. */
    private readonly owner: string,
    private readonly limits: Concurrency,
  ) {}

  async run(tool: string, signal: AbortSignal, work: () => Promise<void>): Promise<void> {
    const { maxActive } = this.limits;
    if (maxActive === 0) return work();
    if (this.#active < maxActive) this.#active++;
    else await this.#waitForSlot(tool, signal);
    try {
      await work();
    } finally {
      const [next] = this.#waiting;
      if (next) next();
      else this.#active--;
    }
  }

  async #waitForSlot(tool: string, signal: AbortSignal): Promise<void> {
    const { maxActive, maxQueued, queueTimeoutMs } = this.limits;
    const shed = (code: string, why: string): PublicMcpError =>
      new PublicMcpError(
        `${this.owner} takes ${maxActive} call(s) at a time, and ${why} (${code}). The call was not made.`,
        code,
        429,
      );
    if (this.#waiting.size >= maxQueued) throw shed("queue_full", `its queue of ${maxQueued} is full`);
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
    if (!this.#waiting.delete(wake)) return;
    throw signal.aborted
      ? new CancelledError(tool)
      : shed("queue_timeout", `no slot came free in ${queueTimeoutMs} ms`);
  }
}
