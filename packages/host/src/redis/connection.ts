import { z } from "zod";
import { connectRedis } from "#host/platform";
import { durationMs } from "../declare/declarations.js";
import { messageOf } from "../errors.js";
import type { Logger } from "../logger.js";
import type { RedisClient } from "../platform/contract.js";

export interface RedisOptions {
  /** `redis://[user:password@]host[:port][/database]`, or `rediss://` for TLS. */
  url: string;
  /** Starts every key. Default `codecall:<the server's name>:`. */
  keyPrefix?: string;
  /** The longest wait for a connection or a reply. Default 2,000. */
  timeoutMs?: number;
  /** What a rate-limited call meets while Redis is down. Default `"refuse"`. */
  whileDown?: "refuse" | "count-locally";
}

const url = z.url({ protocol: /^rediss?$/, error: "Expected a redis:// or rediss:// URL" });

export const redisSchema = z.preprocess(
  (redis) => (typeof redis === "string" ? { url: redis } : redis),
  z.strictObject({
    url,
    keyPrefix: z.string().optional(),
    timeoutMs: durationMs.positive().optional(),
    whileDown: z.enum(["refuse", "count-locally"]).optional(),
  }),
);

/** The Redis or Valkey that a server's instances share. */
export interface SharedRedis {
  /** Runs a Lua script, with the server's `keyPrefix` before each key. Rejects within `timeoutMs` while Redis is down. */
  eval(script: string, keys: readonly string[], args: readonly (string | number)[]): Promise<unknown>;
}

/** A write, since a replica or a full Redis still answers PING. */
const PROBE = "return redis.call('SET', KEYS[1], '', 'PX', 1000)";

export class RedisConnection implements SharedRedis {
  readonly #options: RedisOptions;
  readonly #keyPrefix: string;
  readonly #logger: Logger;
  #client: RedisClient | undefined;
  #up: boolean | undefined;
  #probing: Promise<boolean> | undefined;

  constructor(options: RedisOptions | string, serverName: string, logger: Logger) {
    this.#options = typeof options === "string" ? { url: options } : options;
    this.#keyPrefix = this.#options.keyPrefix ?? `codecall:${serverName}:`;
    this.#logger = logger;
  }

  get countsLocallyWhileDown(): boolean {
    return this.#options.whileDown === "count-locally";
  }

  /** Also succeeds while Redis is down, so that an outage does not keep an instance from starting. */
  async open(): Promise<void> {
    const { url, timeoutMs = 2000 } = this.#options;
    this.#client = await connectRedis({
      url,
      timeoutMs,
      onUp: () => this.#note(true),
      onDown: (error) => this.#note(false, error),
    });
  }

  async eval(script: string, keys: readonly string[], args: readonly (string | number)[]): Promise<unknown> {
    if (!this.#client) throw new Error("The connection to Redis is closed");
    try {
      const prefixed = keys.map((key) => this.#keyPrefix + key);
      const reply = await this.#client.eval(script, prefixed, args);
      this.#note(true);
      return reply;
    } catch (error) {
      this.#note(false, error);
      // Without the client's error, which holds the command and so a run's data.
      throw new Error(`Redis failed: ${messageOf(error)}`);
    }
  }

  /** Probes share one command, since anyone may send them. */
  answers(): Promise<boolean> {
    return (this.#probing ??= this.eval(PROBE, ["v1:probe"], [])
      .then(Boolean, () => false)
      .finally(() => (this.#probing = undefined)));
  }

  close(): void {
    const client = this.#client;
    this.#client = undefined;
    client?.close();
  }

  /** Logs each change once. The URL may hold a password, so only its host is named. */
  #note(up: boolean, error?: unknown): void {
    if (this.#up === up) return;
    this.#up = up;
    const { host } = new URL(this.#options.url);
    if (up) this.#logger.info("Redis is up", { host });
    else this.#logger.error("Redis is down", { host, error: messageOf(error) });
  }
}
