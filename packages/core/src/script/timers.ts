import { MAX_DELAY_MS } from "../data/wait.js";
import { StopError } from "../model/errors.js";

const MAX_TIMERS = 10_000;

/** The waits behind one script's `setTimeout`. */
export class ScriptTimers {
  readonly #waits = new Map<string, { timer: ReturnType<typeof setTimeout>; wake(): void }>();

  sleep(id: string, ms: number): Promise<void> {
    if (this.#waits.size >= MAX_TIMERS)
      throw new StopError("MAX_TIMERS", `A script may have at most ${MAX_TIMERS} timers at once.`);
    this.wake(id);
    return new Promise((wake) => {
      this.#waits.set(id, { timer: setTimeout(() => this.wake(id), Math.min(ms, MAX_DELAY_MS)), wake });
    });
  }

  wake(id: string): void {
    const wait = this.#waits.get(id);
    this.#waits.delete(id);
    clearTimeout(wait?.timer);
    wait?.wake();
  }

  clear(): void {
    for (const { timer } of this.#waits.values()) clearTimeout(timer);
    this.#waits.clear();
  }
}
