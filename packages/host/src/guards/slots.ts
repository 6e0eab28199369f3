import PQueue from "p-queue";
import { CancelledError, ConcurrencyLimitError } from "../errors.js";
import type { Concurrency } from "./limits.js";

type Release = () => void;

interface Pool {
  readonly queue: PQueue;
  /** p-queue counts a slot as taken for a few microtasks after its release, in which the next call may arrive. */
  readonly holders: Set<Release>;
}

/** Counting semaphores by key. A key takes no memory while nobody holds it. */
export class Slots {
  readonly #pools = new Map<string, Pool>();
  readonly #refusals = new Set<() => void>();

  /** Resolves to the function that gives the slot back. `name` is for the error. */
  async acquire(key: string, name: string, limit: Concurrency, signal?: AbortSignal): Promise<Release> {
    const { maxConcurrent, queueTimeoutMs } = limit;
    const pool = this.#pools.get(key) ?? {
      queue: new PQueue().on("idle", () => this.#pools.delete(key)),
      holders: new Set(),
    };
    // On a new queue this emits "idle", so it comes before the key is set.
    pool.queue.concurrency = maxConcurrent;
    this.#pools.set(key, pool);
    if (pool.holders.size + pool.queue.size < maxConcurrent) return new Promise((grant) => void hold(pool, grant));
    const release = queueTimeoutMs && !signal?.aborted && (await this.#wait(pool, queueTimeoutMs, signal));
    if (release) return release;
    throw signal?.aborted ? new CancelledError(name, signal.reason) : new ConcurrencyLimitError(name, maxConcurrent);
  }

  refuseWaiting(): void {
    for (const refuse of this.#refusals) refuse();
  }

  #wait(pool: Pool, timeoutMs: number, shared: AbortSignal | undefined): Promise<Release | undefined> {
    // A signal of its own, since Node warns when many waiters listen to one.
    const signal = AbortSignal.any(shared ? [shared] : []);
    // Aborts only during the wait: p-queue frees the slot of an aborted task even while its work goes on.
    const waiting = new AbortController();
    const refuse = (): void => waiting.abort();
    const timer = setTimeout(refuse, timeoutMs);
    signal.addEventListener("abort", refuse);
    this.#refusals.add(refuse);
    return new Promise((resolve) => {
      const settle = (release?: Release): void => {
        clearTimeout(timer);
        signal.removeEventListener("abort", refuse);
        this.#refusals.delete(refuse);
        resolve(release);
      };
      hold(pool, settle, waiting.signal).catch(() => settle());
    });
  }
}

/** Queues a task that lasts from `grant` until the release. Rejects only if `signal` aborts. */
function hold({ queue, holders }: Pool, grant: (release: Release) => void, signal?: AbortSignal): Promise<void> {
  const task = (): Promise<void> =>
    new Promise((end) => {
      holders.add(end);
      grant(() => {
        holders.delete(end);
        end();
      });
    });
  return queue.add(task, { signal });
}
