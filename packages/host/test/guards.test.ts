import { getEventListeners } from "node:events";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { Plugin, ToolHook, buildPartitionContext, createGuardManager, z } from "codecall/host";
import fc from "fast-check";
import { afterEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { Slots } from "../src/guards/slots.js";
import { aborted, app, as, deferred, direct, fn, relay } from "./support.js";

afterEach(() => void vi.useRealTimers());

const outcome = (call) =>
  call.then(
    () => "ok",
    (error) => error.message,
  );
const turn = () => new Promise((resolve) => setImmediate(resolve));

describe("authorities", () => {
  const role = (name) => ({ roles: { any: [name] } });
  const broken = { guards: [() => Promise.reject(new Error("directory down"))] };
  const profiles = { editor: role("editor"), admin: role("admin") };

  test.each([
    [role("editor"), undefined],
    [role("admin"), "roles.any: user has none of 'admin'"],
    [role("edit"), "roles.any: user has none of 'edit'"],
    [{ roles: { all: ["editor", "admin"] } }, "roles.all: user is missing 'admin'"],
    [{ permissions: { all: ["read", "write"] } }, undefined],
    ["editor", undefined],
    [["editor", "admin"], "roles.any: user has none of 'admin'"],
    [{ ...role("admin"), permissions: { any: ["read"] } }, "roles.any: user has none of 'admin'"],
    [{ ...role("admin"), permissions: { any: ["read"] }, operator: "OR" }, undefined],
    [{ anyOf: ["admin", role("editor")] }, undefined],
    [{ allOf: [role("editor"), { not: "admin" }] }, undefined],
    [{ not: "editor" }, "not: the excluded rule matches"],
    [{ guards: [async ({ user }) => user.sub === "ann" && user.claims.team === "red"] }, undefined],
    [{ guards: [() => true, () => "closed on Sundays"] }, "guards[1]: closed on Sundays"],
    [{ guards: [() => 1] }, "guards[0]: refused"],
    [{ guards: [() => ""] }, "guards[0]: refused"],
    [broken, "the check could not be completed"],
    [{ not: broken }, "the check could not be completed"],
  ])("a listing, a call and a nested call agree (%#)", async (authorities, reason) => {
    const server = await direct({
      authorities: { profiles },
      apps: [app("a", { tools: [relay, fn("t", undefined, { authorities })] })],
    });
    const ann = as("ann", { roles: ["editor"], permissions: "read write", team: "red" });
    const expected = reason ? `Access denied to Tool "a:t": ${reason}` : "ok";
    expect((await server.names(ann)).includes("t")).toBe(!reason);
    expect(await outcome(server.callTool("t", {}, ann))).toBe(expected);
    expect(await outcome(server.callTool("relay", { name: "t" }, ann))).toBe(expected);
  });

  test.each([
    [{ claimsMapping: { roles: "realm.roles" } }, { realm: { roles: ["admin"] } }],
    [{ claimsMapping: { roles: "https://example.com/roles" } }, { "https://example.com/roles": ["admin"] }],
    [{ claimsResolver: async ({ user }) => ({ roles: user.boss ? ["admin"] : [] }) }, { boss: true }],
  ])("roles are found where the server says (%#)", async (authorities, claims) => {
    const server = await direct({ authorities, tools: [fn("t", undefined, { authorities: role("admin") })] });
    expect(await server.names(as("ann", claims))).toEqual(["t"]);
    expect(await server.names(as("ann", { roles: ["admin"] }))).toEqual([]);
  });

  test("a guard sees the call's input, and scope.denial answers at once with none", async () => {
    const authorities = { guards: [({ user, input }) => (input.owner ?? user.sub) === user.sub] };
    const server = await direct({ tools: [fn("t", undefined, { authorities, inputSchema: { owner: z.string() } })] });
    expect(await outcome(server.callTool("t", { owner: "ann" }, as("ann")))).toBe("ok");
    expect(await outcome(server.callTool("t", { owner: "bob" }, as("ann")))).toContain("Access denied");
    expect(server.scope.denial(server.scope.tools.find("t"), { user: { sub: "ann" } })).toBeUndefined();
  });

  test("a profile that refers to itself stops the start", async () => {
    const config = {
      authorities: { profiles: { a: { not: "a" } } },
      tools: [fn("t", undefined, { authorities: "a" })],
    };
    await expect(direct(config)).rejects.toThrow('"a" refers to itself');
  });
});

describe("rate limits", () => {
  test("the window slides, and the wait is rounded up", async () => {
    vi.useFakeTimers();
    const server = await direct({ tools: [fn("t", undefined, { rateLimit: { maxRequests: 2 } })] });
    const callAfter = (ms) => outcome((vi.advanceTimersByTime(ms), server.callTool("t")));
    expect([await callAfter(0), await callAfter(30_000)]).toEqual(["ok", "ok"]);
    expect(await callAfter(500)).toBe("Rate limit exceeded. Retry after 30 seconds");
    expect(await callAfter(29_500)).toBe("ok");
    await expect(server.callTool("t")).rejects.toMatchObject({ code: "RATE_LIMIT_EXCEEDED", retryAfterSeconds: 30 });
  });

  test("a request is allowed exactly when the window has room", async () => {
    vi.useFakeTimers();
    const steps = fc.array(fc.integer({ min: 0, max: 40 }), { maxLength: 80, size: "max" });
    const property = fc.asyncProperty(fc.integer({ min: 1, max: 6 }), steps, async (maxRequests, gaps) => {
      const guards = await createGuardManager({ config: {} });
      const taken = [];
      for (const gap of gaps) {
        vi.advanceTimersByTime(gap);
        const room = maxRequests - taken.filter((at) => at > Date.now() - 100).length;
        const verdict = await guards.checkRateLimit("t", { maxRequests, windowMs: 100 });
        expect([verdict.allowed, verdict.remaining]).toEqual([room > 0, Math.max(room - 1, 0)]);
        if (verdict.allowed) taken.push(Date.now());
      }
    });
    await fc.assert(property, { seed: 1, numRuns: 50 });
  });

  const from = (clientIp) => ({ metadata: { clientIp } });
  const session = (sessionId) => ({ authContext: { sessionId } });
  test.each([
    ["global", as("ann"), as("bob"), false],
    ["userId", as("ann"), as("bob"), true],
    ["userId", session("1"), session("2"), false],
    ["userId", {}, as("null"), true],
    ["session", session("1"), session("2"), true],
    ["ip", from("192.0.2.1"), from("192.0.2.2"), true],
    [({ userId }) => userId[0], as("ann"), as("amy"), false],
  ])("partitionBy %s keeps callers apart or together (%#)", async (partitionBy, first, second, apart) => {
    const server = await direct({ tools: [fn("t", undefined, { rateLimit: { maxRequests: 1, partitionBy } })] });
    await server.callTool("t", {}, first);
    expect(await outcome(server.callTool("t", {}, first))).toContain("Rate limit");
    expect((await outcome(server.callTool("t", {}, second))) === "ok").toBe(apart);
  });

  test("the default counts per tool and the global limit counts all, nested calls too", async () => {
    const server = await direct({
      throttle: { enabled: true, defaultRateLimit: { maxRequests: 1 }, global: { maxRequests: 5 } },
      tools: [relay, fn("t"), fn("roomy", undefined, { rateLimit: { maxRequests: 9 } })],
    });
    const results = [];
    for (const name of ["relay", "t", "roomy", "roomy", "roomy"])
      results.push(await outcome(server.callTool(name, { name: "t" })));
    expect(results.map((result) => result === "ok")).toEqual([true, false, true, true, false]);
  });

  test("enabled: false lifts the limits", async () => {
    const server = await direct({
      throttle: { enabled: false },
      tools: [fn("t", undefined, { rateLimit: { maxRequests: 1 } })],
    });
    expect([await server.value("t"), await server.value("t")]).toEqual(["t", "t"]);
  });

  test("counts go to the given storage, and a call is refused while that fails", async () => {
    const take = vi.fn().mockRejectedValue(new Error("store down"));
    const handler = vi.fn();
    const throttle = { storage: { take }, keyPrefix: "shop:", defaultRateLimit: { maxRequests: 3 } };
    await expect((await direct({ throttle, tools: [fn("t", handler)] })).callTool("t")).rejects.toThrow("store down");
    expect(take).toHaveBeenCalledWith(expect.stringMatching(/^shop:/), 3, 60_000);
    expect(handler).not.toHaveBeenCalled();
  });

  test("a tool can keep a limit of its own, by the guard's view of the caller", async () => {
    const guards = await createGuardManager({
      config: { enabled: true, global: { maxRequests: 1, partitionBy: "userId" } },
    });
    const check = fn("t", async (_input, { context }) => {
      const partition = buildPartitionContext(context);
      return { partition, ...(await guards.checkGlobalRateLimit(partition)) };
    });
    const server = await direct({ tools: [check] });
    const ann = { authContext: { sessionId: "s", user: { sub: "ann" } }, ...from("192.0.2.1") };
    const partition = { sessionId: "s", userId: "ann", clientIp: "192.0.2.1" };
    expect(await server.value("t", {}, ann)).toEqual({ partition, allowed: true, remaining: 0, resetMs: 60_000 });
    expect(await server.value("t", {}, ann)).toMatchObject({ allowed: false, retryAfterMs: expect.any(Number) });
    await guards.destroy();
    expect(await server.value("t", {}, ann)).toMatchObject({ allowed: true });
  });

  test("many idle callers do not push a live count out", async () => {
    const guards = await createGuardManager({ config: { defaultRateLimit: { maxRequests: 1 } } });
    for (let index = 0; index < 3000; index++) await guards.checkRateLimit(`name ${index}`);
    expect((await guards.checkRateLimit("name 0")).allowed).toBe(false);
  });
});

describe("concurrency and timeouts", () => {
  async function gated(concurrency) {
    const [gate, order] = [deferred(), []];
    const held = fn("t", ({ n }) => (order.push(n), gate.promise), { concurrency, inputSchema: { n: z.number() } });
    const server = await direct({ tools: [held] });
    return { open: gate.resolve, order, call: (n, options) => outcome(server.callTool("t", { n }, options)) };
  }

  test("a call over the limit is refused, and a failed call gives its slot back", async () => {
    const { open, call } = await gated({ maxConcurrent: 1 });
    expect(await call("not a number")).toContain("Invalid tool input");
    const first = call(1);
    expect(await call(2)).toBe('Concurrency limit reached for "t" (max: 1)');
    open();
    expect([await first, await call(3)]).toEqual(["ok", "ok"]);
  });

  test("waiting calls run in order, and a cancelled one leaves the queue", async () => {
    const { open, order, call } = await gated({ maxConcurrent: 1, queueTimeoutMs: 60_000 });
    const controller = new AbortController();
    const calls = [call(1), call(2), call(3, { signal: controller.signal }), call(4)];
    await turn();
    controller.abort();
    expect(await calls[2]).toBe('The call to "t" was cancelled');
    expect(order).toEqual([1]);
    open();
    await Promise.all(calls);
    expect(order).toEqual([1, 2, 4]);
  });

  test("a wait ends at queueTimeoutMs", async () => {
    const { open, call } = await gated({ maxConcurrent: 1, queueTimeoutMs: 5 });
    void call(1);
    expect(await call(2)).toContain("Concurrency limit");
    open();
  });

  test("a call that has timed out in the queue never runs, and holds up nobody", async () => {
    const { open, order, call } = await gated({ maxConcurrent: 1, queueTimeoutMs: 5 });
    const first = call(1);
    await call(2);
    open();
    expect([await first, await call(3), order]).toEqual(["ok", "ok", [1, 3]]);
  });

  test("a call that waited keeps its slot until its work ends, though cancelled and past queueTimeoutMs", async () => {
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
    const [gates, started] = [[deferred(), deferred(), deferred()], []];
    const held = fn("t", ({ n }) => (started.push(n), gates[n].promise), {
      concurrency: { maxConcurrent: 1, queueTimeoutMs: 1000 },
      inputSchema: { n: z.number() },
    });
    const server = await direct({ tools: [held] });
    const call = (n, options?) => outcome(server.callTool("t", { n }, options));
    const controller = new AbortController();
    const calls = [call(0), call(1, { signal: controller.signal })];
    await turn();
    gates[0].resolve();
    await turn();
    controller.abort();
    vi.advanceTimersByTime(1000);
    calls.push(call(2));
    await turn();
    expect(started).toEqual([0, 1]);
    for (const gate of gates) gate.resolve();
    await Promise.all(calls);
    expect(started).toEqual([0, 1, 2]);
  });

  test("a slot is free for the very next call, even one made by a hook after releaseSemaphore", async () => {
    const outcomes = [];
    @Plugin({ name: "again" })
    class Again {
      @ToolHook.Did("releaseSemaphore")
      async again({ state }) {
        if (state.origin === "client") outcomes.push(await outcome(state.toolContext.callTool("t")));
      }
    }
    const tools = [fn("t", undefined, { concurrency: { maxConcurrent: 1 } })];
    const server = await direct({ tools, plugins: [Again] });
    await server.callTool("t");
    await server.callTool("t");
    expect(outcomes).toEqual(["ok", "ok"]);
  });

  test("the global limit counts clients' calls, so a nested call cannot wait for its parent", async () => {
    const gate = deferred();
    const server = await direct({
      throttle: { globalConcurrency: { maxConcurrent: 1 } },
      tools: [relay, fn("t", () => gate.promise)],
    });
    const first = outcome(server.callTool("relay", { name: "t" }));
    expect(await outcome(server.callTool("t"))).toBe('Concurrency limit reached for "global" (max: 1)');
    gate.resolve();
    expect(await first).toBe("ok");
  });

  test("a timeout fails the call and aborts what it had started", async () => {
    const stopped = deferred();
    const inner = fn("inner", (_input, { signal }) => aborted(signal).then(stopped.resolve), {
      timeout: { executeMs: 60_000 },
    });
    const server = await direct({ throttle: { defaultTimeout: { executeMs: 5 } }, tools: [relay, inner] });
    await expect(server.callTool("relay", { name: "inner" })).rejects.toMatchObject({
      code: "EXECUTION_TIMEOUT",
      message: 'Execution of "relay" timed out after 5ms',
    });
    await stopped.promise;
  });
});

describe("slots", () => {
  const limit = { maxConcurrent: 1, queueTimeoutMs: 1000 };

  test.each([
    ["are served", ({ release }) => release(), "ok"],
    ["time out", () => vi.advanceTimersByTime(1000), 'Concurrency limit reached for "t" (max: 1)'],
    ["are cancelled", ({ controller }) => controller.abort(), 'The call to "t" was cancelled'],
    ["are refused at shutdown", ({ slots }) => slots.refuseWaiting(), 'Concurrency limit reached for "t" (max: 1)'],
  ])("many waiters on one signal that %s leave no warning, timer or listener", async (_, end, expected) => {
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
    const [warn, any] = [vi.spyOn(process, "emitWarning"), vi.spyOn(AbortSignal, "any")];
    onTestFinished(() => void vi.restoreAllMocks());
    const [slots, controller] = [new Slots(), new AbortController()];
    const acquire = () => slots.acquire("key", "t", limit, controller.signal);
    const release = await acquire();
    const waiters = Array.from({ length: 50 }, () => outcome(acquire().then((giveBack) => giveBack())));
    end({ slots, controller, release });
    expect(await Promise.all(waiters)).toEqual(Array(50).fill(expected));
    const signals = [controller.signal, ...any.mock.results.map(({ value }) => value)];
    expect(signals.flatMap((signal) => getEventListeners(signal, "abort"))).toEqual([]);
    expect([warn.mock.calls, vi.getTimerCount()]).toEqual([[], 0]);
  });

  test("an idle key takes no memory", async () => {
    setFlagsFromString("--expose-gc");
    const collect = runInNewContext("gc");
    const heapBytes = () => (collect(), process.memoryUsage().heapUsed);
    const slots = new Slots();
    const before = heapBytes();
    for (let caller = 0; caller < 50_000; caller++) (await slots.acquire(`caller ${caller}`, "t", limit))();
    await turn();
    expect(heapBytes() - before).toBeLessThan(2_000_000);
    // Keeps the slots alive through the measurement.
    slots.refuseWaiting();
  });
});
