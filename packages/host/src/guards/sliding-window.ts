import type { RateLimitStore, RateLimitVerdict } from "./limits.js";

interface Window {
  /** When each counted request leaves the window, soonest first. Those before `start` have left. */
  expiries: number[];
  start: number;
}

const FIRST_SWEEP_SIZE = 1024;

/** An exact sliding window in memory. It needs no timer: idle keys are swept whenever their number has doubled. */
export class MemoryRateLimitStore implements RateLimitStore {
  readonly #windows = new Map<string, Window>();
  #sweepAtSize = FIRST_SWEEP_SIZE;

  take(key: string, maxRequests: number, windowMs: number): RateLimitVerdict {
    const now = performance.now();
    const window = this.#windows.get(key) ?? this.#open(key, now);
    while ((window.expiries[window.start] ?? Infinity) <= now) window.start++;
    if (window.start * 2 > window.expiries.length) {
      window.expiries = window.expiries.slice(window.start);
      window.start = 0;
    }
    const used = window.expiries.length - window.start;
    const oldest = window.expiries[window.start];
    const resetMs = oldest === undefined ? windowMs : Math.min(windowMs, Math.ceil(oldest - now));
    if (used >= maxRequests) return { allowed: false, remaining: 0, resetMs, retryAfterMs: resetMs };
    window.expiries.push(now + windowMs);
    return { allowed: true, remaining: maxRequests - used - 1, resetMs };
  }

  clear(): void {
    this.#windows.clear();
  }

  #open(key: string, now: number): Window {
    if (this.#windows.size >= this.#sweepAtSize) {
      for (const [idle, { expiries }] of this.#windows) if ((expiries.at(-1) ?? 0) <= now) this.#windows.delete(idle);
      this.#sweepAtSize = Math.max(FIRST_SWEEP_SIZE, this.#windows.size * 2);
    }
    const window: Window = { expiries: [], start: 0 };
    this.#windows.set(key, window);
    return window;
  }
}
