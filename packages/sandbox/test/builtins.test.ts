import fc from "fast-check";
import { expect, test } from "vitest";
import { SETUP, describeEngines } from "./harness.js";

describeEngines("built-ins", ({ run }) => {
  test.each([
    ["Object.groupBy([1, 2, 3], (n) => (n % 2 ? 'odd' : 'even'))", { odd: [1, 3], even: [2] }],
    ["Map.groupBy(['a', 'bb', 'c'], (s) => s.length).get(1)", ["a", "c"]],
    ["[...new Set([1, 2]).union(new Set([3])).difference(new Set([1]))]", [2, 3]],
    ["new Set([1]).isSubsetOf(new Set([1, 2]))", true],
    ["new Map([[1, 2], [3, 4]]).values().map((n) => n * 2).toArray()", [4, 8]],
    ["[3, 1, 2].toSorted().with(0, 9).findLast((n) => n < 3)", 2],
    ["Object.keys(Promise.withResolvers()).sort()", ["promise", "reject", "resolve"]],
    ["await Promise.try((a) => a + 1, 1)", 2],
    ["await Array.fromAsync((async function* () { yield 1; yield 2; })(), async (n, i) => n * 10 + i)", [10, 21]],
    ["await Array.fromAsync({ length: 2, 0: Promise.resolve('a'), 1: 'b' })", ["a", "b"]],
    ["await new Promise((done) => { const log = []; queueMicrotask(() => done([...log, 2])); log.push(1); })", [1, 2]],
    ["((o) => (Error.captureStackTrace(o), /script:1/.test(o.stack)))({})", true],
    [
      "new URL('../b c?x=1#top', 'https://bücher.example:443/a/z/').href",
      "https://xn--bcher-kva.example/a/b%20c?x=1#top",
    ],
    [
      "((u) => (u.searchParams.append('q', 'a&é'), u))(new URL('https://example.com/?p=1'))",
      "https://example.com/?p=1&q=a%26%C3%A9",
    ],
    ["[URL.canParse('nope'), new URL('https://example.com') instanceof URL]", [false, true]],
    ["Object.fromEntries(new URLSearchParams('?a=1+2&b=%F0%9F%98%80'))", { a: "1 2", b: "😀" }],
    ["`${new URLSearchParams(new Map([['a', 1]]))}&${new URLSearchParams({ b: 2 })}`", "a=1&b=2"],
    ["[btoa('hé'), atob(' aO k ')]", ["aOk=", "hé"]],
    [
      "((d) => d.decode(new Uint8Array([0xe2, 0x82]), { stream: true }) + d.decode(new Uint8Array([0xac])))(new TextDecoder())",
      "€",
    ],
    ["((URL) => URL)(1) + (globalThis.atob = 2) + atob", 5],
  ])("%s", async (expression, value) => {
    expect(await run(`return ${expression}`)).toEqual({ value });
  });

  test.each([
    ["new URL('nope')", "TypeError"],
    ["btoa('€')", "InvalidCharacterError"],
    ["atob('a')", "InvalidCharacterError"],
    ["structuredClone({ f() {} })", "DataCloneError"],
    ["new TextDecoder('shift_jis')", "RangeError"],
    ["new TextDecoder('utf-8', { fatal: true }).decode(new Uint8Array([255]))", "TypeError"],
  ])("%s throws a %s", async (code, name) => {
    expect(await run(code)).toMatchObject({ name });
  });

  test("structuredClone keeps types, sharing and cycles", async () => {
    const code = `const shared = { n: 1 };
      const source = { map: new Map([[shared, new Set([shared])]]), date: new Date(5), pattern: /a/gi, sparse: [1, , 3],
        bytes: new Uint16Array([1, 2, 3]).subarray(1), error: new RangeError("r", { cause: shared }), big: 1n, ...JSON.parse('{"__proto__":7}') };
      source.self = source;
      const copy = structuredClone(source);
      const [[key, set]] = copy.map;
      return [copy !== source, copy.self === copy, copy.map instanceof Map, key !== shared, set.has(key), copy.error.cause === key,
        +copy.date, String(copy.pattern), Object.keys(copy.sparse), [...copy.bytes], String(copy.error), typeof copy.big, copy.__proto__]`;
    expect(await run(code)).toEqual({
      value: [true, true, true, true, true, true, 5, "/a/gi", ["0", "2"], [2, 3], "RangeError: r", "bigint", 7],
    });
  });

  test("the encoders agree with Node's", async () => {
    const bytes = fc.array(
      fc.oneof(fc.nat(255), fc.constantFrom(0xe0, 0xed, 0xef, 0xbb, 0xbf, 0xf0, 0xf4, 0x80, 0x90, 0xa0)),
    );
    const units = fc.array(fc.oneof(fc.nat(0xffff), fc.nat(0x900), fc.constantFrom(0xd83d, 0xde00)));
    const cases = fc.sample(fc.tuple(bytes, units), { seed: 1, numRuns: 500 });
    const encodeAll = (all) =>
      all.map(([octets, codes]) => {
        const base64 = btoa(String.fromCharCode(...octets));
        const encoded = new TextEncoder().encode(String.fromCharCode(...codes));
        return [
          base64,
          atob(base64),
          new TextDecoder().decode(new Uint8Array(octets)),
          [...encoded],
          new TextDecoder().decode(encoded),
        ];
      });
    expect(await run(`return (${encodeAll})(JSON.parse(input()))`, { data: JSON.stringify(cases) })).toEqual({
      value: encodeAll(cases),
    });
  });

  test("a library runs under the script's memory cap", async () => {
    const setup = SETUP.replace("let input;", `let input; bridge.supply(globalThis, "buffer", "Buffer");`);
    const code = "const kept = []; for (;;) kept.push(Buffer.alloc(2 ** 20, 1))";
    expect(await run(code, { setup })).toEqual({ kind: "memory" });
  });

  test.each(["absent", "../bundles/library-url"])("a library named %s fails without showing a path", async (name) => {
    const setup = SETUP.replace("let input;", `let input; bridge.supply(globalThis, "${name}", "Thing");`);
    expect(await run("Thing", { setup })).toEqual({
      name: "Error",
      message: `The sandbox could not load its ${name} library`,
      stack: expect.not.stringContaining("dist"),
    });
  });

  test("a built-in's code has not run until a script reads it", async () => {
    const code = `const isLazy = () => "get" in Object.getOwnPropertyDescriptor(globalThis, "URL");
      return [isLazy(), typeof URL, isLazy()]`;
    expect(await run(code)).toEqual({ value: [true, "function", false] });
  });
});
