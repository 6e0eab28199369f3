import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { PublicMcpError, tool, z } from "codecall/host";
import { afterEach, describe, expect, test, vi } from "vitest";
import { onBothEngines, shared, signedIn, start } from "./harness.js";
import { gate } from "./runs-tools.js";

const MIB = 1024 * 1024;
const seen = { calls: 0, active: 0, peak: 0, aborted: 0, onHang: () => {} };
/** Two bytes a character, so that a count of characters would be far under the limit. */
const fill = (bytes) => `"é".repeat(${bytes >> 1}) + "x".repeat(${bytes % 2})`;
const nested = (levels) => (levels === 0 ? 1 : { a: nested(levels - 1) });
const tools = [
  tool({ name: "ping", inputSchema: z.looseObject({}) })(() => ({ n: ++seen.calls })),
  tool({ name: "sized", inputSchema: { bytes: z.number() } })(({ bytes }) => ({
    s: "é".repeat((bytes - 8) >> 1) + "x".repeat(bytes % 2),
  })),
  tool({ name: "deep", inputSchema: { levels: z.number() } })(({ levels }) => nested(levels)),
  tool({ name: "strict", inputSchema: { id: z.string() } })(() => 1),
  tool({ name: "slow", inputSchema: {} })(async () => {
    seen.peak = Math.max(seen.peak, ++seen.active);
    await sleep(20);
    return seen.active--;
  }),
  tool({ name: "hang", inputSchema: {} })(async (_, { signal }) => {
    seen.onHang();
    await once(signal, "abort");
    seen.aborted++;
  }),
  tool({ name: "upstream", inputSchema: {} })(() => {
    seen.calls++;
    throw new PublicMcpError("<html>raw upstream body</html>", "UPSTREAM_502");
  }),
];
const vm = { preset: "metered" };
afterEach(() => void (vi.useRealTimers(), Object.assign(seen, { calls: 0, peak: 0, aborted: 0, onHang() {} })));

onBothEngines("the metered preset", (engine) => {
  const desk = shared({ engine, tools, vm });
  let callers = 0;
  /** Each script has a caller of its own, and so a budget of its own. */
  const execute = async (script, args = {}) =>
    (await desk()).execute(script, { timeoutMs: 30_000, ...args }, signedIn(`${++callers}`));
  const outcome = async (script) => {
    const { status, error } = await execute(script);
    return error?.message ?? status;
  };

  test("takes 64 KiB of code", async () => {
    const script = (bytes) => `return 1 //${"é".repeat(30_000)}`.padEnd(bytes - 30_000);
    expect(await execute(script(65_536))).toEqual({ status: "ok", result: 1, apiCalls: 0 });
    await expect(execute(script(65_537))).rejects.toThrow("at most 65536 bytes");
  });

  test.each([
    [
      "1 MiB of input",
      (bytes) => `await callTool("ping", { s: ${fill(bytes - 8)} })`,
      MIB,
      "Tool request exceeds maximum size (1048576 bytes)",
    ],
    [
      "a 2 MiB response",
      (bytes) => `await callTool("sized", { bytes: ${bytes} }); return`,
      2 * MIB,
      "Tool response exceeds maximum size (2097152 bytes)",
    ],
    ["a 2 MiB result", (bytes) => `return ${fill(bytes - 2)}`, 2 * MIB, "its JSON is over 2097152 bytes"],
    [
      "40 levels of input",
      (levels) => `await callTool("ping", ${JSON.stringify(nested(levels))})`,
      40,
      "Tool request exceeds maximum depth (40 levels)",
    ],
    [
      "40 levels of response",
      (levels) => `await callTool("deep", { levels: ${levels} }); return`,
      40,
      "Tool response exceeds maximum depth (40 levels)",
    ],
    [
      "40 levels of result",
      (levels) => `return ${"[".repeat(levels)}${"]".repeat(levels)}`,
      40,
      "exceeds maximum depth (40)",
    ],
    [
      "20 calls",
      (calls) => `for (let i = 0; i < ${calls}; i++) await callTool("ping").catch(() => {})`,
      20,
      "Maximum tool call limit exceeded (20)",
    ],
  ])("allows %s and no more", async (_, script, limit, message) => {
    expect(await outcome(script(limit))).toBe("ok");
    expect(await outcome(`try { ${script(limit + 1)} } catch {}`)).toContain(message);
  });

  test("gives a script 32 MiB", async () => {
    expect(await outcome(`return new Uint8Array(${20 * MIB}).fill(1).length`)).toBe("ok");
    expect(
      await outcome(
        `const kept = []; for (let i = 0; i < 70; i++) kept.push(new Uint8Array(${MIB}).fill(1)); return kept.length`,
      ),
    ).toMatch(/memory|allocation failed/i);
  });

  test("runs four calls at once, and the rest wait their turn", async () => {
    expect(
      (await execute(`return (await Promise.all(Array.from({ length: 9 }, () => callTool("slow")))).length`)).result,
    ).toBe(9);
    expect(seen.peak).toBe(4);
  });

  test("counts calls that the server refuses, and not those that cannot be serialised", async () => {
    const script = `const loop = {}; loop.self = loop;
      const inputs = [{ n: 1n }, loop, { f() {} }, { n: NaN }, []];
      const calls = [...inputs.map((input) => callTool("ping", input)), callTool("strict", { id: 1 }), callTool("missing"), callTool("ping")];
      return (await Promise.allSettled(calls)).map(({ reason }) => reason?.code ?? reason?.name ?? "made")`;
    expect(await execute(script)).toEqual({
      status: "ok",
      result: [...Array(5).fill("TypeError"), "INVALID_INPUT", "ACCESS_DENIED", "made"],
      apiCalls: 3,
    });
    expect((await execute(`await callTool("ping", { s: "x".repeat(${3 * MIB}) })`)).apiCalls).toBe(1);
  });

  test("cancels the calls that are still running when the script returns", async () => {
    expect((await execute(`callTool("hang"); await callTool("slow"); return 1`)).result).toBe(1);
    await expect.poll(() => seen.aborted).toBe(1);
  });

  test("gives a failure's code but not its text, and does not retry", async () => {
    expect(await execute(`await callTool("upstream")`)).toEqual({
      status: "tool_error",
      error: {
        source: "tool",
        toolName: "upstream",
        code: "UPSTREAM_502",
        message: 'Tool "upstream" execution failed',
      },
      apiCalls: 1,
    });
    expect(seen.calls).toBe(1);
  });

  test.each([
    ["{ n: 1n }", "a BigInt at result.n"],
    ["((a) => (a.push(a), a))([])", "a cycle at result.0"],
    ["[() => {}]", "a function at result.0"],
    ["{ s: Symbol() }", "a symbol at result.s"],
    ["NaN", "NaN at result"],
    ["[1 / 0]", "Infinity at result.0"],
  ])("refuses to return %s", async (value, found) => {
    expect(await outcome(`return ${value}`)).toBe(`The returned value is not JSON: found ${found}.`);
  });

  test("returns undefined as null, and leaves it out of an object", async () => {
    expect((await execute("return undefined")).result).toBeNull();
    expect((await execute("return { a: undefined, b: [undefined] }")).result).toEqual({ b: [null] });
  });

  test("ends a script at the deadline that it chose, whether it computes or waits", async () => {
    const results = await Promise.all(
      ["for (;;);", `await callTool("hang")`].map((script) => execute(script, { timeoutMs: 1000 })),
    );
    for (const result of results)
      expect(result).toMatchObject({
        status: "timeout",
        error: { message: "Script execution timed out after 1000ms" },
      });
    for (const timeoutMs of [999, 30_001])
      await expect(execute("1", { timeoutMs })).rejects.toMatchObject({ code: "INVALID_INPUT" });
  });
});

describe("the metered preset's defaults", () => {
  const logged = [];
  const logger = { debug() {}, warn() {}, error() {}, info: (message) => logged.push(message) };
  const desk = shared({ tools, vm, server: { logging: { logger } } });
  const hanging = () => new Promise((resolve) => (seen.onHang = resolve));
  const fakeTimers = () => vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "performance"] });

  test("are QuickJS, and 15 seconds", async () => {
    const { execute } = await desk();
    expect(logged).toContain("Scripts run on quickjs");
    fakeTimers();
    const running = execute(`await callTool("hang")`);
    await hanging();
    await vi.advanceTimersByTimeAsync(14_999);
    expect(seen.aborted).toBe(0);
    await vi.advanceTimersByTimeAsync(2);
    expect((await running).error.message).toBe("Script execution timed out after 15000ms");
  });

  test("give one call 30 seconds, even under a longer deadline", async () => {
    const { execute } = await start({ tools, vm: { ...vm, deadlineMs: 90_000 } });
    fakeTimers();
    const running = execute(`return callTool("hang").catch((error) => error.code)`);
    await hanging();
    await vi.advanceTimersByTimeAsync(29_999);
    expect(seen.aborted).toBe(0);
    await vi.advanceTimersByTimeAsync(2);
    expect([(await running).result, seen.aborted]).toEqual(["EXECUTION_TIMEOUT", 1]);
  });

  test("run four scripts at once, and the fifth waits", async () => {
    const { execute } = await desk();
    const [controller, four] = [new AbortController(), gate()];
    let started = 0;
    seen.onHang = () => ++started === 4 && four.open();
    const hung = Array.from({ length: 4 }, () =>
      execute(`await callTool("hang")`, { timeoutMs: 30_000 }, { signal: controller.signal }),
    );
    await four.opened;
    expect((await execute(`await callTool("ping")`, { timeoutMs: 1000 })).error.code).toBe("SANDBOX_BUSY");
    const fifth = execute(`return (await callTool("ping")).n`);
    controller.abort();
    expect((await fifth).result).toBe(1);
    await Promise.all(hung);
  });

  test.each([
    ["", {}],
    [", also with the server's throttle off", { throttle: { enabled: false } }],
  ])("give each caller 60 calls a minute across scripts%s", async (_, server) => {
    const { execute } = await start({ tools, vm, server });
    const twenty = `for (let i = 0; i < 20; i++) await callTool("ping"); return 1`;
    for (let script = 0; script < 3; script++) expect((await execute(twenty, {}, signedIn("ann"))).status).toBe("ok");
    const { result } = await execute(
      `return callTool("ping").catch(({ code, details }) => ({ code, details }))`,
      {},
      signedIn("ann"),
    );
    expect(result).toEqual({
      code: "RATE_LIMIT_EXCEEDED",
      details: { retryAfterSeconds: expect.toSatisfy((s) => s >= 1 && s <= 60) },
    });
    expect((await execute(twenty, {}, signedIn("bo"))).status).toBe("ok");
    expect(seen.calls).toBe(80);
  });
});
