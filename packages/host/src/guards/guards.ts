import { check } from "../declare/declarations.js";
import type { Logger } from "../logger.js";
import {
  type Concurrency,
  type PartitionContext,
  type RateLimit,
  type RateLimitVerdict,
  type ThrottleConfig,
  type Timeout,
  buildPartitionContext,
  partitionKey,
  throttleSchema,
} from "./limits.js";
import { MemoryRateLimitStore } from "./sliding-window.js";
import { Slots } from "./slots.js";

export interface GuardManager {
  /** Counts one request under `name`. Without `limit`, `defaultRateLimit` applies. */
  checkRateLimit(name: string, limit?: RateLimit, partition?: PartitionContext): Promise<RateLimitVerdict>;
  /** Counts one request against `global`. */
  checkGlobalRateLimit(partition?: PartitionContext): Promise<RateLimitVerdict>;
  /** Forgets the counts in memory. */
  destroy(): Promise<void>;
}

/** Rate limits of one's own, apart from the server's. `logger` is told of each refusal, at debug level. */
export async function createGuardManager(options: {
  config: ThrottleConfig;
  logger?: Pick<Logger, "debug">;
}): Promise<GuardManager> {
  check(throttleSchema, options?.config, "guard config");
  return new Guards(options.config, options.logger);
}

const DEFAULT_WINDOW_MS = 60_000;
const holdNothing = (): void => {};

export class Guards implements GuardManager {
  readonly #enabled: boolean;
  readonly #config: ThrottleConfig;
  readonly #logger: Pick<Logger, "debug"> | undefined;
  readonly #memory = new MemoryRateLimitStore();
  readonly #slots = new Slots();

  constructor(config: ThrottleConfig = {}, logger?: Pick<Logger, "debug">) {
    this.#enabled = config.enabled !== false;
    this.#config = this.#enabled ? config : {};
    this.#logger = logger;
  }

  limitsRate(own: RateLimit | undefined): boolean {
    return this.#enabled && (own ?? this.#config.defaultRateLimit ?? this.#config.global) !== undefined;
  }

  limitsConcurrency(own: Concurrency | undefined): boolean {
    return this.#enabled && (own ?? this.#config.defaultConcurrency ?? this.#config.globalConcurrency) !== undefined;
  }

  timeoutMs(own: Timeout | undefined): number | undefined {
    return (own ?? this.#config.defaultTimeout)?.executeMs;
  }

  checkRateLimit(name: string, limit?: RateLimit, partition?: PartitionContext): Promise<RateLimitVerdict> {
    return this.#take(name, limit ?? this.#config.defaultRateLimit, partition);
  }

  checkGlobalRateLimit(partition?: PartitionContext): Promise<RateLimitVerdict> {
    return this.#take(null, this.#config.global, partition);
  }

  async acquireSlot(
    { name, fullName }: { name: string; fullName: string },
    own: Concurrency | undefined,
    partition: PartitionContext,
    signal: AbortSignal,
  ): Promise<() => void> {
    const limit = own ?? this.#config.defaultConcurrency;
    if (!limit) return holdNothing;
    return this.#slots.acquire(partitionKey(fullName, limit.partitionBy, partition), name, limit, signal);
  }

  async acquireGlobalSlot(partition: PartitionContext, signal: AbortSignal): Promise<() => void> {
    const limit = this.#config.globalConcurrency;
    if (!limit) return holdNothing;
    return this.#slots.acquire(partitionKey(null, limit.partitionBy, partition), "global", limit, signal);
  }

  async destroy(): Promise<void> {
    this.#memory.clear();
    this.#slots.refuseWaiting();
  }

  async #take(
    name: string | null,
    limit: RateLimit | undefined,
    partition = buildPartitionContext(),
  ): Promise<RateLimitVerdict> {
    if (!this.#enabled || !limit) return { allowed: true, remaining: Infinity, resetMs: 0 };
    const { storage = this.#memory, keyPrefix = "mcp:guard:" } = this.#config;
    const key = keyPrefix + partitionKey(name, limit.partitionBy, partition);
    const verdict = await storage.take(key, limit.maxRequests, limit.windowMs ?? DEFAULT_WINDOW_MS);
    if (!verdict.allowed) this.#logger?.debug("A rate limit refused a request", { limit: name ?? "global" });
    return verdict;
  }
}
