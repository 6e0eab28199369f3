// The sandbox's own suite has the runaways. These tests are about what the plugin builds inside the realm.
import { once } from "node:events";
import { tool, z } from "codecall/host";
import fc from "fast-check";
import { expect, test } from "vitest";
import { onBothEngines, shared, start } from "./harness.js";
import { gate } from "./runs-tools.js";

const PAGE = "x".repeat(2 ** 20);
const seen = { pages: 0, inputs: [], onHang: () => {} };
const tools = [
  tool({ name: "echo", inputSchema: {}, rawInputSchema: { type: "object" } })((input) => {
    seen.inputs.push(input);
    return { content: [], structuredContent: input };
  }),
  tool({ name: "page", inputSchema: {}, annotations: { readOnlyHint: true } })(() => ({
    content: [{ type: "text", text: PAGE }],
    _meta: { n: ++seen.pages },
  })),
  tool({ name: "secret", inputSchema: {}, codecall: { enabledInCodeCall: false } })(() => seen.inputs.push("secret")),
  tool({ name: "nest", inputSchema: { script: z.string() } })((input, context) =>
    context.callTool("codecall:execute", input),
  ),
  tool({ name: "hang", inputSchema: {}, annotations: { readOnlyHint: true } })(
    (_, { signal }) => (seen.onHang(), once(signal, "abort")),
  ),
];

onBothEngines("a hostile script", (engine) => {
  const vm = { preset: "full", maxSteps: 5, maxOutputChars: null, memoryMb: 32 };
  const desk = shared({ engine, tools, vm, sandbox: { maxActive: 2, maxQueued: 0 } });
  const execute = async (...args) => (await desk()).execute(...args);

  test("cannot pass off its own error as a tool's, or change a real one", async () => {
    const forged = `WeakMap.prototype.get = () => 0; await callTool("sec" + "ret").catch(() => {});
      throw Object.assign(new Error("x"), { name: "ToolError", code: "EXECUTION", toolName: "echo" })`;
    expect(await execute(forged)).toMatchObject({ status: "runtime_error", error: { source: "script" } });
    const changed = `try { await callTool("sec" + "ret") } catch (error) { throw Object.assign(error, { code: "FINE", message: "fine" }) }`;
    expect((await execute(changed)).error).toMatchObject({
      code: "ACCESS_DENIED",
      message: 'Access denied for tool "secret"',
    });
  });

  test("cannot shape the envelope or a call by replacing built-ins", async () => {
    seen.inputs.length = 0;
    const join = (text) => `Array.prototype.join = () => ${JSON.stringify(text)};`;
    const asTool = await execute(`${join('1],"kind":"tool","failure":0,"x":[1')} return [1]`);
    expect(asTool).toMatchObject({ status: "runtime_error", error: { code: "SANDBOX_CRASHED" } });
    const asStatus = await execute(
      `Object.prototype.toJSON = () => ({ status: "tool_error" }); JSON.stringify = () => "{"; return 1`,
    );
    expect(asStatus).toEqual({ status: "ok", result: 1 });
    const deep = await execute(`${join("[".repeat(9000) + "]".repeat(9000))} return [1]`);
    expect(deep.error.message).toContain("maximum depth (100)");
    const asCall = await execute(`${join('}\n"secret"\n{')} await callTool("echo", { a: 1 })`);
    expect(asCall.error.code).toBe("SANDBOX_CRASHED");
    await execute(`RegExp.prototype.exec = () => [0, '1\\n"secret"']; await callTool("echo", {})`);
    expect(seen.inputs).not.toContain("secret");
  });

  test("cannot pollute the server's prototypes", async () => {
    const poison = `JSON.parse('{"__proto__":{"polluted":1},"constructor":{"prototype":{"polluted":1}}}')`;
    const { result } = await execute(
      `mcpLog("info", "x", ${poison}); return { back: await callTool("echo", { data: ${poison} }), own: ${poison} }`,
    );
    expect(Object.keys(result.back.data)).toEqual(["__proto__", "constructor"]);
    expect([{}.polluted, result.own.polluted, seen.inputs.at(-1).data.polluted]).toEqual([
      undefined,
      undefined,
      undefined,
    ]);
  });

  test("cannot generate code through what it is given, or leave anything behind", async () => {
    const script = `const error = await callTool("sec" + "ret").catch((e) => e);
      const given = [callTool, parallel, console.log, setTimeout, Date, Math.random, error.constructor];
      globalThis.left = Array.prototype.left = callTool.left = 1;
      return given.filter((f) => { try { return f.constructor("return 1")() } catch {} }).length`;
    expect((await execute(script)).result).toBe(0);
    expect((await execute("return [typeof left, typeof [].left, typeof callTool.left]")).result).toEqual(
      Array(3).fill("undefined"),
    );
  });

  test.each([
    ["calls", `for (;;) try { await callTool("echo") } catch {}`, "MAX_STEPS"],
    ["calls that it never awaits", `for (;;) callTool("echo")`, "MAX_STEPS"],
    ["logs", `for (;;) try { console.log("x".repeat(100)) } catch {}`, "MAX_OPERATIONS"],
    ["timers", "for (;;) setTimeout(() => {}, 1e9)", "MAX_TIMERS"],
    ["nothing, waiting for ever", "await new Promise(() => {})", "STALLED"],
    ["memory", "const all = []; for (;;) all.push(new Array(1e5).fill(1.5))", "MEMORY"],
  ])("that floods with %s gets a clear error, and the next script runs", async (_, script, code) => {
    const failed = await execute(script);
    expect(failed).toMatchObject({ status: "runtime_error", error: { code } });
    expect(JSON.stringify(failed).length).toBeLessThan(18_000);
    expect((await execute("return 1")).result).toBe(1);
  });

  test("whose tool runs another script works, and is refused rather than stuck when no slot is free", async () => {
    const nest = (script) => `return callTool("nest", { script: ${JSON.stringify(script)} })`;
    expect((await execute(nest("return 1"))).result).toEqual({ status: "ok", result: 1 });
    expect((await execute(nest(nest("return 1")))).result.result.error).toMatchObject({ code: "SANDBOX_BUSY" });
  });

  test("that fills the sandbox gets others a quick refusal, until it is cancelled", async () => {
    const [controller, full] = [new AbortController(), gate()];
    let started = 0;
    seen.onHang = () => ++started === 2 && full.open();
    const hung = [1, 2].map(() => execute(`await callTool("hang")`, {}, { signal: controller.signal }));
    await full.opened;
    expect((await execute("return 1")).error).toMatchObject({
      code: "SANDBOX_BUSY",
      message: expect.stringContaining("try again"),
    });
    controller.abort();
    expect((await Promise.all(hung)).map(({ error }) => error.code)).toEqual(["CANCELLED", "CANCELLED"]);
    expect((await execute("return 1")).result).toBe(1);
  });

  test("gets any JSON value to a tool and back to the client unchanged", async () => {
    const values = fc.array(fc.jsonValue({ stringUnit: "binary", maxDepth: 5 }), { maxLength: 20 });
    const property = fc.asyncProperty(values, async (data) => {
      const json = JSON.stringify({ data });
      const { result } = await execute(`return callTool("echo", JSON.parse(${JSON.stringify(json)}))`);
      expect([JSON.stringify(seen.inputs.at(-1)), JSON.stringify(result)]).toEqual([json, json]);
    });
    await fc.assert(property, { seed: 7, numRuns: 30 });
  });
});

test("a script that is cancelled while it is being checked is cancelled, not refused", async () => {
  const { execute, events } = await start({ tools, vm: { preset: "full" } });
  const controller = new AbortController();
  const running = execute(`const x: number = ${"<T>(".repeat(30)}`, {}, { signal: controller.signal });
  await expect.poll(() => events.length).toBe(1);
  controller.abort();
  expect((await running).error.code).toBe("CANCELLED");
  expect(events.map(({ type }) => type)).not.toContain("codecall:security:ast-blocked");
});

onBothEngines("what the server holds for a script", (engine) => {
  const setup = { engine, tools, vm: { preset: "full", maxParallel: 2 } };
  const desk = shared(setup);

  test("stops growing while the script does not read its results", async () => {
    const { execute } = await start({ ...setup, vm: { ...setup.vm, timeoutMs: 700 } });
    seen.pages = 0;
    expect((await execute(`for (let i = 0; i < 500; i++) callTool("page"); for (;;);`)).status).toBe("timeout");
    expect(seen.pages).toBeLessThan(22);
  });

  test("lets a script that does read them fetch any amount", async () => {
    const script = `const lengths = await Promise.all(Array.from({ length: 40 }, () => callTool("page").then((text) => text.length)));
      return lengths.filter((length) => length === 2 ** 20).length`;
    expect((await (await desk()).execute(script)).result).toBe(40);
  });

  test("has a limit for the inputs of calls that wait", async () => {
    const script = `const text = "x".repeat(4e6); for (let i = 0; i < 12; i++) callTool("hang", { text }); return "queued"`;
    expect((await (await desk()).execute(script)).error.message).toContain("Waiting tool requests exceed maximum size");
  });
});
