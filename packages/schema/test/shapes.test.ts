import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { mergeShapes, printShape, shapeOf } from "../src/index.js";

const typeOf = (...values) => printShape(values.map((value) => shapeOf(value)).reduce(mergeShapes));

describe("a shape", () => {
  it.each([
    ["text", "string"],
    [[], "unknown[]"],
    [[1, "a", null], "(string | number | null)[]"],
    [{ rows: [{ id: 1 }, { id: 2, tags: ["a"] }] }, "{ rows: { id: number; tags?: string[] }[] }"],
    [{ tickets: [], nextCursor: null }, "{ tickets: unknown[]; nextCursor: null }"],
    [{ width: 3, height: 5 }, "{ width: number; height: number }"],
    [{ "content-type": "", sha256: "", _id: 1 }, '{ "content-type": string; sha256: string; _id: number }'],
    [{ id: 1, title: "", isbn: "" }, "{ id: number; title: string; isbn: string }"],
    [{ id: 1, nombre: "", edad: 3 }, "{ id: number; nombre: string; edad: number }"],
    [
      { id: "", name: "", email: "", voucherCode: "" },
      "{ id: string; name: string; email: string; voucherCode: string }",
    ],
    [{ Id: 1, Name: "", Fax: "" }, "{ Id: number; Name: string; Fax: string }"],
  ])("of %j is %s", (value, type) => {
    expect(typeOf(value)).toBe(type);
  });

  it("makes a field optional, and widens a type, over several results", () => {
    expect(typeOf({ id: 1, owner: null }, { id: 2, owner: { name: "" }, rows: [] }, {}, "none")).toBe(
      "{ id?: number; owner?: { name: string } | null; rows?: unknown[] } | string",
    );
  });
});

describe("keys that are data", () => {
  const ids = ["T-1", "42", "u123", "user1", "cus_NffrFeUf", "deadbeef", "550e8400-e29b-41d4-a716-446655440000"];
  const people = ["ada@example.com", "@ada", "alice", "Alice", "Ada Lovelace", "ada_lovelace", "adaLovelace", "Иван"];
  const places = ["src/index.ts", "README.md", "example.com", "10.0.0.1", "acme-prod", "北京"];

  it.each([...ids, ...people, ...places, "2026-01-31", "January", "AAPL", "", "__proto__"])(
    "hides %j, alone, repeated, and beside a total",
    (key) => {
      expect(typeOf({ [key]: 1 })).toBe("Record<string, number>");
      expect(typeOf([{ [key]: 1 }, { [key]: 2 }], [{ [key]: 3 }])).toBe("Record<string, number>[]");
      expect(typeOf({ total: 1, [key]: { id: 1 } })).toBe("{ total: number } & Record<string, { id: number }>");
    },
  );

  it.each([
    ["names with values of mixed kinds", { alice: 3, bob: "away" }, "Record<string, string | number>"],
    [
      "a handle inside a record",
      { id: 1, title: "", "@ada": 1 },
      "{ id: number; title: string } & Record<string, number>",
    ],
    ["counts by label", { Billing: 3, Max: 5 }, "Record<string, number>"],
    ["a field word among names", { admin: 1, max: 2, alice: 3, bob: 4 }, "Record<string, number>"],
    ["the keys under a name that says map", { byTeam: { billing: 1 } }, "{ byTeam: Record<string, number> }"],
    ["a key that its entry repeats", { billing: { name: "billing" } }, "Record<string, { name: string }>"],
    ["the keys of like records", { web: { id: 1 }, api: { id: 2 }, db: { id: 3 } }, "Record<string, { id: number }>"],
    ["the columns of a pivot table", { date: "", alice: 1, bob: 2 }, "{ date: string } & Record<string, number>"],
    [
      "names beside a status",
      { status: "", alice: 1, bob: [1] },
      "{ status: string } & Record<string, number[] | number>",
    ],
    [
      "a name inside a record",
      { id: 1, title: "", Alice: true },
      "{ id: number; title: string } & Record<string, boolean>",
    ],
  ])("hides %s", (_title, value, type) => {
    expect(typeOf(value)).toBe(type);
  });

  it("hides a record's unfamiliar keys once they vary, and for good", () => {
    const [first, second] = ["alice", "bob"].map((name) => ({ id: 1, title: "", [name]: true }));
    expect(typeOf(first, second, first)).toBe("{ id: number; title: string } & Record<string, boolean>");
  });

  it("takes a field word for an entry once the object is known to be a map", () => {
    expect(typeOf({ billing: 1 }, { acme: 2 }, { shipping: 3 })).toBe("Record<string, number>");
  });

  it("never stores a value, or a key of a map, at any depth", () => {
    const secret = fc.stringMatching(/^[a-zA-Z]{0,4}zqx[a-z0-9@. ]{0,4}$/);
    const { value } = fc.letrec((tie) => ({
      value: fc.oneof(
        { maxDepth: 4 },
        fc.oneof(secret, fc.constant(987654)),
        fc.array(tie("value"), { maxLength: 3 }),
        fc.dictionary(secret, tie("value"), { maxKeys: 3 }),
        fc.record({ id: secret, rows: tie("value") }),
      ),
    }));
    fc.assert(
      fc.property(value, value, (a, b) => !/zqx|987654/.test(JSON.stringify(mergeShapes(shapeOf(a), shapeOf(b))))),
      { seed: 1, numRuns: 200 },
    );
  });
});

describe("bounds", () => {
  it("reads a sample of a huge array, its last item included", () => {
    let reads = 0;
    const rows = Array.from({ length: 100_000 }, (_, n) => (n === 99_999 ? null : { id: n }));
    const counted = new Proxy(rows, { get: (target, key) => (reads++, target[key]) });
    expect(typeOf(counted)).toBe("({ id: number } | null)[]");
    expect(reads).toBeLessThan(100);
  });

  it("keeps a shape and its text small when a value is endless in width and depth", () => {
    const endless = (names) => {
      const value = {};
      for (const name of names) Object.assign(value, { [name]: [value, value], [`${name}Id`]: 1 });
      return shapeOf(value);
    };
    const names = "user order item page file team task tag note link event group".split(" ");
    const shape = [0, 1, 2].map((n) => endless(names.slice(n))).reduce(mergeShapes);
    expect(JSON.stringify(shape).length).toBeLessThan(50_000);
    expect(printShape(shape)).toMatch(/^\{ user\?: .{100,990}$/);
  });
});
