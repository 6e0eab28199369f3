import { PublicMcpError } from "./errors.js";
import type { Invocation } from "./request.js";

/** How long cancelled calls have to store their state and answer. */
export const WIND_UP_MS = 3000;
export const SHUTTING_DOWN = "The server is shutting down. Nothing was run; try again shortly";

/** The clients' requests that a server has begun and not yet answered. */
export class OpenRequests {
  draining = false;
  /** Set where no layer above turns new requests away. */
  refusing = false;
  readonly #cancels = new Set<() => void>();
  readonly #waiting = new Set<() => void>();
  #count = 0;

  /** Returns the function that ends it. */
  begin(): () => void {
    this.#count++;
    return () => {
      if (--this.#count === 0) for (const wake of this.#waiting) wake();
    };
  }

  async count<Result>(task: () => Promise<Result>): Promise<Result> {
    const end = this.begin();
    try {
      return await task();
    } finally {
      end();
    }
  }

  /** Runs a served client's request, which `drain` can then abort. */
  async run<Result>(invocation: Invocation, task: () => Promise<Result>): Promise<Result> {
    if (this.refusing) throw new PublicMcpError(SHUTTING_DOWN, "SHUTTING_DOWN", 503);
    // Not `AbortSignal.any` with a signal of the server's: Node keeps a record of every signal derived from one.
    const controller = new AbortController();
    const given = invocation.signals;
    const cancel = (): void => controller.abort(given.find((signal) => signal.aborted)?.reason);
    for (const signal of given) {
      if (signal.aborted) cancel();
      else signal.addEventListener("abort", cancel);
    }
    invocation.signals = [controller.signal];
    this.#cancels.add(cancel);
    try {
      return await this.count(task);
    } finally {
      const unlink = (): void => given.forEach((signal) => signal.removeEventListener("abort", cancel));
      // On stdio, a reply that cannot be written aborts the request after its task has ended. Over HTTP, so does one that can.
      if (invocation.request.context.transport === "stdio") setTimeout(unlink);
      else unlink();
      this.#cancels.delete(cancel);
    }
  }

  /** Waits for them to end, and cancels what is left after `ms`. Resolves to whether it all ended by itself. */
  async drain(ms: number): Promise<boolean> {
    this.draining = true;
    if (await this.idle(ms)) return true;
    this.refusing = true;
    for (const cancel of this.#cancels) cancel();
    await this.idle(WIND_UP_MS);
    return false;
  }

  /** Resolves to false if there is still one open after `ms`. */
  async idle(ms: number): Promise<boolean> {
    if (this.#count === 0) return true;
    return new Promise((resolve) => {
      const wake = (): void => {
        clearTimeout(timer);
        this.#waiting.delete(wake);
        resolve(this.#count === 0);
      };
      const timer = setTimeout(wake, ms);
      this.#waiting.add(wake);
    });
  }
}
