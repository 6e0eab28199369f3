import { budgetBytes } from "../memory/budgets.js";
import type { RateLimitStore, RateLimitVerdict } from "./limits.js";

interface Window {
  /** When each counted request leaves the window, soonest first. Those before `start` have left. */
  expiries: number[];
  start: number;
}

const FIRST_SWEEP_SIZE = 1024;
const FULL_SWEEP_MS = 1000;
/** What a key takes besides its text, with room for its first expiries. */
const KEY_BYTES = 320;
const EXPIRY_BYTES = 12;

/**
 * An exact sliding window in memory. It needs no timer: idle keys are swept whenever their number has doubled. When it
 * is full it refuses new keys, since to forget an old one would lift its limit.
 */
export class MemoryRateLimitStore implements RateLimitStore {
  readonly #windows = new Map<string, Window>();
  #sweepAtSize = FIRST_SWEEP_SIZE;
  readonly #maxBytes = budgetBytes("rateLimitCounts");
  #bytes = 0;
  #sweptAt = -Infinity;

  take(key: string, maxRequests: number, windowMs: number): RateLimitVerdict {
    const now = performance.now();
    const window = this.#windows.get(key) ?? this.#open(key, now);
    if (!window) return { allowed: false, remaining: 0, resetMs: FULL_SWEEP_MS, retryAfterMs: FULL_SWEEP_MS };
    while ((window.expiries[window.start] ?? Infinity) <= now) window.start++;
    if (window.start * 2 > window.expiries.length) {
      this.#bytes -= window.start * EXPIRY_BYTES;
      window.expiries = window.expiries.slice(window.start);
      window.start = 0;
    }
    const used = window.expiries.length - window.start;
    const oldest = window.expiries[window.start];
    const resetMs = oldest === undefined ? windowMs : Math.min(windowMs, Math.ceil(oldest - now));
    if (used >= maxRequests) return { allowed: false, remaining: 0, resetMs, retryAfterMs: resetMs };
    window.expiries.push(now + windowMs);
    this.#bytes += EXPIRY_BYTES;
    return { allowed: true, remaining: maxRequests - used - 1, resetMs };
  }

  clear(): void {
    this.#windows.clear();
    this.#bytes = 0;
  }

  #open(key: string, now: number): Window | undefined {
    const isFull = (): boolean => this.#bytes >= this.#maxBytes;
    if (this.#windows.size >= this.#sweepAtSize || (isFull() && now - this.#sweptAt >= FULL_SWEEP_MS)) this.#sweep(now);
    if (isFull()) return undefined;
    const window: Window = { expiries: [], start: 0 };
    this.#windows.set(key, window);
    this.#bytes += bytesOf(key, window);
    return window;
  }

  #sweep(now: number): void {
    for (const [key, window] of this.#windows) {
      if ((window.expiries.at(-1) ?? 0) > now) continue;
      this.#windows.delete(key);
      this.#bytes -= bytesOf(key, window);
    }
    this.#sweepAtSize = Math.max(FIRST_SWEEP_SIZE, this.#windows.size * 2);
    this.#sweptAt = now;
  }
}

function bytesOf(key: string, { expiries }: Window): number {
  return KEY_BYTES + key.length * 2 + expiries.length * EXPIRY_BYTES;
}
