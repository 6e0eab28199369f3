import { CancelledError, ConcurrencyLimitError } from "../errors.js";
import type { Concurrency } from "./limits.js";

interface Pool {
  held: number;
  /** In the order of arrival. Called with true to hand over a slot, and with false to refuse. */
  readonly waiting: Set<(granted: boolean) => void>;
}

/** Counting semaphores by key. A key takes no memory while nobody holds it. */
export class Slots {
  readonly #pools = new Map<string, Pool>();

  /** Resolves to the function that gives the slot back. `name` is for the error. */
  async acquire(key: string, name: string, limit: Concurrency, signal?: AbortSignal): Promise<() => void> {
    const pool = this.#pools.get(key) ?? { held: 0, waiting: new Set() };
    this.#pools.set(key, pool);
    if (pool.held < limit.maxConcurrent) pool.held++;
    else if (!(await wait(pool, limit.queueTimeoutMs ?? 0, signal))) {
      throw signal?.aborted
        ? new CancelledError(name, signal.reason)
        : new ConcurrencyLimitError(name, limit.maxConcurrent);
    }
    let released = false;
    return () => {
      if (released) return;
      released = true;
      const [next] = pool.waiting;
      if (next) next(true);
      else if (--pool.held === 0) this.#pools.delete(key);
    };
  }

  refuseWaiting(): void {
    for (const { waiting } of this.#pools.values()) for (const settle of waiting) settle(false);
  }
}

function wait({ waiting }: Pool, timeoutMs: number, shared: AbortSignal | undefined): Promise<boolean> | false {
  if (timeoutMs === 0 || shared?.aborted) return false;
  // A signal of its own, since Node warns when many waiters listen to one.
  const signal = AbortSignal.any(shared ? [shared] : []);
  return new Promise((resolve) => {
    const settle = (granted: boolean): void => {
      clearTimeout(timer);
      signal.removeEventListener("abort", giveUp);
      waiting.delete(settle);
      resolve(granted);
    };
    const giveUp = (): void => settle(false);
    const timer = setTimeout(giveUp, timeoutMs);
    signal.addEventListener("abort", giveUp);
    waiting.add(settle);
  });
}
