import { compile, MAX_LOOP_ITERATIONS } from "#agentscript";
import { describe, expect, test } from "vitest";
import { AGENTSCRIPT, JAVASCRIPT, programOf, run } from "./run.js";

const LOOP_LIMIT = "Maximum iteration limit exceeded (10000). This limit prevents infinite loops.";

describe("agentscript", () => {
  test.each([
    ["const a = 2; a * 3;;", 6],
    ["'only a string'", "only a string"],
    ["await callTool('t', { id: 1 })", { name: "t", id: 1 }],
    ["if (true) 1", undefined],
    ["", undefined],
    ["return (\n1\n)", 1],
    ["try { throw (\n2\n) } catch (e) { return e }", 2],
    ["let a; const set = (o) => ({ a } = o); set({ a: 3 }); a", 3],
    ["const o = null; try { (o?.a).b } catch { return 'threw' }", "threw"],
    ["const o = null; o?.a.b[missing()]; const missing = 0; 'skipped'", "skipped"],
    ["'use strict'; try { Object.freeze([]).a = 1 } catch { return 'strict' }", "strict"],
    ["('use strict'); Object.freeze([]).a = 1; 'sloppy'", "sloppy"],
    [
      "const o = { n: 1, list: [4] }, k = 'list'; o[k].push(5); o['n']++; delete o[k][0]; o",
      { n: 2, list: Object.assign([], { 1: 5 }) },
    ],
    ["let n = 0; a: b: for (const x of [1, 2]) for (const y of [1, 2]) { n++; continue a } n", 2],
    ["[Object.keys({ a: 1 }), {} instanceof Object, typeof Object(1)]", [["a"], true, "object"]],
    [
      "const O = [Object][0]; [typeof O.create, typeof O.groupBy, typeof O.hasOwn]",
      ["undefined", "undefined", "function"],
    ],
  ])("%j gives %j", async (text, value) => {
    const { error, value: actual } = await run(text, AGENTSCRIPT);
    expect([error, actual]).toEqual([undefined, value]);
  });

  test.each([
    (n) => `let n = 0; for (let i = 0; i < ${n}; i++) n++; n`,
    (n) => `let n = 0; for (const _ of Array(${n})) { n++; continue } n`,
    (n) => `let n = 0; for await (const _ of Array(${n})) for (const _ of [1]) n++; n`,
  ])("stops a loop at its 10,001st iteration (%#)", async (loop) => {
    expect(await run(loop(MAX_LOOP_ITERATIONS), AGENTSCRIPT)).toMatchObject({ value: 10_000, stops: [] });
    expect((await run(loop(MAX_LOOP_ITERATIONS + 1), AGENTSCRIPT)).stops).toEqual([LOOP_LIMIT]);
  });

  test("counts a loop afresh each time it is entered", async () => {
    const text = "let n = 0; for (const a of [1, 2, 3]) for (let i = 0; i < 9000; i++) n++; n";
    expect((await run(text, AGENTSCRIPT)).value).toBe(27_000);
  });

  test.each([
    ["[][['rotcurtsnoc'][0].split('').reverse().join('')]", "constructor"],
    ["[].map?.[{ toString: () => 'prototype' }]", "prototype"],
    ["for (const k of ['__proto__']) ({})[k] = 1", "__proto__"],
    ["Math['defineProperty']", "defineProperty"],
  ])("stops %s as it runs", async (text, key) => {
    expect((await run(text, AGENTSCRIPT)).stops).toEqual([
      `Security violation: computed access to '${key}' is blocked. This property can be used for sandbox escape attacks.`,
    ]);
  });

  test("uses the key that it checked", async () => {
    const text = "let n = 0; ({ a: 7 })[{ toString: () => (n++ ? 'constructor' : 'a') }]";
    expect((await run(text, AGENTSCRIPT)).value).toBe(7);
  });

  test.each([
    ["// note\n\n/* a\nb */ null.a", 4],
    ["const t = `a\r\n${1}\nb`, s = 'c\\\nd';\r\nnull.a", 5],
    ["const o = { a: 1,\n b: {\n c: null.a } }", 3],
    ["[1]\n  .map((x) => x)\n  .missing()", 3],
    ["for (const a of [1]) { for (const b of [1]) {\n Object.keys(a).x[b] } }", 2],
  ])("an error in %j is on line %i", async (text, line) => {
    expect((await run(text, AGENTSCRIPT)).line).toBe(line);
  });
});

describe.each([AGENTSCRIPT, JAVASCRIPT])("$dialect", (base) => {
  test("lists the tools that the script names, in order", () => {
    const text = "callTool('a', { b: callTool(`b`) });\nmail.send(); mail['list']?.();\nconst m = shop; m.buy()";
    expect(programOf(text, { ...base, namespaces: ["unused", "shop", "mail"] })).toMatchObject({
      namespaces: ["mail", "shop"],
      tools: [
        { kind: "name", name: "a", line: 1 },
        { kind: "name", name: "b", line: 1 },
        { kind: "method", namespace: "mail", method: "send", line: 2 },
        { kind: "method", namespace: "mail", method: "list", line: 2 },
      ],
    });
  });

  test.each([
    "const callTool = (a) => a; callTool('a')",
    "[[]].map((mail) => mail.push(1))",
    "callTool = String; callTool('a')",
    "mail.extra = () => 1; mail.extra()",
    "({ callTool: String }).callTool('a'); `callTool('b')` // mail.send()",
    "callTool.call(null, 'a'); Math.max(1)",
  ])("finds no tool in %s", (text) => {
    expect(programOf(text, base).tools).toEqual([]);
  });

  describe("sidecar", () => {
    const HANDLE = /^__REF_[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}__$/;
    const options = { ...base, sidecar: { extractionThreshold: 10, allowComposites: false } };
    const fromTool = () => "__REF_123e4567-e89b-42d3-a456-426614174000__";

    test("swaps literals of the threshold's size in bytes for handles", async () => {
      const text = "return ['123456789', 'ééééé', `0123456789`, 'ééééé']";
      const { value } = await run(text, options);
      expect(value).toEqual(["123456789", expect.stringMatching(HANDLE), expect.stringMatching(HANDLE), value[1]]);
      expect(Object.fromEntries(programOf(text, options).references)).toEqual({
        [value[1]]: "ééééé",
        [value[2]]: "0123456789",
      });
    });

    test("leaves names alone", () => {
      const text =
        "'use strict'; callTool('a_long_tool_name', { 'a long key': 1 })['a long key']; String.raw`0123456789`";
      expect(programOf(text, options).references).toEqual([]);
    });

    test("keeps the lines of a literal that it takes out", async () => {
      expect((await run("const a = `01234\n56789\n`.length\nnull.a", options)).line).toBe(4);
    });

    test.each(["'a' + h", "h + 1 + 2", "`a${h}`", "h += 'a'", "o.a += h", "o.h += 'a'", "[h][0] += 'a'"])(
      "%s needs allowComposites",
      async (join) => {
        const text = `let h = await callTool('t'); const o = { a: '', h }; return ${join}`;
        expect((await run(text, options, fromTool)).error).toMatch(/^Cannot concatenate reference IDs/);
        const allowed = { ...base, sidecar: { extractionThreshold: 10, allowComposites: true } };
        expect((await run(text, allowed, fromTool)).value).toContain(fromTool());
      },
    );
  });

  test("gives the same verdict each time", () => {
    const options = { ...base, sidecar: { extractionThreshold: 1, allowComposites: false } };
    expect(compile("'a' + 'b'", options)).toEqual(compile("'a' + 'b'", options));
  });
});

test.each(["{ function callTool() {} } callTool('a')", "with ({ callTool() {} }) callTool('a')", "callTool(name)"])(
  "javascript finds no tool in %s",
  (text) => expect(programOf(text, JAVASCRIPT).tools).toEqual([]),
);
