import type { RunLease } from "codecall/core";
import type { RunHold, RunRelease, TrackingRunStore } from "#core/stores";
import { CLAIM, FIND_MARKED, HOLD_OF, READ, RELEASE, REQUEST_CANCEL, UNMARK, WRITE } from "./redis-scripts.js";

/** Another layout takes another prefix. */
const LAYOUT = "v1:";

type Arguments = readonly (string | number)[];

/** Runs a Lua script, and rejects while Redis is down. */
interface Redis {
  eval(script: string, keys: readonly string[], args: Arguments): Promise<unknown>;
}

/** Keeps runs where every instance finds them. */
export class RedisRunStore implements TrackingRunStore {
  readonly tracking = "durable";
  #turn = 0;

  constructor(private readonly redis: Redis) {}

  async claim(key: string, lease: RunLease): Promise<Record<string, string> | "busy"> {
    const reply = (await this.#asHolder(CLAIM, key, lease)) as string[] | "busy";
    return reply === "busy" ? reply : fieldsOf(reply);
  }

  async write(
    key: string,
    lease: RunLease,
    fields: Record<string, string>,
    marks: readonly string[] = [],
  ): Promise<boolean> {
    return (await this.#asHolder(WRITE, key, lease, [marks.length, ...marks, ...Object.entries(fields).flat()])) === 1;
  }

  async release(key: string, lease: RunLease, how?: RunRelease): Promise<void> {
    await this.#asHolder(RELEASE, key, lease, how && [how.outcome, how.owner, how.chars]);
  }

  async findMarked(marks: readonly string[]): Promise<string[]> {
    return [...new Set((await this.#run(FIND_MARKED, ["", ...marks])) as string[])];
  }

  async unmark(key: string): Promise<void> {
    await this.#run(UNMARK, [key]);
  }

  async read(key: string): Promise<Record<string, string>> {
    return fieldsOf((await this.#run(READ, [key])) as string[]);
  }

  async holdOf(key: string): Promise<RunHold> {
    const [renewal, cancelRequested] = (await this.#run(HOLD_OF, [key])) as [string, number];
    return { renewal: renewal || undefined, cancelRequested: cancelRequested === 1 };
  }

  async requestCancel(key: string): Promise<void> {
    await this.#run(REQUEST_CANCEL, [key]);
  }

  #asHolder(script: string, key: string, { holder, leaseMs, ttlMs }: RunLease, rest: Arguments = []): Promise<unknown> {
    return this.#run(script, [key, holder, leaseMs, ttlMs, ++this.#turn, ...rest]);
  }

  #run(script: string, args: Arguments): Promise<unknown> {
    return this.redis.eval(script, [LAYOUT], args);
  }
}

function fieldsOf(hash: readonly string[]): Record<string, string> {
  const pairs = hash.flatMap((name, at) => (at % 2 === 0 && !name.startsWith("#") ? [[name, hash[at + 1]]] : []));
  return Object.fromEntries(pairs);
}
