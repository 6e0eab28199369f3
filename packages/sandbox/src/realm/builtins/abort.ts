import { namedError } from "./named-error.js";

interface AbortEvent {
  readonly type: "abort";
  readonly target: AbortSignal;
  readonly currentTarget: AbortSignal;
}
type Listener = ((event: AbortEvent) => void) | { handleEvent(event: AbortEvent): void };

const INTERNAL = Symbol();
let abort: (signal: AbortSignal, reason: unknown) => void;

export class AbortSignal {
  onabort: ((event: AbortEvent) => void) | null = null;
  #aborted = false;
  #reason: unknown;
  readonly #listeners = new Set<Listener>();
  readonly #dependents: AbortSignal[] = [];
  /** In a realm without timers, a timeout is noticed when the script looks at the signal. */
  #poll: (() => void) | undefined;

  static {
    abort = (signal: AbortSignal, reason: unknown = namedError("AbortError", "This operation was aborted")): void => {
      if (signal.#aborted) return;
      // Every dependent is aborted before the first listener runs.
      const reached = new Set([signal]);
      for (const each of reached) {
        each.#aborted = true;
        each.#reason = reason;
        for (const dependent of each.#dependents) if (!dependent.#aborted) reached.add(dependent);
      }
      // A script has no handler for uncaught errors, so the first that a listener throws goes to whoever aborted.
      const errors = [...reached].flatMap((each) => each.#dispatch());
      if (errors.length > 0) throw errors[0];
    };
  }

  constructor(key?: symbol) {
    if (key !== INTERNAL) throw new TypeError("Get a signal from an AbortController, or from AbortSignal.timeout");
  }

  static abort(reason?: unknown): AbortSignal {
    const signal = new AbortSignal(INTERNAL);
    abort(signal, reason);
    return signal;
  }

  static timeout(ms: number): AbortSignal {
    if (typeof ms !== "number" || !(ms >= 0)) throw new TypeError("AbortSignal.timeout needs a number of milliseconds");
    const signal = new AbortSignal(INTERNAL);
    const expire = (): void => abort(signal, namedError("TimeoutError", "The operation was aborted due to timeout"));
    // Both the timer and the clock are the realm's, which replay.
    if (typeof setTimeout === "function") {
      setTimeout(expire, ms);
    } else {
      const due = Date.now() + ms;
      signal.#poll = () => void (Date.now() >= due && expire());
    }
    return signal;
  }

  static any(signals: Iterable<AbortSignal>): AbortSignal {
    const sources = [...signals];
    if (!sources.every((source) => source instanceof AbortSignal))
      throw new TypeError("AbortSignal.any needs a list of signals");
    const first = sources.find((source) => source.aborted);
    if (first) return AbortSignal.abort(first.reason);
    const signal = new AbortSignal(INTERNAL);
    for (const source of sources) source.#dependents.push(signal);
    signal.#poll = () => sources.forEach((source) => source.#poll?.());
    return signal;
  }

  get aborted(): boolean {
    if (!this.#aborted) this.#poll?.();
    return this.#aborted;
  }

  get reason(): unknown {
    return this.aborted ? this.#reason : undefined;
  }

  throwIfAborted(): void {
    if (this.aborted) throw this.#reason;
  }

  addEventListener(type: string, listener: Listener | null, options?: { signal?: AbortSignal }): void {
    if (type !== "abort" || !listener || options?.signal?.aborted) return;
    this.#listeners.add(listener);
    options?.signal?.addEventListener("abort", () => this.#listeners.delete(listener));
  }

  removeEventListener(type: string, listener: Listener): void {
    if (type === "abort") this.#listeners.delete(listener);
  }

  /** Returns what the listeners threw. */
  #dispatch(): unknown[] {
    const event: AbortEvent = { type: "abort", target: this, currentTarget: this };
    const errors: unknown[] = [];
    for (const listener of [this.onabort, ...this.#listeners]) {
      if (!listener || (listener !== this.onabort && !this.#listeners.has(listener))) continue;
      try {
        if (typeof listener === "function") listener.call(this, event);
        else listener.handleEvent(event);
      } catch (error) {
        errors.push(error);
      }
    }
    return errors;
  }
}

export class AbortController {
  readonly signal = new AbortSignal(INTERNAL);

  abort(reason?: unknown): void {
    abort(this.signal, reason);
  }
}
