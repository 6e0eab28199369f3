import { expect, test } from "vitest";
import { describeEngines } from "./harness.js";

describeEngines("the bridge", ({ run, outcome }) => {
  test("gives the script its data and returns its value", async () => {
    expect(await run("return [input(), await call('echo', 'a'), callSync('echo', 'b')]", { data: "1 2 3" })).toEqual({
      value: ["1 2 3", "a", "b"],
    });
  });

  test("runs the script in sloppy mode", async () => {
    expect(await run("undeclared = 3; with ({ a: 4 }) return undeclared + a // comment")).toEqual({ value: 7 });
  });

  test("passes on requests and notices in the order they were made", async () => {
    const seen: string[] = [];
    const host = {
      request: (_, payload, reply) => (seen.push(payload), reply("")),
      notice: (_, text) => seen.push(text),
    };
    await run("note('1'); const p = call('x', '2'); note('3'); callSync('x', '4'); await p; note('5')", { host });
    expect(seen).toEqual(["1", "2", "3", "4", "5"]);
  });

  test("delivers replies in the order given, and drains the guest between two", async () => {
    const held: (() => void)[] = [];
    const request = (_, payload, reply) => {
      if (held.unshift(() => reply(payload)) === 3) for (const release of held) release();
    };
    const code = `const log = [];
      await Promise.all(["a", "b", "c"].map(async (id) => { log.push(await call("x", id)); await 0; await 0; log.push(id + "!"); }));
      return log.join(" ")`;
    expect(await run(code, { host: { request } })).toEqual({ value: "c c! b b! a a!" });
  });

  test("holds other replies back during a blocking request", async () => {
    const code = `const log = [];
      callBack("x", "early", (text) => log.push(text));
      log.push(callSync("x", "blocking"));
      await call("x");
      return log`;
    expect(await run(code)).toEqual({ value: ["blocking", "early"] });
  });

  test("reports idle only when every reply is handled, in a blocking request too", async () => {
    const events: string[] = [];
    const held: (() => void)[] = [];
    const host = {
      request: (_, payload, reply) => held.push(() => reply(payload)),
      notice: (_, text) => events.push(text),
      idle: () => (events.push("idle"), held.shift()!()),
    };
    const code = `await Promise.all([call("x", "a").then(note), call("x", "b").then(note)]);
      const late = call("x", "d").then(note);
      note(callSync("x", "c"));
      await late`;
    await run(code, { host });
    expect(events).toEqual(["idle", "a", "idle", "b", "idle", "idle", "c", "d"]);
  });

  test("ignores a second reply to one request", async () => {
    const request = (_, payload, reply) => (reply(payload), reply("again"));
    expect(
      await run("return [await call('x', 'a'), callSync('x', 'b'), callSync('x', 'c')]", { host: { request } }),
    ).toEqual({
      value: ["a", "b", "c"],
    });
  });

  test.each([
    ["directly", "try { finish('done') } catch { note('caught') } finally { note('finally'); for (;;); }"],
    ["in a task", "await 0; for (;;) (async () => finish('done'))().catch(() => note('caught'))"],
    ["in a callback of a built-in", "try { [2, 1].sort(() => finish('done')) } finally { return 1 }"],
    ["in a reply", "callBack('x', '', () => finish('done')); await call('hang')"],
  ])("finish ends the job for good: %s", async (_, code) => {
    const notes: string[] = [];
    expect(await outcome(code, { host: { notice: (_, text) => notes.push(text) } })).toEqual({
      kind: "finished",
      text: "done",
    });
    expect(notes).toEqual([]);
  });

  test("sends nothing after the script has returned", async () => {
    const notes: string[] = [];
    const code = "(async () => { for (let i = 0; i < 20; i++) await 0; note('late') })(); call('hang'); return 1";
    expect(await run(code, { host: { notice: (_, text) => notes.push(text) } })).toEqual({ value: 1 });
    expect(notes).toEqual([]);
  });

  test("goes on after an unhandled rejection", async () => {
    const code = `Promise.reject(new Error("ignored"));
      const later = Promise.reject(new Error("handled later"));
      await call("x");
      Promise.reject(7);
      return await later.catch((error) => error.message)`;
    expect(await run(code)).toEqual({ value: "handled later" });
  });

  test("treats an error in a reply's callback, or in returned(), as thrown by the script", async () => {
    expect(await run("callBack('x', '', () => { throw new TypeError('no') }); await call('hang')")).toMatchObject({
      message: "no",
    });
    expect(await run("return 1n")).toMatchObject({ name: "TypeError" });
  });

  test("shows the script's own lines and columns in a stack", async () => {
    const { stack } = await run("function fail() { throw new Error('x') }\nawait call('x');\n  fail()");
    const frames = [...stack.matchAll(/script:(\d+):(\d+)/g)].map(([, line, column]) => [+line, +column]);
    expect(frames.map(([line]) => line)).toEqual([1, 3]);
    // V8 points at `new`, and QuickJS at the opening parenthesis.
    expect([25, 34]).toContain(frames[0][1]);
    expect(stack).not.toMatch(/node_modules|dist|file:/);
  });

  test.each([
    "return (",
    "let a; let a",
    "}); (async function () {",
    "}, async function () {",
    "}).name.concat(function () {",
  ])("calls %j invalid", async (code) => {
    expect(await run(code)).toEqual({ kind: "invalid", message: expect.stringMatching(/\w/) });
  });

  test("notices a script that waits for nothing", async () => {
    expect(await run("await call('x'); await new Promise(() => {})")).toEqual({ kind: "stalled" });
  });

  test.each([
    ["note(text)", "note"],
    ["await call('big', text)", "big"],
    ["callSync('big', text)", "big"],
    ["finish(text)", undefined],
  ])("caps %s in UTF-8 bytes", async (send, op) => {
    const attempt = (text) =>
      outcome(`const text = ${text}; try { ${send} } catch {}`, { budgets: { maxMessageBytes: 300 } });
    expect(await attempt("'€'.repeat(100)")).toMatchObject({ kind: "finished" });
    expect(await attempt("'€'.repeat(100) + 'a'")).toEqual({ kind: "oversized", op });
    expect(await attempt("'a'.repeat(301)")).toEqual({ kind: "oversized", op });
  });

  test("carries a megabyte each way", async () => {
    const code =
      "const text = 'é😀abc'.repeat(200000); return [await call('x', text) === text, callSync('x', text) === text]";
    expect(await run(code)).toEqual({ value: [true, true] });
  });

  test.each([
    ["() => { throw new Error('broken') }", /setup function failed.*broken/],
    ["() => {", /setup function failed/],
    ["() => ({ start() { throw new Error('broken') } })", /start\(\) failed.*broken/],
    ["() => ({ start() {}, returned() {}, threw() { throw new Error('broken') } })", /threw\(\) failed.*broken/],
  ])("names the fault in the setup function %s", async (setup, message) => {
    expect(await run("return 1", { setup })).toEqual({ kind: "crashed", message: expect.stringMatching(message) });
  });

  test("ends the job when its host throws", async () => {
    const notice = () => {
      throw new Error("broken");
    };
    expect(await run("note('')", { host: { notice } })).toEqual({
      kind: "crashed",
      message: "The job's host threw: broken",
    });
  });
});
