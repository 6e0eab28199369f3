import { readFileSync } from "node:fs";
import { compile } from "#agentscript";
import { describe, expect, test } from "vitest";
import { issuesOf, JAVASCRIPT, programOf, run } from "./run.js";

const FENCE = "```";
const BODY = "{ await callTool('work'); return 7 }";
const MAIN = `async function main() ${BODY}\n`;
const FAILS = "async function main() { await callTool('work');\nnull.a }\n";

async function expectValue(text, value, options = JAVASCRIPT) {
  const { error, value: actual } = await run(text, options);
  expect([error, actual]).toEqual([undefined, value]);
}

describe("fences", () => {
  test.each([
    [`${FENCE}js\nreturn 7\n${FENCE}`, 7],
    [`\uFEFF\n  ${FENCE}\r\n7\r\n  ${FENCE}\r\n`, 7],
    [`${FENCE}ts title="a.ts"\nconst a: number = 7; a${FENCE}`, 7],
    [`${FENCE}js return 7 ${FENCE}`, 7],
    [`${FENCE}return 7${FENCE}`, 7],
    [`${FENCE}javascript\nreturn 7`, 7],
    ["~~~js\nreturn 7 // done\n~~~~", 7],
    [`${FENCE}js\nreturn \`a\`${FENCE}`, "a"],
    [`${FENCE}\`js\nreturn "${FENCE}"\n${FENCE}\``, FENCE],
    [`return "${FENCE}js\\n1\\n${FENCE}"`, `${FENCE}js\n1\n${FENCE}`],
    ["#!/usr/bin/env node\nreturn 7", 7],
  ])("%j gives %j", (text, value) => expectValue(text, value));
});

describe("wrappers", () => {
  test.each([
    `async () => ${BODY}`,
    `(async function () ${BODY});`,
    `// Does the work\nasync function () ${BODY}`,
    `interface A {}\nasync function (): Promise<number> ${BODY}`,
    `async ({ callTool }) => ${BODY}`,
    `async (callTool) => ${BODY}`,
    `(async () => ${BODY})()`,
    `await(async () => ${BODY})();`,
    `void (async () => ${BODY})()`,
    `(async () => ${BODY})().catch(console.error)`,
    `(async () => ${BODY})();\nconsole.log("started")`,
    MAIN,
    `${MAIN}main`,
    `${MAIN}main()`,
    `${MAIN}await main()`,
    `${MAIN}return main()`,
    `${MAIN}void main()`,
    `main()\n${MAIN}`,
    `${MAIN}main().catch(console.error)`,
    `${MAIN}main().then(console.log).catch(console.error).finally(() => {})`,
    `${MAIN}main()\nconsole.log("started")`,
    `${MAIN}console.log(await main())`,
    `${MAIN}const result = await main()`,
    `${MAIN}const result = await main(); console.log(result)`,
    `${MAIN}const running = main(); async function unused() { await callTool('other') }`,
    `${MAIN}try { await main() } catch (error) { console.error(error) }`,
    `${MAIN}(async () => { main() })()`,
    `${MAIN}if (require.main === module) main()\nmodule.exports = { main }`,
    `${MAIN}console.log("ready")`,
    `const limit = 1\n${MAIN}function unused() { callTool('other') }`,
    `const main = async () => seven();\nasync function seven() ${BODY}`,
    `async function main(again = true) { return again ? main(false) : (async () => ${BODY})() }`,
    `const format = (a) => a; async function report() ${BODY}\nfunction unused() {}`,
    `async function report() ${BODY}\nreport(); async function unused() { await callTool('other') }`,
    `const api = { work: () => callTool('work') }; async function report() { await api.work(); return 7 }`,
    `export default async function () ${BODY}`,
    `export default async function report() ${BODY}`,
    `export /* it */ default (async () => ${BODY})`,
    `export ${"/**/".repeat(40)} <!-- an old-style comment\ndefault async () => ${BODY}`,
    `export default (async () => ${BODY})()`,
    `${MAIN}export default main`,
    `${MAIN}export default await main()`,
    `export default ${MAIN}main()`,
    `export ${MAIN}`,
    `export const report = async () => ${BODY}; async function unused() {}`,
    `async function a() {} async function b() ${BODY}\nexport { a, b as default }`,
    `module.exports = async function () ${BODY}`,
    `exports.handler = async (event) => ${BODY}`,
    `${MAIN}module.exports = { main }`,
    `let __ag0_value; ${MAIN}main() // done`,
  ])("%j runs once and gives its value", async (text) => {
    expect(await run(text, JAVASCRIPT)).toMatchObject({ value: 7, calls: ["work"] });
  });

  test.each([
    `${MAIN}return 1`,
    `return 1\n${MAIN}`,
    `${MAIN}1`,
    `const a = await 1; async function closeAll() ${BODY}`,
    `[].forEach(() => callTool('a')); async function closeAll() ${BODY}`,
    `const sent = [].map(mail.send); async function closeAll() ${BODY}`,
    `async function close(id) ${BODY}`,
    `async function a() ${BODY}\nasync function b() ${BODY}`,
  ])("%j calls nothing", async (text) => {
    const { error, calls } = await run(text, JAVASCRIPT);
    expect([error, calls]).toEqual([undefined, []]);
  });

  test.each(["", "main()", "main(); console.log(1)", "const p = main()", "main().then(console.log)", "{ main(); 1 }"])(
    "a failure surfaces after %j",
    async (ending) => {
      expect(await run(FAILS + ending, JAVASCRIPT)).toMatchObject({ error: expect.stringContaining("null"), line: 2 });
    },
  );

  test.each([
    ["main().catch(() => 'handled')", "handled"],
    ["main().catch(console.error)", undefined],
    ["const p = main(); try { await p } catch {}", undefined],
  ])("a failure stays handled after %j", (ending, value) => expectValue(FAILS + ending, value));

  test("waits for every function that the script starts", async () => {
    const text = "async function f(n) { await callTool(n); await callTool(n) }\nf('a')\nf('b')\n'started'";
    expect(await run(text, JAVASCRIPT)).toMatchObject({ value: "started", calls: ["a", "b", "a", "b"] });
  });
});

describe("the script's value", () => {
  test.each([
    ["const a = 1\na + 1 // two", 2],
    ["1, 2", 2],
    ["null", null],
    ["callTool('t')", { name: "t" }],
    ["if (0) 1\nelse if (1) { 2 } else 3", 2],
    ["try { 1; throw 0 } catch { 2 } finally { 3 }", 2],
    ["switch (2) { case 1: 'a'; break; case 2: 'b'; break; default: 'c' }", "b"],
    ["double(2); function double(n) { return n * 2 }", 4],
    ["const a = 1, b = 2\n{ a, b }", { a: 1, b: 2 }],
    ["const a: number = 1;\n{ a, b: [a as number], ...{ c: 3 } }; // done", { a: 1, b: [1], c: 3 }],
    ["{ a: 1 }", { a: 1 }],
    ["{ const a = 1; a }", 1],
    ["const a = 1, b = 2; if (a) { a, b }", 2],
    ["export default { a: 1 }", { a: 1 }],
    [`${MAIN}main().then((n) => n + 1)`, 8],
    [`${MAIN}main(); null`, null],
    ["'use strict'; (function () { return this === undefined })()", true],
    ["// nothing", undefined],
    ["await callTool('t'); const a = 1", undefined],
    ["const out = []; for (const a of [1, 2]) out.push(a)", undefined],
    ["const f = (n) => n; f(1); f(2); console.log('done')", undefined],
  ])("%j gives %j", (text, value) => expectValue(text, value));

  test("braces after a condition stay a block", () => {
    expect(compile("if (0) { a: 1, b: 2 }", JAVASCRIPT).kind).toBe("syntax");
  });

  test("require fails with advice", async () => {
    expect(await run("\nconst fs = require('fs')", JAVASCRIPT)).toMatchObject({
      error: expect.stringMatching(/^require is not defined\. Scripts cannot load modules/),
      line: 2,
    });
  });
});

describe("without callWrapper", () => {
  const options = { ...JAVASCRIPT, callWrapper: false, types: "never" };

  test.each([
    ["var a = 1; ({ a })", { a: 1 }],
    ["1; var a = 2", 1],
    ["for (var i = 0; i < 3; i++) i * 2", 4],
    ["1; if (0) 2", undefined],
    ["'a\\nb'", "a\nb"],
    ["if (1) return 1; 2", 1],
    [MAIN, undefined],
    [`${MAIN}main()`, 7],
  ])("%j gives %j", (text, value) => expectValue(text, value, options));

  test("a final function is not called", async () => {
    expect((await run(`async () => ${BODY}`, options)).calls).toEqual([]);
  });

  test("export is refused", () => expect(issuesOf(`export ${MAIN}`, options)).toEqual(["NO_EXPORT:1"]));
});

describe("TypeScript", () => {
  test.each([
    ["const f = (x: (string | number)[]) => x.length; return f([1])", 1],
    [
      "enum A { B = 2 }\nclass C { constructor(private d: A) {} e = () => this.d! }\nnew C(A.B).e() satisfies number",
      2,
    ],
    ["declare function callTool<T>(name: string): T; export type A = 1; callTool<A>('t')", { name: "t" }],
    ["callTool<Ticket>('t', { id: 1 })", { name: "t", id: 1 }],
    ["const t = await callTool<any>('t', {}); t", { name: "t" }],
    ["return await callTool<{ id: string }>('t', {})", { name: "t" }],
    ["return await callTool<Array<Array<Ticket>>>('t', {})", { name: "t" }],
    ["return await callTool<Ticket | null>('t', {})", { name: "t" }],
    ["return await callTool<Record<string, number>>('t', {})", { name: "t" }],
    ["const s = new Set<string>(['a', 'a']); s.size", 1],
    ["return [...new Map<string, number>([['a', 1]])]", [["a", 1]]],
    ["[1, 2].reduce<number>((a, b) => a + b, 0)", 3],
    ["[1].reduce<Record<string, number>>((a, b) => ({ ...a, b }), {})", { b: 1 }],
    ["function id(a) { return a } id<'a'>('a')", "a"],
    ["[3].map<null | string>((a) => a)", [3]],
    ["['a'].map<'a' | 'b'>((a) => a)", ["a"]],
    ["class A {} [1].map<A>((a) => a)", [1]],
  ])("%j gives %j", (text, value) => expectValue(text, value));

  test.each([
    ["const a = 1, b = 2, c = 0; a < b > (c)", true],
    ["const a = 1; a < Infinity > (0)", true],
    ["function f(a, b, c) { return a < b > (c) } f(1, 2, 0)", true],
    ["n = 2; 1 < n > (0)", true],
    ["const a = [1]; 0 < a.length > (0)", true],
  ])("%j stays a comparison", (text, value) => expectValue(text, value));

  test("a generic call of a namespace is a mention", () => {
    expect(programOf("\nmail.list<'a'>({})", JAVASCRIPT).tools).toEqual([
      { kind: "method", namespace: "mail", method: "list", line: 2 },
    ]);
  });

  test("types: never and always do not guess", async () => {
    expect(compile("let a: number", { ...JAVASCRIPT, types: "never" }).kind).toBe("syntax");
    await expectValue("const a = (n) => n, b = 1; a < b > (5)", 5, { ...JAVASCRIPT, types: "always" });
  });

  test.each([
    ["interface A {\n  a: 1\n}\nconst b = ;", { line: 4, column: 10 }],
    ["let a: number;\nlet a: string", { line: 2, reason: "Identifier 'a' has already been declared" }],
    ["let a: number = ;", { line: 1, column: 16 }],
    [`${FENCE}js\nfoo(first second)\n${FENCE}`, { line: 2, column: 10, reason: "Unexpected token" }],
    ["[ class async", { line: 1, column: 13, reason: "Unexpected token" }],
    ["const a = 'open", { line: 1, column: 10, reason: "Unterminated string constant" }],
  ])("places the real syntax error of %j", (text, place) => {
    expect(compile(text, JAVASCRIPT)).toMatchObject({ kind: "syntax", ...place });
  });
});

test("every repair at once keeps the line of an error", async () => {
  const text = `\n${FENCE}ts\r\ninterface A {\r  a: 1\n}\nenum B {\n C\n}\nexport\ndefault async function () {\n  null!.a\n}\n${FENCE}`;
  expect((await run(text, JAVASCRIPT)).line).toBe(11);
});

test("every model-written script compiles to a function body with the same lines", () => {
  const rows = readFileSync(new URL("fixtures/model-scripts.jsonl", import.meta.url), "utf8")
    .trim()
    .split("\n");
  expect(rows).toHaveLength(30);
  const AsyncFunction = (async () => {}).constructor;
  for (const { script } of rows.map((row) => JSON.parse(row))) {
    const { code } = programOf(script, JAVASCRIPT);
    expect(() => AsyncFunction(code)).not.toThrow();
    const firstCall = (text) => text.split("\n").findIndex((line) => line.includes("callTool("));
    expect(firstCall(code)).toBe(firstCall(script));
  }
});
