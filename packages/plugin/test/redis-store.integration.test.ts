import { expect, test } from "vitest";
import { RedisRunStore } from "#stores/redis";
import { startRedis } from "../../host/test/redis-server.js";
import { direct } from "../../host/test/support.js";
import { eventually } from "./instances.js";

const connect = async () => (await direct({ redis: (await startRedis()).url })).scope.redis;
const lease = (holder, leaseMs = 60_000) => ({ holder, leaseMs, ttlMs: 60_000 });

test("a holder whose claim was taken over can neither write nor release", async () => {
  const store = new RedisRunStore(await connect());
  const [slow, next] = [lease("slow", 1), lease("next")];
  await store.claim("run", slow);
  expect(await store.write("run", slow, { head: "1" })).toBe(true);
  await eventually(async () => expect(await store.claim("run", next)).toEqual({ head: "1" }));
  expect(await store.write("run", slow, { head: "2" })).toBe(false);
  await store.release("run", slow);
  expect(await store.claim("run", lease("third"))).toBe("busy");
  expect(await store.claim("run", next)).toEqual({ head: "1" });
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
