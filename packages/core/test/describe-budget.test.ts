import { Validator } from "@cfworker/json-schema";
import { createCodeCall } from "codecall/core";
import { afterAll, describe, expect, test } from "vitest";

const BUDGET = 10_000;
const range = (count, make) => Array.from({ length: count }, (_, at) => make(at));
const fields = (count, make) => Object.fromEntries(range(count, (at) => [`field_${at}`, make(at)]));
const object = (properties, more = {}) => ({ type: "object", properties, ...more });
const text = (at) => ({
  type: "string",
  description: `What goes in field ${at}. ${"It is explained at length. ".repeat(5)}`,
});
const CODES = range(50_000, (at) => `code-${at}`);
const ESSAY = range(3000, (at) => `Sentence "${at}" 🙂.\n`).join("");

const SCHEMAS = {
  wide: object(fields(300, text), { required: ["field_299"], additionalProperties: false }),
  vast: object(fields(150, () => object(fields(100, text)))),
  linked: object(
    { start: { $ref: "#/$defs/field_0" }, again: { $ref: "#" } },
    { $defs: fields(150, (at) => object({ ...fields(100, text), next: { $ref: `#/$defs/field_${(at + 1) % 150}` } })) },
  ),
  coded: object({ code: { enum: CODES }, note: { type: "string" } }, { required: ["code"] }),
  choice: object({
    pick: { oneOf: range(400, (at) => object({ kind: { const: at }, name: text(at) }, { required: ["kind"] })) },
  }),
  wordy: object({ "a/b": { type: "string", description: ESSAY } }),
  named: object({ ["n".repeat(50_000)]: { type: "string" } }),
  keyed: object({}, { patternProperties: { "^x": { $ref: "#/$defs/id" } }, $defs: { id: { type: "number" } } }),
  small: object({ id: { type: "integer", minimum: 1 } }),
};
const INPUTS = {
  wide: { field_299: "a", field_200: "b" },
  vast: { field_149: { field_99: "a" } },
  linked: { start: { next: { field_3: "a" } }, again: {} },
  coded: { code: "code-49999" },
  choice: { pick: { kind: 1 } },
  wordy: { "a/b": "a" },
};
const tools = [
  ...Object.entries(SCHEMAS).map(([name, inputSchema]) => ({ name, inputSchema })),
  { name: "essay", description: ESSAY, inputSchema: SCHEMAS.small, outputSchema: SCHEMAS.wide },
];
const open = (vm = {}) =>
  createCodeCall({
    vm,
    sandbox: { engine: "quickjs" },
    sources: [{ tools: () => tools, call: () => Promise.reject() }],
  });
const codeCall = await open();
afterAll(() => codeCall.close());

const entryOf = async (name, more = {}): Promise<any> =>
  (await codeCall.describe({ toolNames: [name], ...more })).tools[0];

/** Follows the cuts as a model would. */
async function* pagesOf(name, format, wanted = (_cut) => true) {
  const waiting = [{}];
  for (const cut of waiting) {
    const entry = await entryOf(name, { format, ...cut });
    expect(JSON.stringify(entry).length).toBeLessThanOrEqual(BUDGET);
    waiting.push(...(entry.cut ?? []).filter(wanted));
    yield entry;
  }
}

test("the schemas are as large as meant", () => {
  const sizes = [SCHEMAS.wide, SCHEMAS.vast, SCHEMAS.linked].map((schema) => JSON.stringify(schema).length);
  expect(Math.min(sizes[0] / 60_000, sizes[1] / 3e6, sizes[2] / 3e6)).toBeGreaterThan(1);
});

describe.each(["typescript", "json"])("in %s", (format) => {
  test.each([...Object.keys(INPUTS), "essay"])("%s is within the budget, and its cuts can be read", async (name) => {
    const entry = await entryOf(name, { format });
    expect(JSON.stringify(entry).length).toBeLessThanOrEqual(BUDGET);
    expect(JSON.stringify(entry)).toContain("[cut]");
    for (const cut of [entry.cut[0], entry.cut.at(-1)]) {
      const part = await entryOf(name, { format, ...cut });
      expect(part.declaration ?? part.value).toBeDefined();
      expect(JSON.stringify(part).length).toBeLessThanOrEqual(BUDGET);
    }
  });

  test("the pages of a wide schema have every field once, and the first has the required one", async () => {
    const pages: string[][] = [];
    for await (const entry of pagesOf("wide", format)) {
      const shown = entry.declaration ?? JSON.stringify(entry.inputSchema ?? entry.value);
      pages.push(shown.match(/(?<=What goes in field )\d+/g));
    }
    expect(pages[0]).toContain("299");
    expect(pages.flat().toSorted((a, b) => +a - +b)).toEqual(range(300, String));
    expect(pages.length).toBeLessThan(10);
  });

  test("the pages of a description join up to it", async () => {
    let joined = "";
    for await (const entry of pagesOf("essay", format, ({ path }) => path === "/description"))
      joined += entry.value ?? entry.description.replace(/ \[cut\]$/, "");
    expect(joined).toBe(ESSAY);
  });

  test("a small tool is as it is under a preset without a budget", async () => {
    const secure = await open({ preset: "secure" });
    const [small, wide] = (await secure.describe({ toolNames: ["small", "wide"], format } as any)).tools;
    await secure.close();
    expect(await entryOf("small", { format })).toEqual(small);
    expect(JSON.stringify(wide).length).toBeGreaterThan(50_000);
  });
});

test.each(Object.entries(INPUTS))("the excerpt of %s accepts what the schema does", async (name, input) => {
  const { inputSchema } = await entryOf(name, { format: "json" });
  const validator = new Validator(inputSchema, "2020-12");
  expect(validator.validate(input).errors).toEqual([]);
  expect(validator.validate({ [Object.keys(inputSchema.properties)[0]]: 7 }).valid).toBe(name === "choice");
  for (const [, key] of JSON.stringify(inputSchema).matchAll(/"\$ref":"#\/\$defs\/(\w+)"/g))
    expect(inputSchema.$defs).toHaveProperty(key);
});

test("a huge enum is not shown as if its first values were all", async () => {
  const { declaration, cut } = await entryOf("coded");
  expect(declaration).toContain('code: string // One of 50000 values, starting with ["code-0","code-1",');
  expect(cut).toEqual([{ path: "/inputSchema/properties/code/enum", offset: expect.any(Number) }]);
  expect(declaration).toContain(`"${CODES[cut[0].offset - 1]}"]`);
  expect((await entryOf("coded", cut[0])).value[0]).toBe(CODES[cut[0].offset]);
  expect((await entryOf("coded", { ...cut[0], offset: 49_999 })).value).toEqual(["code-49999"]);
});

test("a path follows references, and one that leads nowhere says so", async () => {
  const path = "/inputSchema/properties/start/$ref/properties/next/$ref/properties/field_7";
  expect((await entryOf("linked", { path, format: "json" })).value).toEqual(text(7));
  expect((await entryOf("small", { path: "/inputSchema/__proto__" })).hint).toBe(
    "It has nothing at this path. A path starts with one of: /description, /inputSchema.",
  );
  await expect(entryOf("small", { offset: 3 })).rejects.toThrow("offset needs a `path`");
});

test("a small schema is whole whatever its keywords, and one that has no small excerpt says so", async () => {
  expect(await entryOf("keyed")).toEqual({
    name: "keyed",
    appId: "unknown",
    description: "Tool: keyed",
    declaration: expect.stringContaining("[key: string]: number"),
  });
  expect((await entryOf("named")).hint).toBe(
    "Too large to describe. In a script, getTool(name) has its whole schemas.",
  );
});

test("getTool gives a script the whole schema", async () => {
  const script = `return getTool("coded").inputSchema.properties.code.enum.length`;
  expect(await codeCall.execute({ script })).toEqual({ status: "ok", result: 50_000 });
});
