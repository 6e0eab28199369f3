import { LRUCache } from "lru-cache";
import type { FailedOutcome } from "../model/source.js";
import { failed } from "../sources/failures.js";
import type { SpendCall } from "./services.js";

const WINDOW_MS = 60_000;
const MAX_CALLERS = 100_000;

export function rateLimited(retryAfterMs: number): FailedOutcome {
  const retryAfterSeconds = Math.ceil(retryAfterMs / 1000);
  const message = `Rate limit exceeded. Retry after ${retryAfterSeconds} seconds`;
  return { ...failed("none", "RATE_LIMIT_EXCEEDED", message), retryAfterSeconds };
}

/** Counts each caller's calls of the last minute, in this process. */
export function localCallBudget(): SpendCall {
  let windows: LRUCache<string, number[]> | undefined;
  return async ({ caller: { id = "anonymous" } }, perMinute) => {
    windows ??= new LRUCache({ max: MAX_CALLERS });
    const now = performance.now();
    const times = windows.get(id) ?? [];
    while (now - (times[0] ?? now) >= WINDOW_MS) times.shift();
    if (times.length >= perMinute) return rateLimited((times[0] ?? now) + WINDOW_MS - now);
    times.push(now);
    windows.set(id, times);
    return undefined;
  };
}
