import { SchemaExcerpts, signature } from "#schema";
import { Validator } from "@cfworker/json-schema";
import { expect, test } from "vitest";

/** A seeded schema, with a value that it accepts. */
function generate(seed) {
  let state = seed;
  const below = (count) => (state = (state * 48_271) % 2_147_483_647) % count;
  const $defs = {};
  const some = (depth) => Array.from({ length: 1 + below(6) }, () => make(depth + 1));
  const closed = (key, [schema, value], rest = "additionalProperties") => [
    { type: "object", properties: { [key]: schema }, required: [key], [rest]: false },
    { [key]: value },
  ];
  function make(depth) {
    const kind = below(depth > 2 ? 2 : 8);
    if (kind === 0) return [{ type: "string", description: "word ".repeat(below(60)) }, "text"];
    if (kind === 1) return [{ enum: Array.from({ length: 80 }, (_, at) => at) }, below(80)];
    const parts = some(depth);
    const [schemas, values] = [parts.map(([schema]) => schema), parts.map(([, value]) => value)];
    const keyed = (list) => Object.fromEntries(list.map((each, at) => [`a/~${at}`, each]));
    if (kind === 2) return [{ properties: keyed(schemas), additionalProperties: false }, keyed(values)];
    if (kind === 3) return [{ type: "array", prefixItems: schemas, items: false }, values];
    const branches = parts.map((part, at) => closed(`k${at}`, part));
    if (kind === 4) return [{ oneOf: branches.map(([schema]) => schema) }, branches[below(branches.length)][1]];
    if (kind === 5) return closed("only", parts[0], "unevaluatedProperties");
    const name = `d${Object.keys($defs).length}`;
    const [schema, value] = branches[0];
    $defs[name] = schema;
    return kind === 6 ? [{ $ref: `#/$defs/${name}` }, value] : [{ not: { $ref: `#/$defs/${name}` } }, 1];
  }
  const [schema, value] = closed("root", make(0));
  return { schema: { ...schema, $defs }, value };
}

test("an excerpt accepts what its schema accepts, and each of its cuts can be read", () => {
  let cutCount = 0;
  for (let seed = 1; seed <= 150; seed++) {
    const { schema, value } = generate(seed * 7919);
    const errorsOf = (each) => new Validator(structuredClone(each), "2020-12").validate(value).errors;
    expect(errorsOf(schema), `seed ${seed}`).toEqual([]);
    const excerpts = new SchemaExcerpts(schema, "");
    for (const maxChars of [200, 900, 3000]) {
      const excerpt = excerpts.whole(maxChars);
      expect(errorsOf(excerpt.schema), `seed ${seed} in ${maxChars}`).toEqual([]);
      expect(JSON.stringify(excerpt.schema).includes("[cut]")).toBe(excerpt.cuts.length > 0);
      for (const { path, offset = 0 } of excerpt.cuts) {
        const steps = path.split("/").map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));
        expect(excerpts.part(steps.slice(1), offset, 3000), `seed ${seed} at ${path}`).toBeDefined();
        cutCount++;
      }
    }
  }
  expect(cutCount).toBeGreaterThan(300);
});

test("a signature keeps the comment in an observed type, and closes one that it cuts", () => {
  const resultOf = (observed) => signature({ name: "a", inputSchema: {}, observed }).split(" => ")[1];
  expect(resultOf("string /* CSV: id,name */")).toBe("string /* CSV: id,name */ /* observed */");
  expect(resultOf(`string /* Python: {{{a}}} ${"b,".repeat(100)} */`)).toMatch(
    /^string \/\* Python: \{\{\{a\}\}\} [b,]+… \*\/ \/\* observed \*\/$/,
  );
});
