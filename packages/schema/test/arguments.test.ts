import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import { checkArguments, explainIssues, parseJsonStrings } from "../src/index.js";
import { anySchema, anyValue, HOSTILE, nest, object, validator } from "./declarations-schemas.js";

const string = { type: "string" };
const closed = { additionalProperties: false };
const field = (schema, more) => object({ a: schema }, [], more);

describe("parseJsonStrings", () => {
  it.each([
    [{ type: "object" }, '{"id":"T-1"}', { id: "T-1" }],
    [{ type: "array" }, " [1]\n", [1]],
    [{ anyOf: [{ $ref: "#/$defs/list" }, { type: "null" }] }, "[1]", [1]],
    [{ type: "array", items: { type: "object" } }, ['{"b":1}', { b: 2 }], [{ b: 1 }, { b: 2 }]],
    [{ anyOf: [object({ b: { type: "array" } }), { type: "null" }] }, { b: "[]" }, { b: [] }],
    [object({ body: string }), '{"body":"{}"}', { body: "{}" }],
  ])("parses where the schema is %j", (schema, given, expected) => {
    const args = Object.freeze({ a: Object.freeze(given) });
    expect(parseJsonStrings(field(schema, { $defs: { list: { type: "array" } } }), args)).toEqual({ a: expected });
  });

  it.each([
    [string, "{}"],
    [{ type: ["object", "string"] }, "{}"],
    [{ anyOf: [{ type: "array" }, {}] }, "[]"],
    [{}, "{}"],
    [{ $ref: "#/gone" }, "{}"],
    [{ type: "number" }, "[1]"],
    [{ type: "object" }, "[1]"],
    [{ type: "object" }, "{id: 1}"],
    [{ type: "object" }, ""],
    [{ type: "object" }, "null"],
    [{ type: "object" }, JSON.stringify("{}")],
  ])("under %j leaves %j alone", (schema, given) => {
    const args = { a: given };
    expect(parseJsonStrings(field(schema), args)).toBe(args);
  });

  it("parses the arguments as a whole", () => {
    expect(parseJsonStrings(field(string), '{"a":"[]"}')).toEqual({ a: "[]" });
  });

  it("treats __proto__ as an ordinary key", () => {
    const args = JSON.parse('{"__proto__":"{\\"admin\\":true}"}');
    const parsed = parseJsonStrings({ additionalProperties: { type: "object" } }, args);
    expect(JSON.stringify(parsed)).toBe('{"__proto__":{"admin":true}}');
    expect(parsed.admin).toBeUndefined();
  });
});

describe("checkArguments", () => {
  const ticket = object({ status: { enum: ["open", "closed"] }, id: string, limit: { type: "integer" } }, ["id"]);
  const valid = "Valid fields: id (required), status, limit.";
  const action = {
    oneOf: [
      object({ kind: { const: "mail" }, to: string }, ["kind", "to"]),
      object({ kind: { const: "call" } }, ["kind"]),
    ],
  };

  it.each([
    [ticket, { ticket: "T-1" }, `Missing required field "id". Unknown field "ticket". ${valid}`],
    [ticket, { ticketId: "T-1" }, `Missing required field "id". Unknown field "ticketId"; did you mean "id"? ${valid}`],
    [ticket, { id: 1 }, `Field "id" must be a string, not a number. ${valid}`],
    [ticket, { id: "", limit: 1.5 }, `Field "limit" must be an integer, not a fraction. ${valid}`],
    [
      ticket,
      { id: "", status: "Open" },
      `Field "status" must be one of "open", "closed"; did you mean "open"? ${valid}`,
    ],
    [{ ...ticket, ...closed }, { id: "", limti: 1 }, `Unknown field "limti"; did you mean "limit"? ${valid}`],
    [ticket, [], `The input must be an object, not an array. ${valid}`],
    [object({}, [], closed), { toString: 1 }, 'Unknown field "toString". No fields are accepted there.'],
    [
      field({ type: "array", items: ticket }),
      { a: [{ id: "" }, {}] },
      'Missing required field "a[1].id". Valid fields of "a[1]": id (required), status, limit.',
    ],
    [
      field({ anyOf: [string, { type: "null" }] }),
      { a: 1 },
      'Field "a" must be a string or null, not a number. Valid fields: a.',
    ],
    [action, { kind: "mail" }, 'Missing required field "to". Valid fields: kind, to.'],
    [action, { kind: "fax" }, 'Field "kind" must be one of "mail", "call". Valid fields: kind, to.'],
    [{ required: ["__proto__"] }, {}, 'Missing required field "__proto__". Valid fields: __proto__ (required).'],
  ])("explains case %#", (schema, args, message) => {
    expect(checkArguments(schema, args)).toBe(message);
  });

  it.each([
    ["an extra key of an open object", ticket, { id: "", extra: 1 }],
    [
      "a key that a pattern may allow",
      { ...closed, patternProperties: { "^(a+)+$": {} } },
      { ["a".repeat(99) + "!"]: 1 },
    ],
    ["a pattern", field({ ...string, pattern: "^(a+)+$" }), { a: `${"a".repeat(99)}!` }],
    ["a required field with a default", object({ a: { default: 1 } }, ["a"]), {}],
    ["a default outside its own type", field({ ...string, default: null }), { a: null }],
    ["nullable", field({ ...string, nullable: true }), { a: null }],
    ["a type that it does not know", field({ type: ["string", "float"] }), { a: 1 }],
    ["a dangling reference", field({ $ref: "#/gone" }), { a: 1 }],
    ["keywords beside a reference", field({ $ref: "#/$defs/n", ...string }, { $defs: { n: {} } }), { a: 1 }],
    ["an object in an enum", field({ enum: [{ b: 1, c: 2 }] }), { a: { c: 2, b: 1 } }],
    ["a tuple's head", field({ prefixItems: [string], items: { type: "number" } }), { a: ["x", 1] }],
    ["an enum put on the array", field({ type: "array", enum: ["x"] }), { a: ["x"] }],
    ["an array in an enum", field({ type: "array", enum: ["x", [1]] }), { a: [1] }],
    ["an undefined member", object({}, [], closed), { a: undefined }],
  ])("is silent on %s", (_title, schema, args) => {
    expect(checkArguments(schema, args)).toBeUndefined();
  });

  it("never refuses or rewrites what a full validator accepts", () => {
    const definitions = { node: object({ a: { $ref: "#/definitions/node" }, b: string }) };
    const values = [...fc.sample(anyValue, { seed: 2, numRuns: 100 }), "[]", { a: "{}", b: "[1]" }, ["{}"]];
    const seen = { valid: 0, refused: 0 };
    for (const root of fc.sample(anySchema(fc.constant("#/definitions/node")), { seed: 2, numRuns: 80 })) {
      const schema = { ...root, definitions };
      const isValid = validator(schema);
      const accepted = values.filter(isValid);
      const harmed = accepted.filter(
        (value) => checkArguments(schema, value) || parseJsonStrings(schema, value) !== value,
      );
      expect({ schema, harmed }).toEqual({ schema, harmed: [] });
      seen.valid += accepted.length;
      seen.refused += values.filter((value) => checkArguments(schema, value)).length;
    }
    expect(Math.min(seen.valid, seen.refused)).toBeGreaterThan(1_000);
  });

  it("stays short however much is wrong", () => {
    const keys = (prefix) => Array.from({ length: 2_000 }, (_, n) => [prefix.repeat(200) + n, string]);
    const message = checkArguments(object(Object.fromEntries(keys("a")), [], closed), Object.fromEntries(keys("b")));
    expect(message).toMatch(/There are more problems\. Valid fields: .* and \d+ more\.$/);
    expect(message.length).toBeLessThan(1_500);
  });

  const many = (length, make) => Array.from({ length }, (_, n) => make(n));
  const fields = (length) => Object.fromEntries(many(length, (n) => [`k${n}`, {}]));

  it.each([
    ["a huge enum", { items: { enum: many(150_000, (n) => `v${n}`) } }, many(5_000, () => "x")],
    ["many fields", { items: object(fields(20_000)) }, many(50_000, () => ({}))],
    ["many branches", { anyOf: many(20_000, () => ({ type: "object" })) }, fields(50_000)],
  ])("does not multiply the work of %s by the size of the arguments", (_title, schema, args) => {
    expect((checkArguments(schema, args) ?? "").length).toBeLessThan(3_000);
  });

  it.each(Object.keys(HOSTILE))("ends, with a short message or none, on %s", (name) => {
    const args = { a: nest(5_000, (inner) => ({ a: inner })), b: "{}" };
    expect((checkArguments(HOSTILE[name], args) ?? "").length).toBeLessThan(1_500);
    expect(Object.keys(parseJsonStrings(HOSTILE[name], args))).toEqual(["a", "b"]);
  });
});

describe("explainIssues", () => {
  const input = z.object({
    id: z.string(),
    page: z.strictObject({ size: z.number().max(50) }).optional(),
    month: z
      .string()
      .regex(/^\d{4}-\d\d$/, "month must look like 2026-01")
      .optional(),
  });
  const valid = "Valid fields: id (required), page, month.";

  it.each([
    [{ ID: "T-1" }, `Missing required field "id". Unknown field "ID"; did you mean "id"? ${valid}`],
    [{ id: 1 }, `Field "id" is not valid: expected string, received number. ${valid}`],
    [{ id: "", month: "May" }, `Field "month" is not valid: month must look like 2026-01. ${valid}`],
    [{ id: "", page: { size: 1, from: 2 } }, 'Unknown field "page.from". Valid fields of "page": size (required).'],
  ])("explains %j", (args, message) => {
    const schema = z.toJSONSchema(input, { io: "input" });
    expect(explainIssues(schema, args, input.safeParse(args).error.issues)).toBe(message);
  });

  it("keeps an author's message, with no schema", () => {
    expect(explainIssues(null, {}, [{ path: ["end"], message: "Needed with start" }])).toBe(
      'Field "end" is not valid: Needed with start.',
    );
  });
});
