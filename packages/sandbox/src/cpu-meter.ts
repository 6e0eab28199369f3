import type { Executor } from "./protocol.js";
import { after, type Timer } from "./timers.js";

const LEAST_WAIT_MS = 10;

/**
 * Enforces a CPU budget on a worker from outside, since a script stuck in one built-in call never yields to a check
 * of its own. Where the platform has no CPU clock for a thread, the time that the guest is not waiting stands in.
 */
export class CpuMeter {
  readonly #executor: Executor;
  readonly #budgetMs: number;
  readonly #onSpent: () => void;
  readonly #startedAtCpuMs: number | Promise<number> | undefined;
  #busyMs = 0;
  #busySince: number | undefined = performance.now();
  #timer: Timer | undefined;

  constructor(executor: Executor, budgetMs: number, onSpent: () => void) {
    this.#executor = executor;
    this.#budgetMs = budgetMs;
    this.#onSpent = onSpent;
    this.#startedAtCpuMs = executor.cpuMs?.();
    this.#checkIn(budgetMs);
  }

  get needsIdleReports(): boolean {
    return this.#startedAtCpuMs === undefined;
  }

  pause(): void {
    this.#busyMs = this.#busyTotalMs();
    this.#busySince = undefined;
  }

  resume(): void {
    this.#busySince ??= performance.now();
  }

  stop(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
  }

  #busyTotalMs(): number {
    return this.#busyMs + (this.#busySince === undefined ? 0 : performance.now() - this.#busySince);
  }

  #checkIn(delayMs: number): void {
    this.#timer = after(Math.max(delayMs, LEAST_WAIT_MS), () => void this.#check());
  }

  async #check(): Promise<void> {
    const [from, to] = await Promise.all([this.#startedAtCpuMs, this.#executor.cpuMs?.()]);
    if (this.#timer === undefined) return;
    const usedMs = from === undefined || to === undefined ? this.#busyTotalMs() : to - from;
    if (usedMs < this.#budgetMs) this.#checkIn(this.#budgetMs - usedMs);
    else this.#onSpent();
  }
}
