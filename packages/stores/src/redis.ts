// Layout 1: a run is one hash. Beside its own fields are `#holder`, `#until` (when the claim lapses, by Redis's clock)
// and `#turn` (the holder's last write). With one key, a claim cannot outlive the journal that it guards.
import type { RunLease, RunStore } from "codecall/core";

/** Another layout takes another prefix. */
const LAYOUT = "v1:run:";

const PRELUDE = `
local key, holder, leaseMs, ttlMs = KEYS[1], ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3])
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local held = redis.call('HMGET', key, '#holder', '#until', '#turn')
local function renew()
  redis.call('HSET', key, '#holder', holder, '#until', now + leaseMs, '#turn', ARGV[4])
  redis.call('PEXPIRE', key, string.format('%d', leaseMs + ttlMs))
end`;

/** A holder may claim twice, since the reply to its first attempt can be lost. */
const CLAIM = `${PRELUDE}
if held[1] and held[1] ~= holder and tonumber(held[2]) > now then return 'busy' end
renew()
return redis.call('HGETALL', key)`;

/**
 * A lapsed claim is still good until someone else takes the run. A write that was given up on may arrive after a later
 * one, over the old connection, and must not undo it.
 */
const WRITE = `${PRELUDE}
if held[1] ~= holder or tonumber(held[3]) > tonumber(ARGV[4]) then return 0 end
renew()
for i = 5, #ARGV, 2 do redis.call('HSET', key, ARGV[i], ARGV[i + 1]) end
return 1`;

const RELEASE = `${PRELUDE}
if held[1] ~= holder then return 0 end
redis.call('HDEL', key, '#holder', '#until', '#turn')
return redis.call('PEXPIRE', key, ARGV[3])`;

/** Runs a Lua script, and rejects while Redis is down. */
interface Redis {
  eval(script: string, keys: readonly string[], args: readonly (string | number)[]): Promise<unknown>;
}

/** Keeps runs where every instance finds them. */
export class RedisRunStore implements RunStore {
  #turn = 0;

  constructor(private readonly redis: Redis) {}

  async claim(key: string, lease: RunLease): Promise<Record<string, string> | "busy"> {
    const reply = (await this.#run(CLAIM, key, lease)) as string[] | "busy";
    if (reply === "busy") return reply;
    const pairs = reply.flatMap((name, at) => (at % 2 === 0 && !name.startsWith("#") ? [[name, reply[at + 1]]] : []));
    return Object.fromEntries(pairs);
  }

  async write(key: string, lease: RunLease, fields: Record<string, string>): Promise<boolean> {
    return (await this.#run(WRITE, key, lease, Object.entries(fields).flat())) === 1;
  }

  async release(key: string, lease: RunLease): Promise<void> {
    await this.#run(RELEASE, key, lease);
  }

  #run(script: string, key: string, { holder, leaseMs, ttlMs }: RunLease, rest: string[] = []): Promise<unknown> {
    return this.redis.eval(script, [LAYOUT + key], [holder, leaseMs, ttlMs, ++this.#turn, ...rest]);
  }
}
