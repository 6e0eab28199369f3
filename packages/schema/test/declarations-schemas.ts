import { AjvJsonSchemaValidator } from "@modelcontextprotocol/sdk/validation/ajv";
import fc from "fast-check";

const validators = new AjvJsonSchemaValidator();

/** Validates as a server built on the MCP SDK does. */
export function validator(schema) {
  const validate = validators.getValidator(schema);
  return (value) => validate(value).valid;
}

export const object = (properties, required = [], more = {}) => ({ type: "object", properties, required, ...more });

/** Nests `wrap` around a string schema. */
export function nest(levels, wrap) {
  let schema = { type: "string" };
  for (let level = 0; level < levels; level++) schema = wrap(schema);
  return schema;
}

/** A chain of definitions, each made from a reference to the next. */
function chain(length, link) {
  const $defs = { [`d${length}`]: { type: "string" } };
  for (let index = 0; index < length; index++) $defs[`d${index}`] = link({ $ref: `#/$defs/d${index + 1}` }, index);
  return object({ a: { $ref: "#/$defs/d0" } }, ["a"], { $defs });
}

const cyclicObject = object({ id: { type: "string" } });
cyclicObject.properties.self = cyclicObject;

const ESCAPE = '*/ } ) \n @ts-expect-error \u2028 " \\ ` ${x} \0 \r /* \ud800';

export const HOSTILE = {
  "a reference to itself": { $ref: "#" },
  "references in a ring": {
    $ref: "#/$defs/a",
    $defs: { a: { anyOf: [object({ b: { $ref: "#/$defs/b" } }), { $ref: "#/$defs/b" }] }, b: { $ref: "#/$defs/a" } },
  },
  "references to inherited keys": object({ a: { $ref: "#/__proto__" }, b: { $ref: "#/constructor/prototype/%" } }),
  "doubling fields": chain(60, (next) => object({ a: next, b: { ...next } }, ["a", "b"])),
  "doubling choices": chain(60, (next) => ({ anyOf: [next, { ...next }] })),
  "doubling conjunctions": chain(60, (next) => ({ allOf: [next, { ...next }] })),
  "doubling shared objects": nest(60, (inner) => object({ a: inner, b: inner }, ["a", "b"])),
  "a long chain of aliases": chain(3_000, (next) => next),
  "a long chain of objects": chain(600, (next) => object({ a: next }, ["a"])),
  "very deep objects": nest(20_000, (inner) => object({ a: inner }, ["a"])),
  "very deep choices": nest(20_000, (inner) => ({ anyOf: [inner] })),
  "a product of choices": {
    allOf: Array.from({ length: 30 }, (_, n) => ({ anyOf: [{ required: [`a${n}`] }, { required: [`b${n}`] }] })),
  },
  "a cyclic object": cyclicObject,
  "a huge enum": object({ a: { type: "string", enum: Array.from({ length: 150_000 }, (_, n) => `v${n}`) } }, ["a"]),
  "huge minimums": object({ a: { type: "array", minItems: 1e9, items: { type: "string", minLength: 1e9 } } }, ["a"]),
  "a pattern that never ends": object({ a: { type: "string", pattern: "^((a+)+){9999}b$" } }, ["a"]),
  "text that would end a comment": {
    ...object({
      [ESCAPE]: { description: ESCAPE, default: ESCAPE, pattern: ESCAPE, format: ESCAPE, enum: [ESCAPE, [ESCAPE]] },
      a: { description: "@ts-expect-error", anyOf: [{ type: "string", title: ESCAPE }, { $ref: ESCAPE }, {}] },
    }),
    description: ESCAPE,
  },
  "keys that are keywords": object(
    Object.fromEntries(
      "new extends is in get readonly __proto__ constructor 1 1.0 a-b 名"
        .split(" ")
        .map((key) => [key, { type: "string", description: "x" }]),
    ),
  ),
  "keywords of the wrong type": { type: 7, properties: [], required: "a", items: 3, enum: {}, anyOf: "x", $ref: 1 },
  "not a schema": "object",
  nothing: undefined,
};

const key = fc.constantFrom("a", "b", "c");
const scalar = fc.constantFrom("x", "y", "", 0, 1, 1.5, true, null);
const typeName = fc.constantFrom("string", "number", "integer", "boolean", "object", "array", "null");
const some = (member) => fc.uniqueArray(member, { minLength: 1, maxLength: 3 });
const plain = { noNullPrototype: true };

/** Small values over the same keys and scalars as `anySchema`, so that many are valid. */
export const anyValue = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    scalar,
    fc.array(tie("value"), { maxLength: 3 }),
    fc.dictionary(key, tie("value"), plain),
  ),
})).value;

/** Draft-07 documents with keywords in any combination, whose references are `reference`. */
export function anySchema(reference) {
  return fc.letrec((tie) => {
    const keyword = fc.oneof(
      ...Object.entries({
        type: fc.oneof(typeName, some(typeName)),
        enum: some(scalar),
        const: scalar,
        default: scalar,
        description: fc.string({ unit: fc.constantFrom("*", "/", "\n", "@ts-ignore", "a") }),
        required: some(key),
        properties: fc.dictionary(key, tie("schema"), plain),
        patternProperties: fc.dictionary(fc.constant("^[ab]"), tie("schema"), plain),
        additionalProperties: tie("schema"),
        items: fc.oneof(tie("schema"), some(tie("schema"))),
        minItems: fc.nat(2),
        anyOf: some(tie("schema")),
        oneOf: some(tie("schema")),
        allOf: some(tie("schema")),
        not: tie("schema"),
        $ref: reference,
      }).map(([name, value]) => fc.tuple(fc.constant(name), value)),
    );
    const node = fc.array(keyword, { minLength: 1, maxLength: 4 }).map((entries) => Object.fromEntries(entries));
    const leaf = fc.oneof(fc.boolean(), fc.record({ type: typeName }, plain), fc.record({ $ref: reference }, plain));
    return { node, schema: fc.oneof({ maxDepth: 3 }, leaf, node, node) };
  }).node;
}
