import { serve } from "codecall/host";
import { expect, test, vi } from "vitest";
import { startRedis } from "./redis-server.js";
import { base, direct, fn, http, httpClient, recordingLogger } from "./support.js";

const tools = [fn("free"), fn("limited", undefined, { rateLimit: { maxRequests: 3 } })];
const eventually = (check) => vi.waitFor(check, { timeout: 30_000, interval: 50 });
const outcome = (server, name = "limited") =>
  server.callTool(name).then(
    () => "ok",
    ({ code }) => code,
  );

async function instance(redis, config = {}) {
  const { url } = await http({ tools, redis, ...config });
  const client = await httpClient(url, { modern: true });
  return {
    call: async (name) => (await client.callTool({ name }))._meta?.code ?? "ok",
    async ready() {
      const response = await fetch(new URL("/readyz", url));
      return [response.status, (await response.json()).redis];
    },
  };
}

test("the window slides, says when to retry, and leaves no key without an expiry", async () => {
  const { scope } = await direct({ redis: (await startRedis()).url });
  const take = (windowMs = 60_000) => scope.guards.checkRateLimit(`w${windowMs}`, { maxRequests: 2, windowMs });
  expect([await take(), await take()]).toMatchObject([
    { allowed: true, remaining: 1, resetMs: 60_000 },
    { allowed: true, remaining: 0 },
  ]);
  const refused = await take();
  expect(refused.allowed).toBe(false);
  expect(refused.retryAfterMs).toBeGreaterThan(30_000);
  const keys = "local key = redis.call('KEYS', '*')[1] return { key, redis.call('PTTL', key) > 0 }";
  expect(await scope.redis.eval(keys, [], [])).toEqual([
    'codecall:test:v1:limit:mcp:guard:["w60000","global",null]',
    1,
  ]);

  const burst = await Promise.all([take(300.5), take(300.5), take(300.5)]);
  expect(burst.map(({ allowed }) => allowed)).toEqual([true, true, false]);
  await eventually(async () => expect((await take(300.5)).allowed).toBe(true));
});

test("servers count apart under another name or keyPrefix", async () => {
  const { url } = await startRedis();
  const first = await direct({ tools, redis: url });
  for (let call = 0; call < 3; call++) await first.callTool("limited");
  const others = [{}, { info: { name: "other", version: "1" } }, { redis: { url, keyPrefix: "staging:" } }];
  const outcomes = others.map(async (config) => outcome(await direct({ tools, redis: url, ...config })));
  expect(await Promise.all(outcomes)).toEqual(["RATE_LIMIT_EXCEEDED", "ok", "ok"]);
});

test.each([
  ["stopped", "stop", "start"],
  ["frozen", "freeze", "thaw"],
])("while Redis is %s, limited calls are refused and the rest go on; then it recovers", async (_title, down, up) => {
  const redis = await startRedis();
  const { lines, logger } = recordingLogger();
  const server = await instance({ url: redis.url, timeoutMs: 1000 }, { logging: { logger } });
  expect([await server.call("limited"), await server.ready()]).toEqual(["ok", [200, "up"]]);
  await redis[down]();
  for (let round = 0; round < 2; round++) {
    expect([await server.call("limited"), await server.call("free")]).toEqual(["RATE_LIMIT_UNAVAILABLE", "ok"]);
    expect(await server.ready()).toEqual([503, "down"]);
  }
  await redis[up]();
  await eventually(async () => expect(await server.ready()).toEqual([200, "up"]));
  expect(await server.call("limited")).toBe("ok");
  const changes = lines.map(({ message }) => message).filter((message) => message.startsWith("Redis"));
  expect(changes).toEqual(["Redis is up", "Redis is down", "Redis is up"]);
});

test('an instance starts while Redis is down, and under "count-locally" stays ready and keeps the limit itself', async () => {
  const redis = await startRedis();
  await redis.stop();
  const server = await instance({ url: redis.url, whileDown: "count-locally" });
  expect(await server.ready()).toEqual([200, "down"]);
  const outcomes = [];
  for (let call = 0; call < 4; call++) outcomes.push(await server.call("limited"));
  expect(outcomes).toEqual(["ok", "ok", "ok", "RATE_LIMIT_EXCEEDED"]);
  await redis.start();
  await eventually(async () => expect(await server.ready()).toEqual([200, "up"]));
});

test("a password works, and a wrong one is named in the log without being shown", async () => {
  const { url } = await startRedis("--requirepass", "p@ss/word");
  const { lines, logger } = recordingLogger();
  const withPassword = (password) => url.replace("//", `//:${encodeURIComponent(password)}@`);
  expect(await outcome(await direct({ tools, redis: withPassword("p@ss/word") }))).toBe("ok");
  const wrong = await direct({ tools, redis: withPassword("hunter2"), logging: { level: "debug", logger } });
  expect(await outcome(wrong)).toBe("RATE_LIMIT_UNAVAILABLE");
  expect(JSON.stringify(lines)).toContain("WRONGPASS");
  expect(JSON.stringify(lines)).not.toContain("hunter2");
});

test.each(["localhost:6379", "", { url: "http://localhost" }])("%j is refused at start", async (redis) => {
  await expect(serve({ ...base, redis }, { port: 0 })).rejects.toThrow("Expected a redis:// or rediss:// URL");
});
