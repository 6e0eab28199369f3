import { PublicMcpError } from "codecall/host";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { onBothEngines, shared, signedIn, start } from "./harness.js";
import { ok, runtimeError, stub, toolError } from "./stubs.js";

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const tools = [
  stub("ping"),
  stub("mail.ping"),
  stub("slow", {}, ({ ms }) => pause(ms).then(() => ({ waited: ms }))),
  stub("large", {}, ({ length }) => ({ text: "x".repeat(length) })),
  stub("rows", {}, ({ length }) => ({ rows: Array(length).fill(0) })),
  stub("locked", {}, (_, context) => context.fail(new PublicMcpError("Order 9 is locked.", "LOCKED"))),
];
const nested = (depth) => `let value = 0; for (const _ of Array(${depth})) value = [value]; return value;`;
const tooDeep = (depth) => runtimeError(expect.stringContaining(`return value exceeds maximum depth (${depth}).`));
const tooWide = (count) => runtimeError(`Tool handler return value exceeds maximum properties (${count}).`);
const tooManyLoops = runtimeError("Maximum iteration limit exceeded (10000). This limit prevents infinite loops.");

/** Holds still the clock by which the rate is counted, so that a busy machine cannot spread the calls out. */
function stopTheClock() {
  vi.useFakeTimers({ toFake: ["performance"] });
  onTestFinished(() => void vi.useRealTimers());
}

onBothEngines("limits", (engine) => {
  describe.each([
    ["locked_down", 10, 1000, false, "DISALLOWED_IDENTIFIER", "DISALLOWED_IDENTIFIER"],
    ["secure", 50, 2000, false, "DISALLOWED_IDENTIFIER", "DISALLOWED_IDENTIFIER"],
    ["balanced", 50, 5000, true, "DISALLOWED_IDENTIFIER", "UNKNOWN_GLOBAL"],
    ["experimental", 100, 20_000, true, "UNKNOWN_GLOBAL", "UNKNOWN_GLOBAL"],
  ])("of %s", (preset, depth, width, allowsLoops, forFetch, forTimers) => {
    const desk = shared({ engine, tools, vm: { preset } });
    const run = async (script) => (await desk()).execute(script);

    test(`a result may be ${depth} deep and ${width} wide`, async () => {
      expect((await run(nested(depth))).status).toBe("ok");
      expect(await run(nested(depth + 1))).toEqual(tooDeep(depth));
      expect((await run(`return [Array(${width}).fill(0), Array(${width}).fill(0)];`)).status).toBe("ok");
      expect(await run(`return Array(${width + 1}).fill(0);`)).toEqual(tooWide(width));
    });

    test("the loops and the disabled names are the preset's, and the patterns are on", async () => {
      const counted = await run("let n = 0; for (let i = 0; i < 4; i++) n += i; return n;");
      expect(counted).toMatchObject(allowsLoops ? ok(6) : { status: "illegal_access" });
      expect((await run("fetch('x')")).error.message).toContain(forFetch);
      expect((await run("setTimeout(() => 1)")).error.message).toContain(forTimers);
      expect((await run("return callTool('ping', { q: '*' });")).error.message).toContain("[BULK_OPERATION]");
    });

    if (preset !== "secure") return;

    test("a loop runs 10,000 times and no more, whatever the script catches", async () => {
      expect(await run("let n = 0; for (const _ of Array(10000)) n++; for (const _ of Array(10000)) n++; n")).toEqual(
        ok(20_000),
      );
      expect(await run("try { for (const _ of Array(10001)); } catch { return 'caught'; }")).toEqual(tooManyLoops);
    });

    test("parallel takes 100 items", async () => {
      expect(await run("return (await parallel(Array(100).fill(1), (n) => n)).length;")).toEqual(ok(100));
      expect(await run("try { await parallel(Array(101).fill(1), (n) => n); } catch {}")).toEqual(
        runtimeError("parallel() is limited to 100 items"),
      );
    });

    test("tool calls, getTool and logging together may number 100 a second", async () => {
      await desk();
      stopTheClock();
      const script =
        "for (const _ of Array(49)) { getTool('ping'); mcpLog('debug', 'x'); } mcpNotify('x'); await mail.ping();";
      expect((await run(script)).status).toBe("ok");
      expect(await run(`${script} await mail.ping();`)).toEqual(
        runtimeError("Operation rate limit exceeded (100 operations/second)"),
      );
    });

    test("a script may have 65,536 characters", async () => {
      expect(await run("return 1; //".padEnd(65_536, "x"))).toEqual(ok(1));
      expect(await run("return 1; //".padEnd(65_537, "x"))).toEqual(
        runtimeError(
          "Script length (65537 characters) exceeds maximum allowed length (65536 characters). " +
            "Enable sidecar to handle large data, or reduce script size.",
          "ScriptTooLargeError",
        ),
      );
    });

    test("a large result passes from tool to tool, and only the returned value is held to the caps", async () => {
      const script = `const [text, rows] = [await callTool('large', { length: 400000 }), await callTool('rows', { length: 3000 })];
        return [await callTool('ping', { ...text, ...rows }), text.text.length];`;
      expect(await run(script)).toEqual(ok([{ ran: "ping" }, 400_000]));
    });

    test("a call's result may have 5 MiB, and the script's 1 MiB", async () => {
      expect(await run("await callTool('large', { length: 5242880 });")).toEqual(
        runtimeError("Tool response exceeds maximum size (5242880 bytes)"),
      );
      expect(await run("return callTool('large', { length: 1048576 });")).toEqual(
        runtimeError(
          expect.stringMatching(/^Return value serialization would exceed memory limit/),
          "MemoryLimitError",
        ),
      );
    });

    test("a key that turns out to be a blocked one ends the script", async () => {
      expect((await run("for (const key of ['constructor']) return [][key];")).error.message).toMatch(
        /^Security violation: computed access to 'constructor' is blocked\./,
      );
    });
  });

  describe("set by vm", () => {
    const vm = {
      timeoutMs: 400,
      maxSteps: 3,
      maxSanitizeDepth: 2,
      maxSanitizeProperties: 4,
      maxCallInputBytes: 100,
      maxCallResultBytes: 200,
      allowLoops: true,
      allowConsole: true,
      disabledGlobals: ["JSON"],
      disabledBuiltins: ["Date"],
    };
    const desk = shared({ engine, tools, vm });
    const run = async (script) => (await desk()).execute(script);

    test("timeoutMs counts computing, and not the wait for a tool", async () => {
      const spin = "for (let a = 0; a < 9999; a++) for (let b = 0; b < 9999; b++) for (let c = 0; c < 9999; c++);";
      expect(await run(`await callTool('ping', {}); ${spin}`)).toEqual({
        status: "timeout",
        error: { message: "Script execution timed out after 400ms" },
      });
      expect(await run("return callTool('slow', { ms: 450 });")).toEqual(ok({ waited: 450 }));
    });

    test("maxSteps counts every call: failed, refused or through a namespace", async () => {
      const three = `await mail.ping(); await callTool('locked', {}, { throwOnError: false });
        await callTool('nope', {}, { throwOnError: false });`;
      expect(await run(`${three} return 3;`)).toEqual(ok(3));
      expect(await run(`${three} try { await mail.ping(); } catch { return 'caught'; }`)).toEqual(
        runtimeError("Maximum tool call limit exceeded (3). This limit prevents runaway script execution."),
      );
    });

    test("getTool and logging may be called ten times maxSteps", async () => {
      const thirty = "for (const _ of Array(10)) { getTool('ping'); mcpLog('info', 'x'); mcpNotify('x'); }";
      expect((await run(thirty)).status).toBe("ok");
      expect(await run(`${thirty} mcpLog('info', 'x'); return 1;`)).toEqual(
        runtimeError(expect.stringMatching(/^Maximum global function call limit exceeded \(30\)/)),
      );
    });

    test("the caps on a result and on a call apply", async () => {
      expect(await run(nested(3))).toEqual(tooDeep(2));
      expect(await run("return { a: 1, b: 2, c: 3, d: 4, e: 5 };")).toEqual(tooWide(4));
      expect(await run("await callTool('ping', { text: 'é'.repeat(50) });")).toEqual(
        runtimeError("Tool request exceeds maximum size (100 bytes)"),
      );
      expect(await run("await callTool('large', { length: 200 });")).toEqual(
        runtimeError("Tool response exceeds maximum size (200 bytes)"),
      );
    });

    test("a counted loop is capped like any other", async () => {
      expect(await run("for (let i = 0; i < 10001; i++) {}")).toEqual(tooManyLoops);
    });

    test.each([
      ["while (0) {}", "FORBIDDEN_LOOP (line 1): Loop constructs are not allowed (while loop)"],
      ["JSON.stringify(1)", "DISALLOWED_IDENTIFIER (line 1): JSON is disabled by vm.disabledGlobals"],
      ["Date.now()", "DISALLOWED_IDENTIFIER (line 1): Date is disabled by vm.disabledBuiltins"],
      ["process.env", 'UNKNOWN_GLOBAL (line 1): Unknown identifier "__safe_process"'],
      ["console.log(1)", "console is not available in CodeCall scripts"],
    ])("%s is refused", async (script, issue) => {
      expect((await run(script)).error.message).toContain(issue);
    });

    test("a disabled name is fine as a property", async () => {
      expect(await run("const types = { JSON: 1 }; return types.JSON;")).toEqual(ok(1));
    });
  });

  test("the options beyond the preset's have their effect under secure too", async () => {
    let [active, peak] = [0, 0];
    const counted = stub("counted", {}, async () => {
      peak = Math.max(peak, ++active);
      await pause(5);
      return --active;
    });
    const vm = {
      dialect: "javascript",
      toolErrors: "public",
      timeoutMs: 1e12,
      deadlineMs: 1e12,
      maxParallel: 2,
      maxOperationsPerSecond: null,
      callsPerMinute: 6,
      maxOutputChars: 200,
      memoryMb: 16,
    };
    const { execute } = await start({ engine, tools: [...tools, counted], vm });
    const script = "await Promise.all([...new Set('abcdef')].map(() => callTool('counted'))); return 1;";
    expect([await execute(script), peak]).toEqual([ok(1), 2]);
    expect((await execute("await callTool('ping', {});")).error.code).toBe("RATE_LIMIT_EXCEEDED");
    expect(await execute("await callTool('locked', {});", {}, signedIn("ann"))).toEqual(
      toolError("locked", "LOCKED", "Order 9 is locked."),
    );
    expect((await execute("for (const _ of Array(150)) mcpLog('info', 'x');")).logs).toHaveLength(150);
    expect(await execute("return Array(1000).fill(0);")).toMatchObject({ status: "ok", truncated: true });
    expect(
      await execute("const all = []; for (const n of Array(99).keys()) all.push(Array(1e5).fill(n)); all.length"),
    ).toEqual(runtimeError("Memory limit exceeded: the script used more than 16 MB", "MemoryLimitError"));
  });

  test("diagnostics adds a line and a hint, and toolErrors: code gives the tool's code without its text", async () => {
    const { execute } = await start({ engine, tools, vm: { diagnostics: true, toolErrors: "code" } });
    expect((await execute("\nawait callTool('locked', {});")).error).toEqual({
      source: "tool",
      toolName: "locked",
      code: "LOCKED",
      message: 'Tool "locked" execution failed',
      line: 2,
      hint: expect.stringContaining("throwOnError"),
    });
  });

  test("deadlineMs counts the wait for a tool", async () => {
    const hangs = stub("hangs", {}, (_, { signal }) => new Promise((end) => signal.addEventListener("abort", end)));
    const { execute } = await start({ engine, tools: [hangs], vm: { deadlineMs: 200 } });
    expect(await execute("await callTool('hangs', {});")).toEqual({
      status: "timeout",
      error: { message: "Script execution timed out after 200ms" },
    });
  });
});
