import { expect, test } from "vitest";
import { describeEngine, describeEngines, isNode } from "./harness.js";
import { RUNAWAYS, budgetsFor } from "./runaways.js";

/** There, in a parser, the process's own stack may run out before QuickJS's limit. That ends the script. */
const isBun = "bun" in process.versions;

describeEngines("runaways", ({ engine, run, outcome }) => {
  test.each(RUNAWAYS)("ends %s, and spares the script beside it", async (_, code, kinds) => {
    const runaway = outcome(code, { budgets: budgetsFor(kinds) });
    const request = (_, payload, reply) => runaway.then(() => reply(payload));
    expect(await run("return await call('x', 'spared')", { host: { request } })).toEqual({ value: "spared" });
    expect(kinds).toContain((await runaway).kind);
  });

  test.each([
    ["deep recursion", "(function f() { f() })()"],
    ["deep recursion through a built-in", "(function f() { [1].map(f) })()"],
    ["deep recursion through the bridge", "(function f() { note(''); f() })()"],
    ["deep JSON", "String(JSON.parse('['.repeat(1e5) + ']'.repeat(1e5)))"],
    ["string doubling", "for (let s = 'x'; ; ) s += s"],
  ])("turns %s into an error that the script can catch", async (name, code) => {
    const answer = await run(`try { ${code} } catch (error) { return error instanceof Error }`);
    const overflow = { kind: "crashed", message: "Maximum call stack size exceeded." };
    expect(isBun && name === "deep JSON" ? [{ value: true }, overflow] : [{ value: true }]).toContainEqual(answer);
  });

  test("allows recursion that ordinary code needs", async () => {
    const value = isNode ? 3000 : 1000;
    expect(await run(`const depth = (n) => (n ? 1 + depth(n - 1) : 0); return depth(${value})`)).toEqual({ value });
  });

  test("refuses a script that nests too deeply to compile", async () => {
    const { kind } = await run(`return ${"[".repeat(100_000)}${"]".repeat(100_000)}`);
    expect(kind).toMatch(isBun ? /^(invalid|crashed)$/ : /^invalid$/);
  });

  test("lets a script use half of its memory, and make far more garbage", async () => {
    const code = `const kept = new Uint8Array(16e6).fill(1);
      for (let i = 0; i < 200; i++) new Uint8Array(1e6);
      return kept.length`;
    expect(await run(code)).toEqual({ value: 16e6 });
  });

  test("lets a script read far more than its memory, a reply at a time", async () => {
    // A page is a megabyte, and together they pass the engine's hard cap.
    const pages = engine === "quickjs" ? 20 : 200;
    const page = "é€".repeat(250_000);
    const request = (_, __, reply) => reply(page);
    const code = `let sum = 0; for (let i = 0; i < ${pages}; i++) sum += (await call('x')).length; return sum`;
    expect(await run(code, { host: { request }, budgets: { memoryMb: 8 } })).toEqual({ value: pages * page.length });
  });

  test("ends a script whose reply does not fit its memory", async () => {
    const request = (_, __, reply) => reply("x".repeat(40e6));
    const code = "const text = await call('x'); return [...text].length";
    expect(await run(code, { host: { request }, budgets: { memoryMb: 8 } })).toEqual({ kind: "memory" });
  });

  test.each(["await call('x')", "callSync('x')"])("does not count the wait in %s as computing", async (code) => {
    const request = (_, __, reply) => setTimeout(reply, 400, "late");
    expect(await run(`return ${code}`, { host: { request }, budgets: { timeoutMs: 200 } })).toEqual({ value: "late" });
  });

  test.each(["await call('hang')", "callSync('hang')", "for (;;);"])("ends %s at the deadline", async (code) => {
    expect(await run(code, { budgets: { deadlineMs: 100 } })).toEqual({ kind: "deadline" });
    expect(await run("return 1")).toEqual({ value: 1 });
  });
});

describeEngine("isolated-vm", "runaways", ({ run, stats }) => {
  test("caps memory that lies outside the heap", async () => {
    const code = "const text = 'x'.repeat(1e6), all = []; for (;;) all.push(new Intl.Segmenter().segment(text))";
    expect(await run(code)).toEqual({ kind: "memory" });
  });

  test.skipIf(process.platform === "win32")("does not count time that the machine withholds", async () => {
    const signalAll = (signal) => stats().pids.forEach((pid) => process.kill(pid, signal));
    const notice = () => (signalAll("SIGSTOP"), setTimeout(signalAll, 600, "SIGCONT"));
    const code = "note(''); for (const end = Date.now() + 60; Date.now() < end; ); return callSync('x', 'innocent')";
    expect(await run(code, { host: { notice }, budgets: { timeoutMs: 400 } })).toEqual({ value: "innocent" });
  });
});
