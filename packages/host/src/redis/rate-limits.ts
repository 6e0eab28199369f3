import { PublicMcpError } from "../errors.js";
import type { RateLimitStore, RateLimitVerdict } from "../guards/limits.js";
import { MemoryRateLimitStore } from "../guards/sliding-window.js";
import type { RedisConnection } from "./connection.js";

/** Layout 1: a list of the times of the counted requests, oldest first. Another layout takes another prefix. */
const LAYOUT = "v1:limit:";

/** Times are Redis's own, so the instances' clocks need not agree. */
const TAKE = `
local max, window = tonumber(ARGV[1]), tonumber(ARGV[2])
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local oldest = tonumber(redis.call('LINDEX', KEYS[1], 0))
while oldest and oldest + window <= now do
  redis.call('LPOP', KEYS[1])
  oldest = tonumber(redis.call('LINDEX', KEYS[1], 0))
end
local used = redis.call('LLEN', KEYS[1])
if used < max then
  redis.call('RPUSH', KEYS[1], now)
  redis.call('PEXPIRE', KEYS[1], ARGV[2])
end
return { used, math.min(window, (oldest or now) + window - now) }`;

/** An exact sliding window that every instance shares. */
export class RedisRateLimitStore implements RateLimitStore {
  readonly #redis: RedisConnection;
  readonly #local = new MemoryRateLimitStore();

  constructor(redis: RedisConnection) {
    this.#redis = redis;
  }

  async take(key: string, maxRequests: number, windowMs: number): Promise<RateLimitVerdict> {
    try {
      const reply = await this.#redis.eval(TAKE, [LAYOUT + key], [maxRequests, Math.ceil(windowMs)]);
      const [used, resetMs] = reply as [number, number];
      return used < maxRequests
        ? { allowed: true, remaining: maxRequests - used - 1, resetMs }
        : { allowed: false, remaining: 0, resetMs, retryAfterMs: resetMs };
    } catch (cause) {
      if (this.#redis.countsLocallyWhileDown) return this.#local.take(key, maxRequests, windowMs);
      const message = "The rate limit cannot be checked right now, so the call was not made. Try again shortly";
      throw new PublicMcpError(message, "RATE_LIMIT_UNAVAILABLE", 503, { cause });
    }
  }
}
