import type { Redis } from "ioredis";
import type { RedisClient, RedisClientOptions } from "./contract.js";

const MAX_RETRY_DELAY_MS = 1000;

/** Resolves once the first attempt to connect has ended, either way. It goes on trying until it is closed. */
export async function connectRedis({ url, timeoutMs, onUp, onDown }: RedisClientOptions): Promise<RedisClient> {
  const ioredis = await import("ioredis").catch((cause: unknown) => {
    throw new Error("The redis option needs the ioredis package. Run: npm install ioredis", { cause });
  });
  const client: Redis = new ioredis.Redis(url, {
    connectTimeout: timeoutMs,
    commandTimeout: timeoutMs,
    // A server that hangs, or a route that drops packets, closes no socket.
    socketTimeout: timeoutMs,
    disconnectTimeout: 0,
    // A command is sent once, and now or never: whoever asked has been told that it failed.
    enableOfflineQueue: false,
    autoResendUnfulfilledCommands: false,
    maxRetriesPerRequest: 0,
    retryStrategy: (attempt) => Math.min(attempt * 100, MAX_RETRY_DELAY_MS),
    // After a failover, the old primary refuses writes and its name leads to the new one.
    reconnectOnError: ({ message }) => message.includes("READONLY"),
  });
  client.on("ready", onUp).on("error", onDown);
  await new Promise((settle) => client.once("ready", settle).once("error", settle).once("close", settle));
  return {
    eval: (script, keys, args) => client.call("EVAL", [script, keys.length, ...keys, ...args]),
    close: () => client.disconnect(),
  };
}
