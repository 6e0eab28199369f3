import { within } from "../../data/wait.js";

/** How long cancelled requests have to store their runs and answer. */
const WIND_UP_MS = 3000;

/** The requests that have begun and not yet been answered. */
export class OpenRequests {
  readonly #open = new Map<AbortController, Promise<unknown>>();
  #closed = false;

  /** `work` gets a signal that aborts with `signal`, and on `close`. */
  async run<Result>(signal: AbortSignal | undefined, work: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
    if (this.#closed) throw new Error("This CodeCall has been closed");
    const controller = new AbortController();
    // The app's signal may outlive many requests, and gets no listener of ours that could pile up on it.
    const working = work(AbortSignal.any([controller.signal, ...(signal ? [signal] : [])]));
    this.#open.set(controller, working);
    return working.finally(() => this.#open.delete(controller));
  }

  async close(): Promise<void> {
    this.#closed = true;
    for (const controller of this.#open.keys()) controller.abort();
    await within(WIND_UP_MS, Promise.allSettled(this.#open.values()));
  }
}
