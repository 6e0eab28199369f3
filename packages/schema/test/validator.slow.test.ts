import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import { compileValidator } from "../src/index.js";
import { anySchema, anyValue, HOSTILE, nest, object, validator } from "./declarations-schemas.js";

const string = { type: "string" };
const closed = { additionalProperties: false };
const draft4 = { $schema: "http://json-schema.org/draft-04/schema#" };
const draft7 = { $schema: "http://json-schema.org/draft-07/schema#" };
const draft2019 = { $schema: "https://json-schema.org/draft/2019-09/schema" };
const ticket = object({ id: string, status: { ...string, enum: ["open", "closed"] }, limit: { maximum: 50 } }, ["id"]);
const valid = "Valid fields: id (required), status, limit.";
const TOO_LARGE = "The input is too large or too deeply nested to check.";

function freeze(value) {
  if (typeof value === "object" && value !== null) Object.values(Object.freeze(value)).forEach(freeze);
  return value;
}

describe("a compiled validator", () => {
  const besideReference = { $ref: "#/definitions/n", maximum: 5, definitions: { n: { type: "number" } } };

  it.each([
    [{ type: "integer" }, 2, 1.5, "must be an integer, not a fraction"],
    [{ ...string, nullable: true }, null, 1, "must be a string or null, not a number"],
    [{ const: { a: 1, b: 2 } }, { b: 2, a: 1 }, { a: 1 }, 'must be {"a":1,"b":2}'],
    [{ minimum: 1 }, 1, 0, "must be at least 1"],
    [{ exclusiveMinimum: 1 }, 1.1, 1, "must be more than 1"],
    [{ exclusiveMaximum: 1 }, 0.9, 1, "must be less than 1"],
    [{ ...draft4, maximum: 5, exclusiveMaximum: true }, 4, 5, "must be less than 5"],
    [{ ...draft4, minimum: 0, exclusiveMinimum: false }, 0, -1, "must be at least 0"],
    [{ multipleOf: 0.01 }, 19.99, 19.991, "must be a multiple of 0.01"],
    [{ multipleOf: 1e-8 }, 3e-8, 3.5e-8, "must be a multiple of 1e-8"],
    [{ minLength: 2 }, "ab", "😀", "must have at least 2 characters"],
    [{ maxLength: 1 }, "😀", "ab", "must have at most 1 character"],
    [{ pattern: "^T-\\d+$" }, "T-1", "T-", "must match the pattern /^T-\\d+$/"],
    [{ format: "date" }, "2024-02-29", "2025-02-29", 'must be in the format "date"'],
    [{ format: "url" }, "http://localhost:3000/a", `http://${"a".repeat(99)} `, 'must be in the format "uri"'],
    [{ ...string, format: "__proto__" }, "a", 1, "must be a string, not a number"],
    [{ minItems: 1 }, [1], [], "must have at least 1 item"],
    [{ maxItems: 1 }, [1], [1, 2], "must have at most 1 item"],
    [{ uniqueItems: true }, [{}, []], [{ a: 1 }, { a: 1 }], "must not have the same item twice"],
    [{ uniqueItems: true, maxItems: 2 }, [1, 2], [1, 1], "must not have the same item twice"],
    [
      { contains: string, minContains: 2 },
      ["", 1, ""],
      ["", 1],
      'must have at least 2 items of the kind that its "contains" rule describes',
    ],
    [{ minProperties: 1 }, { a: 1 }, { a: undefined }, "must have at least 1 field"],
    [{ maxProperties: 1 }, { a: 1, b: undefined }, { a: 1, b: 2 }, "must have at most 1 field"],
    [{ not: { const: "root" } }, "me", "root", 'must not match {"const":"root"}'],
    [{ allOf: [{ minimum: 1 }, { maximum: 2 }] }, 2, 3, "must be at most 2"],
    [{ anyOf: [false, string, { type: "null" }] }, null, 1, "must be a string or null, not a number"],
    [{ anyOf: [{ type: "null" }, { ...string, minLength: 2 }] }, "ab", "a", "must have at least 2 characters"],
    [{ oneOf: [{ minimum: 1 }, { maximum: 2 }] }, 3, 2, "must fit only one of its forms, but fits several"],
    [{ if: string, else: { minimum: 1 } }, "", 0, "must be at least 1"],
    [besideReference, 5, 6, "must be at most 5"],
    [{ ...draft2019, ...besideReference }, 5, 6, "must be at most 5"],
    [{ ...draft7, ...besideReference }, 6, "", "must be a number, not a string"],
    [{ $ref: "#n", $defs: { n: { $anchor: "n", ...string } } }, "", 1, "must be a string, not a number"],
    [{ ...string, example: { id: "a", $ref: "gone" }, "x-more": { id: "a" } }, "", 1, "must be a string, not a number"],
  ])("under %j takes %j and refuses %j", (schema, accepted, refused, detail) => {
    const check = compileValidator(freeze(schema));
    expect([check(accepted), check(refused)]).toEqual([undefined, `The input ${detail}.`]);
  });

  const action = {
    oneOf: [
      object({ kind: { const: "mail" }, to: string }, ["kind", "to"]),
      object({ kind: { const: "call" } }, ["kind"]),
    ],
  };
  const wrongItem = 'Field "[0][0]" must be an array, not a number.';

  it.each([
    [ticket, { ticketId: "T-1" }, `Missing required field "id". Unknown field "ticketId"; did you mean "id"? ${valid}`],
    [
      ticket,
      { id: 1, limit: 51 },
      `Field "id" must be a string, not a number. Field "limit" must be at most 50. ${valid}`,
    ],
    [ticket, { id: "", status: 1 }, `Field "status" must be one of "open", "closed", not a number. ${valid}`],
    [{ ...ticket, ...closed }, { id: "", limti: 1 }, `Unknown field "limti"; did you mean "limit"? ${valid}`],
    [{ allOf: [ticket], unevaluatedProperties: false }, { id: "", b: 1 }, `Unknown field "b". ${valid}`],
    [
      { ...ticket, dependentRequired: { limit: ["status"] } },
      { id: "", limit: 1 },
      `Missing required field "status". ${valid}`,
    ],
    [
      { ...ticket, dependencies: { id: { required: ["limit"] } } },
      { id: "" },
      `Missing required field "limit". ${valid}`,
    ],
    [action, { kind: "mail" }, 'Missing required field "to". Valid fields: kind, to.'],
    [action, { kind: "fax" }, 'Field "kind" must be one of "mail", "call". Valid fields: kind, to.'],
    [
      { propertyNames: { enum: ["en", "fr"] } },
      { de: 1 },
      'Field "de" is not allowed: its name must be one of "en", "fr".',
    ],
    [{ patternProperties: { "^a/": string } }, { "a/~%#": 1 }, 'Field "a/~%#" must be a string, not a number.'],
    [object({ $ref: string }), { $ref: 1 }, 'Field "$ref" must be a string, not a number. Valid fields: $ref.'],
    [{ prefixItems: [string], items: false }, ["", 1], 'Field "[1]" is not allowed.'],
    [{ ...draft7, items: [string], additionalItems: false }, ["", 1], 'Field "[1]" is not allowed.'],
    [{ type: "array", items: { $ref: "#" } }, [[1]], wrongItem],
    [{ $dynamicAnchor: "n", type: "array", items: { $dynamicRef: "#n" } }, [[1]], wrongItem],
    [{ ...draft2019, $recursiveAnchor: true, type: "array", items: { $recursiveRef: "#" } }, [[1]], wrongItem],
    [false, {}, "The input is not allowed."],
  ])("explains case %#", (schema, value, message) => {
    expect(compileValidator(freeze(schema))(freeze(value))).toBe(message);
  });

  it.each([
    [[], "The output must be an object, not an array."],
    [{ id: 1 }, 'Output field "id" must be a string, not a number.'],
    [{ ID: "" }, 'Missing required output field "id". Unknown output field "ID"; did you mean "id"?'],
  ])("words the result %j as output", (value, message) => {
    expect(compileValidator(object({ id: string }, ["id"]), "output")(value)).toBe(
      `${message} Valid output fields: id (required).`,
    );
  });

  it.each(["__proto__", "toString", "constructor", "toJSON"])("treats %s as an ordinary key", (key) => {
    const check = compileValidator(object({ [key]: string }, [key]));
    expect(check({ [key]: "" })).toBeUndefined();
    expect(check({})).toContain(`Missing required field "${key}".`);
    expect(check({ [key]: {} })).toContain(`Field "${key}" must be a string, not an object.`);
    expect(compileValidator(object({ [key]: string }))({})).toBeUndefined();
    expect(compileValidator(closed)({ [key]: 1 })).toContain(`Unknown field "${key}".`);
    expect(compileValidator({ unevaluatedProperties: false })({ [key]: 1 })).toContain(`Unknown field "${key}".`);
  });

  const cycle = {};
  cycle.a = cycle;

  it.each([
    ["an undefined member", { a: undefined }, undefined],
    ["an inherited member", Object.create({ a: 1 }), undefined],
    ["a date", { a: new Date(0) }, undefined],
    ["lone surrogates in keys", { "\ud800": "", "\udc00": "" }, undefined],
    [
      "a wrong value under a lone surrogate",
      { "\ud800": 1, "\ud801": "" },
      expect.stringContaining("must be a string"),
    ],
    ["a key beside its stand-in", { "\ud800": 1, "\u{10d800}": "" }, "The input has a key that is not valid Unicode."],
    ["an undefined item", [undefined], 'Field "[0]" must be a string, not null.'],
    ["undefined", undefined, "The input must be a JSON value, not undefined."],
    ["Infinity", { a: Infinity }, 'Field "a" must be a JSON value, not Infinity.'],
    ["a bigint", { a: 1n }, 'Field "a" must be a JSON value, not a bigint.'],
    ["a cycle", cycle, TOO_LARGE],
  ])("judges %s", (_title, value, message) => {
    expect(compileValidator({ additionalProperties: string, items: string })(value)).toEqual(message);
  });

  it("names the first of very many problems", () => {
    const check = compileValidator({ additionalProperties: { items: string } });
    expect(check({ a: Array(200_000).fill(1) })).toMatch(/^Field "a\[0\]" must be a string, not a number\..{0,400}$/);
  });

  it("does not compare the items of an array that is too long", () => {
    const items = Array.from({ length: 200_000 }, (_, n) => ({ n }));
    expect(compileValidator({ uniqueItems: true, maxItems: 9 })(items)).toBe("The input must have at most 9 items.");
  });

  it("ends on a deep value under a recursive choice", () => {
    const tagged = (kind) => object({ kind: { const: kind }, a: { $ref: "#" } });
    const check = compileValidator({ oneOf: [tagged("x"), tagged("y")] });
    const chain = (kind) =>
      Array(60)
        .fill(0)
        .reduce((a) => ({ kind: "x", a }), { kind });
    expect(check(chain("y"))).toBeUndefined();
    expect(check(chain("z"))).toContain('must be one of "x", "y".');
    const untagged = object({ a: { $ref: "#" } });
    expect(compileValidator({ anyOf: [untagged, untagged] })(nest(60, (a) => ({ a })))).toBe(TOO_LARGE);
  });

  it("enforces what Zod writes", () => {
    const input = z.object({
      to: z.email(),
      at: z.iso.datetime(),
      point: z.tuple([z.int().positive()]),
      more: z.json(),
    });
    const value = { to: "a@example.com", at: "2025-01-31T09:00:00Z", point: [1], more: { a: [null] } };
    for (const target of ["draft-4", "draft-7", "draft-2020-12"]) {
      const check = compileValidator(z.toJSONSchema(input, { target }));
      expect(check(value)).toBeUndefined();
      expect(check({ ...value, point: [0] })).toContain('Field "point[0]" must be more than 0.');
    }
  });

  it("agrees with Ajv, and has words for each refusal", () => {
    const definitions = { node: object({ a: { $ref: "#/definitions/node" }, b: string }) };
    const bounds = fc.record(
      {
        minimum: fc.nat(2),
        exclusiveMaximum: fc.nat(2),
        multipleOf: fc.constantFrom(0.5, 2),
        maxLength: fc.nat(1),
        pattern: fc.constant("^x"),
        maxItems: fc.nat(2),
        uniqueItems: fc.boolean(),
        minProperties: fc.nat(2),
        dependencies: fc.constant({ a: ["b"] }),
      },
      { requiredKeys: [], noNullPrototype: true },
    );
    const part = anySchema(fc.constant("#/definitions/node"));
    const applied = fc.constantFrom("contains", "propertyNames", "not", "if").chain((keyword) => {
      return fc.tuple(part, part).map(([inner, otherwise]) => ({ [keyword]: inner, else: otherwise }));
    });
    const values = fc.sample(anyValue, { seed: 3, numRuns: 100 });
    const seen = { valid: 0, refused: 0 };
    for (const root of fc.sample(fc.oneof(part, part, bounds, applied), { seed: 3, numRuns: 300 })) {
      const schema = { ...root, definitions };
      const [isValid, check] = [validator(schema), compileValidator(schema)];
      const disputed = values.filter((value) => {
        const message = check(value);
        seen[message === undefined ? "valid" : "refused"]++;
        return isValid(value) ? message !== undefined : !message || message === TOO_LARGE;
      });
      expect({ schema, disputed }).toEqual({ schema, disputed: [] });
    }
    expect(Math.min(seen.valid, seen.refused)).toBeGreaterThan(5_000);
  });
});

describe("compileValidator", () => {
  const notHere = "which is not in this schema. Nothing is fetched: put it in $defs";
  const noPattern = "must be a regular expression that compiles with the u flag";
  const loop = "it refers to itself with no field or item between, or nests too deeply";

  it.each([
    ["object", "it must be an object or a boolean"],
    [undefined, "it must be an object or a boolean"],
    [object({ a: "string" }), '"#/properties/a" must be an object or a boolean'],
    [object({ a: { $ref: "#/$defs/gone" } }), `"#/properties/a/$ref" refers to "#/$defs/gone", ${notHere}`],
    [{ $ref: "https://example.com/a.json" }, `"#/$ref" refers to "https://example.com/a.json", ${notHere}`],
    [{ $ref: "#/constructor" }, `"#/$ref" refers to "#/constructor", ${notHere}`],
    [{ $ref: "#", $dynamicRef: "#" }, '"#/$ref" must be the only reference of its schema'],
    [{ $ref: "#" }, loop],
    [{ anyOf: [string, { $ref: "#" }] }, loop],
    [
      { $dynamicAnchor: "n", $defs: { a: { $id: "a", $dynamicAnchor: "n" } } },
      '"#/$defs/a" overrides a dynamic anchor. Use $ref',
    ],
    [{ pattern: "(" }, `"#/pattern" ${noPattern}`],
    [{ patternProperties: { "(": {} } }, `"#/patternProperties/(" ${noPattern}`],
    [{ type: "float" }, '"#/type" must be a JSON type or a list of them'],
    [{ required: "id" }, '"#/required" must be a list of names'],
    [{ maximum: "5" }, '"#/maximum" must be a number'],
    [{ multipleOf: 0 }, '"#/multipleOf" must be a number above 0'],
    [{ anyOf: [] }, '"#/anyOf" must be a list of one or more schemas'],
    [{ properties: [] }, '"#/properties" must be an object'],
  ])("refuses %j", (schema, reason) => {
    expect(() => compileValidator(schema)).toThrow(new TypeError(`The JSON Schema cannot be enforced: ${reason}.`));
  });

  it.each(Object.keys(HOSTILE))("refuses %s, or gives a short answer", (name) => {
    let check;
    try {
      check = compileValidator(HOSTILE[name]);
    } catch (error) {
      return expect(error.message).toMatch(/^The JSON Schema cannot be enforced: .{1,600}$/s);
    }
    expect((check({ a: nest(50, (a) => ({ a })) }) ?? "").length).toBeLessThan(1_500);
  });
});
