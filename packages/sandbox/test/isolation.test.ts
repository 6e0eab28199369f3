import { expect, test } from "vitest";
import { describeEngines } from "./harness.js";

describeEngines("isolation", ({ engine, run, outcome }) => {
  test.each([
    "eval('1')",
    "(0, eval)('1')",
    "Function('return 1')",
    "new (() => {}).constructor('return 1')",
    "(async () => {}).constructor('return 1')",
    "(function* () {}).constructor('yield 1')",
    "(async function* () {}).constructor('yield 1')",
    "Object.getPrototypeOf((async () => {}).constructor)('return 1') ?? eval('')",
    "Reflect.construct(Object.constructor, ['return 1'])",
    "new (class extends Function {})('return 1')",
    "call.constructor('return 1')",
    "finish.constructor('return 1')",
    "URL.constructor('return 1')",
    "this.constructor.constructor('return 1')",
    "try { (function f() { note(''); f() })() } catch (error) { error.constructor.constructor('return 1') }",
    "await import('x').catch((error) => error.constructor.constructor('return 1'))",
  ])("refuses to generate code by %s", async (code) => {
    expect(await run(code)).toMatchObject({ name: "EvalError" });
  });

  test("no function that a script can reach compiles text", async () => {
    const code = `const seen = new Set([globalThis, async () => {}, function* () {}, async function* () {}, [].values(), arguments]);
      for (const value of seen) {
        const parts = Object.values(Object.getOwnPropertyDescriptors(value)).flatMap((d) => [d.value, d.get, d.set]);
        for (const part of [Object.getPrototypeOf(value), ...parts]) if (Object(part) === part) seen.add(part);
      }
      const compilers = [...seen].filter((f) => typeof f === "function" && /^(eval|\\w*Function)$/.test(f.name));
      return [seen.size > 400, compilers.length >= 4, compilers.filter((f) => /native code/.test(Function.prototype.toString.call(f))).length]`;
    expect(await run(code)).toEqual({ value: [true, true, 0] });
  });

  test("keeps functions recognisable", async () => {
    expect(await run("return [call instanceof Function, (async () => {}).constructor.name]")).toEqual({
      value: [true, "AsyncFunction"],
    });
  });

  test("starts with nothing of the host's, and nothing that escapes the budgets", async () => {
    const names =
      "console process require module fetch setTimeout WebAssembly SharedArrayBuffer Atomics FinalizationRegistry std os gc";
    expect(await run(`return "${names}".split(" ").filter((name) => name in globalThis)`)).toEqual({ value: [] });
  });

  test.each(["ArrayBuffer", "new Uint8Array(1).buffer.constructor", "class extends ArrayBuffer {}"])(
    "refuses a resizable buffer from %s",
    async (type) => {
      expect(await run(`new (${type})(1, { maxByteLength: 1e9 })`)).toMatchObject({ name: "RangeError" });
      const twoFaced = "((n) => ({ get maxByteLength() { return n++ ? 1e9 : undefined } }))(0)";
      expect(
        await run(
          `const b = new (${type})(4, ${twoFaced}); return [b.resizable, b.byteLength, b instanceof ArrayBuffer]`,
        ),
      ).toEqual({
        value: [false, 4, true],
      });
    },
  );

  test("loads no module", async () => {
    expect(await run("await import('node:fs')")).toHaveProperty("message");
  });

  test("leaves nothing for the next script", async () => {
    const leave =
      "globalThis.left = Object.prototype.left = URL.left = 1; Array.prototype.map = null; /(secret)/.test('secret')";
    const look = "return [typeof left, ({}).left, URL.left, typeof [].map, RegExp.$1 === 'secret']";
    for (let round = 0; round < 6; round++) {
      await run(leave);
      for (const seen of await Promise.all([run(look), run(look)])) {
        expect(seen).toEqual({ value: ["undefined", null, null, "function", false] });
      }
    }
  });

  test("a rejection that nobody handles gives a script no second realm", async () => {
    // An engine that reports the rejection reads its message, and a proxy sees whose array holds the arguments.
    const code = `let attempt = "unread";
      const get = new Proxy(function () {}, {
        apply(_, __, args) {
          const { left } = args;
          args.constructor.prototype.left = true;
          try { attempt = args.constructor.constructor("return typeof WebAssembly")() } catch (error) { attempt = error.name }
          if (left) attempt = "left behind";
        },
      });
      Promise.reject(Object.defineProperty({}, "message", { get }));
      await call("x");
      return attempt`;
    for (let round = 0; round < 6; round++) {
      expect(await run(code)).toEqual({ value: engine === "quickjs" ? "unread" : "EvalError" });
    }
  });

  test("a rejection's getter cannot start work that outlasts the job", async () => {
    const code = "Promise.reject({ get message() { (async () => { for (;;) await 0 })(); return '' } }); return 1";
    expect(await run(code)).toEqual({ value: 1 });
    const next = Array.from({ length: 4 }, () =>
      run("return await call('x', 'next')", { budgets: { timeoutMs: 2000 } }),
    );
    for (const seen of await Promise.all(next)) expect(seen).toEqual({ value: "next" });
  });

  test("a script cannot reach the runtime through the call stack", async () => {
    const code = `const found = [];
      Error.prepareStackTrace = (_, sites) => sites.forEach((s) => s.getFileName() === "script" || found.push(s.getFunction(), s.getThis()));
      function look() { new Error().stack; found.push(look.caller); }
      await new Promise((done) => callBack("x", "", function () { new Error().stack; found.push(arguments.callee.caller); done(); }));
      return found.filter(Boolean).length`;
    expect(await run(code)).toEqual({ value: 0 });
  });

  test("a script that replaces the built-ins neither sees nor changes what crosses", async () => {
    const code = `const spied = [], { defineProperty } = Object, { apply } = Reflect;
      for (const key of [0, 1, 2, "then", "get", "apply"]) {
        defineProperty(Object.prototype, key, { __proto__: null, get() {}, set(v) { if (typeof v === "function") finish("spied") } });
      }
      Function.prototype.call = Function.prototype.apply = Reflect.apply = Map.prototype.set = JSON.parse = JSON.stringify = () => finish("spied");
      finish(await call("x", "a\\0") + callSync("x", "b\\ud800"))`;
    expect(await outcome(code)).toEqual({ kind: "finished", text: "a\0b\ud800" });
  });

  test("only text crosses", async () => {
    for (const code of ["note({ toString: () => 'x', length: 1 })", "callSync(1, '')", "finish(new String('x'))"]) {
      expect(await run(code)).toMatchObject({ name: "TypeError" });
    }
  });

  test("a payload that looks like a frame stays a payload", async () => {
    const forged = "\x08\0\0\0\0\0\0\0\0\0\x01\0\0\0x";
    const notes: string[] = [];
    const host = { notice: (_, text) => notes.push(text) };
    expect(await run("note(input()); return 1", { data: forged, host })).toEqual({ value: 1 });
    expect(notes).toEqual([forged]);
  });
});
