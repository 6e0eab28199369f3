import fc from "fast-check";
import { expect, it } from "vitest";
import { shorten } from "../src/index.js";

const size = (value) => JSON.stringify(value).length;

/** The counts that `shown` calls for. Throws unless it is a faithful cut of `whole`. */
function countsFor(whole, shown, path = "result") {
  if (typeof whole === "string" && shown !== whole) {
    if (!shown.endsWith("…") || !whole.startsWith(shown.slice(0, -1))) throw new Error(`${path} is not a marked start`);
    if (!shown.isWellFormed()) throw new Error(`${path} splits a pair`);
    return { [path]: whole.length };
  }
  if (typeof whole !== "object" || whole === null) {
    if (shown !== whole) throw new Error(`${path} changed`);
    return {};
  }
  const isArray = Array.isArray(whole);
  if (Array.isArray(shown) !== isArray) throw new Error(`${path} changed its kind`);
  const { length } = Object.keys(whole);
  const step = (key) => (isArray ? `[${key}]` : /^[a-z_$][\w$]*$/i.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`);
  return Object.assign(
    Object.keys(shown).length < length ? { [path]: length } : {},
    ...Object.keys(shown).map((key) => countsFor(whole[key], shown[key], path + step(key))),
  );
}

it("keeps whole leading rows and the small fields after them, and uses the room", () => {
  const rows = Array.from({ length: 5_000 }, (_, id) => ({ id, title: `Ticket ${id}` }));
  const result = shorten({ rows, total: 5_000, cursor: "next" }, 2_000);
  expect(result).toEqual({
    value: { rows: rows.slice(0, result.value.rows.length), total: 5_000, cursor: "next" },
    counts: { "result.rows": 5_000 },
  });
  expect(size(result)).toBeGreaterThan(1_950);
});

it("cuts the long field of each large row, so that several rows show", () => {
  const rows = Array.from({ length: 50 }, (_, id) => ({ body: "x".repeat(30_000), id }));
  const { value, counts } = shorten({ rows }, 24_000);
  expect(value.rows.map((row) => row.id)).toEqual([0, 1, 2, 3, 4]);
  expect(counts).toMatchObject({ "result.rows": 50, "result.rows[0].body": 30_000 });
});

it("shares the room evenly between large siblings", () => {
  const { value } = shorten({ a: "a".repeat(90_000), b: "b".repeat(3_000), c: "c".repeat(200) }, 2_000);
  expect(Math.abs(value.a.length - value.b.length)).toBeLessThan(5);
  expect(value.c).toHaveLength(200);
});

it("keeps the leading entries of a large map, and a total that follows them", () => {
  const entries = Array.from({ length: 1_000 }, (_, n) => [`k${n}`, { text: "x".repeat(100) }]);
  const { value, counts } = shorten({ ...Object.fromEntries(entries), total: 1_000 }, 500);
  expect(value).toEqual({ ...Object.fromEntries(entries.slice(0, 3)), total: 1_000 });
  expect(counts).toEqual({ result: 1_001 });
});

it("treats __proto__ as an ordinary key", () => {
  const { value, counts } = shorten(JSON.parse(`{"__proto__":"${"x".repeat(500)}"}`), 100);
  expect(Object.keys(value)).toEqual(["__proto__"]);
  expect(counts).toEqual({ "result.__proto__": 500 });
});

it("cuts a value that is too deep for the stack", () => {
  const deep = JSON.parse("[".repeat(50_000) + "]".repeat(50_000));
  expect(size(shorten(deep, 24_000))).toBeLessThanOrEqual(24_000);
});

it("gives an empty value and its count where there is no room", () => {
  expect(shorten([1, 2, 3], 5)).toEqual({ value: [], counts: { result: 3 } });
});

it("reads each member a bounded number of times, however deep it lies", () => {
  let reads = 0;
  let value = new Proxy(Array(1_000).fill("abc"), { get: (target, key) => (reads++, target[key]) });
  for (let level = 0; level < 100; level++) value = { next: value };
  shorten(value, 5_000);
  expect(reads).toBeLessThan(10_000);
});

it("always fits, is a faithful cut, and has exactly the true counts", () => {
  const text = fc.string({ unit: fc.constantFrom("a", "😀", '"', "\n", "\u0001", "é"), maxLength: 200, size: "max" });
  const key = fc.oneof(fc.string({ maxLength: 6 }), fc.constantFrom("__proto__", "a.b", "0", "k".repeat(90)));
  const { json } = fc.letrec((tie) => ({
    json: fc.oneof(
      { maxDepth: 3 },
      fc.oneof(text, fc.integer(), fc.constantFrom(null, true, -1.2345678901234567e-100)),
      fc.array(tie("json"), { maxLength: 14, size: "max" }),
      fc.dictionary(key, tie("json"), { maxKeys: 14, size: "max" }),
    ),
  }));
  fc.assert(
    fc.property(json, (value) => {
      for (const maxChars of [50, 75, 130, 400, 1_500, 6_000, Math.max(50, size(value) - 1)]) {
        const result = shorten(value, maxChars);
        expect(size(result)).toBeLessThanOrEqual(maxChars);
        expect(result.counts).toEqual(countsFor(value, result.value));
      }
    }),
    { seed: 1, numRuns: 100 },
  );
});
