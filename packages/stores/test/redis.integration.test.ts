import { setTimeout as pass } from "node:timers/promises";
import { expect, test } from "vitest";
import { RedisRunStore } from "#stores/redis";
import { startRedis } from "../../host/test/redis-server.js";
import { direct } from "../../host/test/support.js";
import { leave, lease, MI, remaining, testContract, testFullShare } from "./contract.js";

async function connect() {
  const { url } = await startRedis("--appendonly", "no");
  return (await direct({ redis: { url, keyPrefix: "app:" } })).scope.redis;
}

/** Fails on a key that does not expire. */
async function keysIn(redis) {
  const names = (await redis.eval("return redis.call('KEYS', '*')", [], [])).sort();
  for (const name of names)
    expect(await redis.eval("return redis.call('PTTL', ARGV[1])", [], [name]), name).toBeGreaterThan(0);
  return names;
}

const open = async () => new RedisRunStore(await connect());
testContract({ open, pass, tracking: "durable" });
testFullShare(open);

test("every key has the prefix and expires, and an unmarked or deleted run leaves none behind", async () => {
  const redis = await connect();
  const store = new RedisRunStore(redis);
  const kept = ["app:v1:run:k", "app:v1:share-expiry:ann", "app:v1:share-order:ann", "app:v1:share:ann"];
  await leave(store, "k", { marks: ["m"] });
  expect(await keysIn(redis)).toEqual(["app:v1:mark:m", "app:v1:marks:k", ...kept]);
  await store.unmark("k");
  expect(await keysIn(redis)).toEqual(kept);
  await leave(store, "k", { marks: ["m"], outcome: "unmark" });
  expect(await keysIn(redis)).toEqual(kept);
  await leave(store, "k", { marks: ["m"], outcome: "delete" });
  await store.claim("empty", lease("a"));
  await store.write("empty", lease("a"), {}, ["m"]);
  await store.requestCancel("empty");
  await store.release("empty", lease("a"), { owner: "ann", chars: 0, outcome: "keep" });
  await store.requestCancel("unknown");
  await store.unmark("unknown");
  expect(await keysIn(redis)).toEqual([]);
});

test("a run that an instance of 0.1.0 holds does not make way, and is not cancelled for an earlier holder", async () => {
  const redis = await connect();
  const store = new RedisRunStore(redis);
  await store.claim("run", lease("a"));
  await store.write("run", lease("a"), { head: "1" });
  await store.requestCancel("run");
  await store.release("run", lease("a"), { owner: "ann", chars: 60 * MI, outcome: "keep" });
  const claim = ["#holder", "old", "#until", Date.now() + 60_000, "#turn", 1];
  await redis.eval("return redis.call('HSET', KEYS[1], unpack(ARGV))", ["v1:run:run"], claim);
  await leave(store, "new", { chars: 60 * MI });
  expect(await remaining(store, "run", "new")).toEqual(["run", "new"]);
  expect(await store.holdOf("run")).toEqual({ renewal: expect.any(String), cancelRequested: false });
});

test("a write that arrives after a later one does not undo it", async () => {
  const redis = await connect();
  let deliverLate;
  const store = new RedisRunStore({
    async eval(...command) {
      if (!command[2].includes("unsent")) return redis.eval(...command);
      deliverLate = () => redis.eval(...command);
      throw new Error("Command timed out");
    },
  });
  await store.claim("run", lease("a"));
  await expect(store.write("run", lease("a"), { "call:0": "unsent" })).rejects.toThrow("timed out");
  await store.write("run", lease("a"), { "call:0": "done" });
  await deliverLate();
  expect(await store.claim("run", lease("a"))).toEqual({ "call:0": "done" });
});

test("a run of the largest size is stored in one write, and asking for an unknown run leaves no key", async () => {
  const { scope } = await direct({ redis: { url: (await startRedis()).url, timeoutMs: 30_000 } });
  const store = new RedisRunStore(scope.redis);
  await store.claim("unknown", lease("a"));
  await store.release("unknown", lease("a"));
  expect(await scope.redis.eval("return redis.call('DBSIZE')", [], [])).toBe(0);

  const fields = Object.fromEntries(Array.from({ length: 150_000 }, (_, at) => [`call:${at}`, `${at}`]));
  await store.claim("run", lease("a"));
  await store.write("run", lease("a"), fields);
  expect(JSON.stringify(Object.values(await store.claim("run", lease("a"))).sort())).toBe(
    JSON.stringify(Object.values(fields).sort()),
  );
});
