import { MAX_DELAY_MS } from "../data/wait.js";
import { StopError } from "../model/errors.js";

const MAX_TIMERS = 10_000;

interface Wait {
  readonly timer: ReturnType<typeof setTimeout>;
  readonly ms: number;
  readonly dueAt: number;
  resolve(sleptMs: number): void;
}

/** The waits behind one script's `setTimeout`. */
export class ScriptTimers {
  readonly #waits = new Map<string, Wait>();
  #skippedMs = 0;

  /** Gives `ms`, or 0 if it was woken early. */
  sleep(id: string, given: number): Promise<number> {
    if (this.#waits.size >= MAX_TIMERS)
      throw new StopError("MAX_TIMERS", `A script may have at most ${MAX_TIMERS} timers at once.`);
    this.wake(id);
    const ms = Math.min(given, MAX_DELAY_MS);
    return new Promise((resolve) => {
      this.#waits.set(id, { timer: setTimeout(() => this.wake(id, ms), ms), ms, dueAt: this.#now + ms, resolve });
    });
  }

  wake(id: string, sleptMs = 0): void {
    const wait = this.#waits.get(id);
    this.#waits.delete(id);
    clearTimeout(wait?.timer);
    wait?.resolve(sleptMs);
  }

  /** Ends the wait that is due first, as if its time had passed. */
  skip(): void {
    let first: [string, Wait] | undefined;
    for (const each of this.#waits) if (!first || each[1].dueAt < first[1].dueAt) first = each;
    if (!first) return;
    const [id, { dueAt, ms }] = first;
    this.#skippedMs += Math.max(0, dueAt - this.#now);
    this.wake(id, ms);
  }

  clear(): void {
    for (const { timer } of this.#waits.values()) clearTimeout(timer);
    this.#waits.clear();
  }

  get #now(): number {
    return performance.now() + this.#skippedMs;
  }
}
