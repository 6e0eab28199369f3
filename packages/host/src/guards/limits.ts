import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js";
import { z } from "zod";
import { callback, durationMs } from "../declare/declarations.js";
import type { RequestContext } from "../identity.js";
import type { MaybePromise } from "../maybe.js";

export interface PartitionContext {
  sessionId: string;
  clientIp?: string;
  userId?: string;
}

/**
 * Who shares a count. Default `"global"`: everyone. Callers that lack the value share one, and a request without a
 * session counts under its caller.
 */
export type PartitionBy = "global" | "session" | "ip" | "userId" | ((ctx: PartitionContext) => string);

/** A sliding window. */
export interface RateLimit {
  maxRequests: number;
  /** Default 60,000. */
  windowMs?: number;
  partitionBy?: PartitionBy;
}

/** Counted in this process. */
export interface Concurrency {
  maxConcurrent: number;
  /** How long a call waits for a slot. Default 0: it is refused at once. */
  queueTimeoutMs?: number;
  partitionBy?: PartitionBy;
}

export interface Timeout {
  /** Then the tool's signal aborts and its slot is freed. It may still finish its work. */
  executeMs: number;
}

export interface RateLimitVerdict {
  allowed: boolean;
  remaining: number;
  /** Until the oldest counted request leaves the window. */
  resetMs: number;
  /** Set when the request is refused. */
  retryAfterMs?: number;
}

/** Where rate limits count. */
export interface RateLimitStore {
  /** In one step: counts a request under `key`, unless the last `windowMs` already hold `maxRequests`. */
  take(key: string, maxRequests: number, windowMs: number): MaybePromise<RateLimitVerdict>;
}

export interface ThrottleConfig {
  /** Default true. False lifts every rate and concurrency limit, the tools' own too, and `defaultTimeout`. */
  enabled?: boolean;
  /** Default: the server's `redis`, else this process's memory. While it fails, limited calls fail. */
  storage?: RateLimitStore;
  /** Starts every key in `storage`. Default `"mcp:guard:"`. */
  keyPrefix?: string;
  /** Counts the calls of all tools together, and is checked first. */
  global?: RateLimit;
  /** Counts clients' calls. The calls that a tool makes run under its slot. */
  globalConcurrency?: Concurrency;
  defaultRateLimit?: RateLimit;
  defaultConcurrency?: Concurrency;
  defaultTimeout?: Timeout;
}

const partitionBy = z.union([z.enum(["global", "session", "ip", "userId"]), callback]).optional();
const count = z.int().positive();

export const limitSchemas = {
  rateLimit: z.strictObject({ maxRequests: count, windowMs: z.number().positive().optional(), partitionBy }).optional(),
  concurrency: z
    .strictObject({ maxConcurrent: count, queueTimeoutMs: durationMs.nonnegative().optional(), partitionBy })
    .optional(),
  timeout: z.strictObject({ executeMs: durationMs.positive() }).optional(),
};

export const throttleSchema = z.strictObject({
  enabled: z.boolean().optional(),
  storage: z.object({ take: callback }).optional(),
  keyPrefix: z.string().optional(),
  global: limitSchemas.rateLimit,
  globalConcurrency: limitSchemas.concurrency,
  defaultRateLimit: limitSchemas.rateLimit,
  defaultConcurrency: limitSchemas.concurrency,
  defaultTimeout: limitSchemas.timeout,
});

/** What the guards know of a caller, from a tool's `context`. A request without a session counts under its caller. */
export function buildPartitionContext(context?: RequestContext): PartitionContext {
  const clientIp = context?.metadata.clientIp;
  const userId = context?.signedIn ? (context.authInfo.user?.sub ?? context.caller) : undefined;
  return {
    sessionId: context?.sessionId ?? context?.caller ?? "anonymous",
    ...(clientIp !== undefined && { clientIp }),
    ...(userId !== undefined && { userId }),
  };
}

/** Callers that lack the chosen value share one count, under null, which no value can spell. */
export function partitionKey(name: string | null, by: PartitionBy | undefined, ctx: PartitionContext): string {
  if (typeof by === "function") return JSON.stringify([name, "custom", shortened(String(by(ctx)))]);
  const values = { global: null, session: ctx.sessionId, ip: ctx.clientIp, userId: ctx.userId };
  return JSON.stringify([name, by ?? "global", shortened(values[by ?? "global"] ?? null)]);
}

const MAX_VALUE_CHARS = 256;

/** A caller may choose the value, and so its length. The digest is in an array, which no value can spell. */
function shortened(value: string | null): string | string[] | null {
  return value && value.length > MAX_VALUE_CHARS ? [bytesToHex(sha256(utf8ToBytes(JSON.stringify(value))))] : value;
}
