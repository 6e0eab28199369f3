import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import fc from "fast-check";
import { describe, expect, it, onTestFinished } from "vitest";
import { z } from "zod";
import { declare, declareAll, sampleInput, printShape, shapeOf, signature } from "../src/index.js";
import { anySchema, HOSTILE, object, validator } from "./declarations-schemas.js";

const TSC = fileURLToPath(new URL("../../../node_modules/typescript/bin/tsc", import.meta.url));
const string = { type: "string" };
const folder = { $ref: "#/$defs/Folder" };
const folders = object({ root: folder }, ["root"], {
  $defs: { Folder: object({ name: string, children: { type: "array", items: folder } }, ["name", "children"]) },
});

function fieldOf(schema, more = {}) {
  const text = declare({ name: "t", inputSchema: object({ a: schema }, ["a"], more) });
  return /\ba: (.*?)\s\}\): Promise/s.exec(text)[1];
}

describe("declare", () => {
  it("gives the exact name, the fields' notes, the result and the namespace form", () => {
    const inputSchema = z.toJSONSchema(
      z.object({
        id: z.string().describe("The page's id"),
        depth: z.int().min(1).default(2),
        notify: z.email().optional(),
      }),
      { io: "input" },
    );
    const outputSchema = object({ title: string }, ["title"]);
    const path = ["my_server", "get_page"];
    expect(declare({ name: "my-server.get-page", description: "Reads a page", inputSchema, outputSchema, path })).toBe(
      `declare function callTool(name: "my-server.get-page", input: {
 id: string // The page's id
 depth?: number // integer; >= 1; default 2
 notify?: string // format email
}): Promise<{ title: string }>
// or my_server.get_page(input)`,
    );
  });

  it("names a recursive type", () => {
    expect(declare({ name: "list_folders", inputSchema: folders })).toBe(
      `type ListFolders_Folder = { name: string; children: ListFolders_Folder[] }
declare function callTool(name: "list_folders", input: { root: ListFolders_Folder }): Promise<unknown>`,
    );
  });

  it("names a part that is written out twice, and keeps each use's description", () => {
    const address = (description) => object({ street: string, city: string, postcode: string }, [], { description });
    expect(declare({ name: "ship", inputSchema: object({ from: address("Sender"), to: address("Recipient") }) })).toBe(
      `type Ship_From = { street?: string; city?: string; postcode?: string }
declare function callTool(name: "ship", input: {
 from?: Ship_From // Sender
 to?: Ship_From // Recipient
}): Promise<unknown>`,
    );
  });

  it("labels an observed result, and prefers an output schema", () => {
    const tool = { name: "t", inputSchema: object({}), observed: "{ rows: number[] }" };
    expect(declare(tool)).toBe(
      'declare function callTool(name: "t", input: {}): Promise<{ rows: number[] }> // result: observed, not promised',
    );
    expect(declare({ ...tool, outputSchema: string })).toMatch(/Promise<string>$/);
  });

  it.each([
    [{ type: ["string", "null"] }, "string | null"],
    [{ type: "string", nullable: true }, "string | null"],
    [{ anyOf: [{ type: "integer" }, { type: "null" }], title: "A", default: null }, "number | null // integer"],
    [{ anyOf: [{ not: {} }, string] }, "string"],
    [{ oneOf: [{ const: 1, title: "Low" }, { const: 2 }] }, "1 /* Low */ | 2"],
    [{ type: "array", items: { enum: ["x", 2] }, minItems: 1, uniqueItems: true }, '("x" | 2)[] // 1+ items; unique'],
    [{ type: "array", items: string, enum: ["x", "y"] }, '("x" | "y")[]'],
    [{ type: "array", items: { type: "string", format: "date" } }, "string[] // each: format date"],
    [{ type: "array", prefixItems: [string, { type: "number" }], items: false }, "[string, number]"],
    [{ type: "array", items: [string, string], minItems: 1, additionalItems: string }, /^\[string, string\?, \.\.\./],
    [{ type: "object", additionalProperties: string }, "{ [key: string]: string }"],
    [{ type: "object" }, "object"],
    [{ allOf: [object({ b: string }), object({ c: string }, ["c"])] }, "{ b?: string } & { c: string }"],
    [{ type: "number", minimum: 0, exclusiveMinimum: true, exclusiveMaximum: 1 }, "number // > 0; < 1"],
    [{ type: "string", pattern: "^T-", maxLength: 9 }, "string // pattern ^T-; up to 9 chars"],
    [{ type: "number", description: "Size (default: 10)", default: 10 }, "number // Size (default: 10)"],
    [{ type: "number", description: "Defaults to 10.5", default: 10 }, "number // Defaults to 10.5; default 10"],
    [{ $ref: "#/$defs/Gone" }, "unknown // unresolved #/$defs/Gone"],
    [{ $ref: "https://example.com/a.json" }, "unknown // unresolved https://example.com/a.json"],
    [{ type: "float" }, "unknown"],
  ])("prints %j", (schema, expected) => {
    expect(fieldOf(schema)).toEqual(expected instanceof RegExp ? expect.stringMatching(expected) : expected);
  });

  it.each([
    ["#/definitions/a~1b%20c", { definitions: { "a/b c": string } }],
    ["#name", { $defs: { x: { $anchor: "name", ...string } } }],
    ["urn:x", { $defs: { x: { $id: "urn:x", $ref: "#/$defs/y", $defs: { y: string } }, y: { type: "number" } } }],
  ])("follows the reference %s", ($ref, definitions) => {
    expect(fieldOf({ $ref }, definitions)).toBe("string");
  });
});

it("writes declarations that tsc compiles, and that check a script's calls", () => {
  const reference = fc.constantFrom("#", "#/$defs/a", "#/$defs/b", "#/gone");
  const generated = fc
    .sample(fc.tuple(anySchema(reference), anySchema(reference), anySchema(reference)), { seed: 1, numRuns: 150 })
    .map(([root, a, b]) => ({ ...root, $defs: { a, b } }));
  const awkward = ["get-page", "get_page", "2fa.reset", '"*/\n', "", "名"];
  const paths = [
    ["fetch", "new"],
    ["fetch", "a-b"],
    ["class", "a"],
    ["callTool", "a"],
    ["Promise", "delete"],
    undefined,
  ];
  const tools = [
    ...awkward.map((name, index) => ({ name, description: `${name} */`, inputSchema: folders, path: paths[index] })),
    ...Object.entries(HOSTILE).map(([name, inputSchema]) => ({ name, inputSchema })),
    ...generated.map((schema, n) => ({
      name: `g${n}`,
      inputSchema: schema,
      outputSchema: schema,
      path: ["g", `m${n}`],
    })),
    ...fc.sample(fc.jsonValue(), { seed: 1, numRuns: 50 }).map((value, n) => {
      return { name: `o${n}`, inputSchema: value, observed: printShape(shapeOf({ id: 1, "@type": "", data: value })) };
    }),
  ];

  const directory = mkdtempSync(join(tmpdir(), "codecall-declarations-"));
  onTestFinished(() => rmSync(directory, { recursive: true }));
  const files = {
    "tsconfig.json": '{ "compilerOptions": { "strict": true, "noEmit": true, "skipDefaultLibCheck": true } }',
    "all.ts": declareAll(tools),
    "none.ts": declareAll([]),
    "each.ts": tools.map((tool, n) => `namespace N${n} {\n${declare(tool)}\n}`).join("\n"),
    "script.ts": `import { callTool, fetch } from "./all";
      callTool("2fa.reset", { root: { name: "a", children: [{ name: "b", children: [] }] } });
      fetch.new({ root: { name: "a", children: [] } });
      // @ts-expect-error
      fetch["a-b"]({ root: { name: "a", children: [{ name: 1, children: [] }] } });`,
  };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(directory, name), text);
  const { stdout, status } = spawnSync(process.execPath, [TSC, "-p", directory], { encoding: "utf8" });
  expect({ stdout, status }).toEqual({ stdout: "", status: 0 });
  expect(files["all.ts"]).toContain('/** get-page *\\/ */\nexport declare function callTool(name: "get-page"');
});

describe("signature", () => {
  it("puts required fields first, and shows the result", () => {
    const inputSchema = object({ status: { enum: ["open", "closed"], description: "x" }, id: string }, ["id"]);
    expect(signature({ name: "t", inputSchema, outputSchema: folders })).toBe(
      '(input: { id: string; status?: "open" | "closed" }) => { root: { name: string; children: {...}[] } }',
    );
  });

  it("keeps required fields when there are too many, and marks the gap", () => {
    const properties = Object.fromEntries(Array.from({ length: 90 }, (_, n) => [`field${n}`, string]));
    expect(signature({ name: "t", inputSchema: object(properties, ["field89"]) })).toMatch(
      /^\(input: \{ field89: string; field0\?: string; .*; \.\.\. \}\) => unknown$/,
    );
  });

  it("closes the inner objects of a long observed type", () => {
    const observed = `{ rows: { ${"title: string; ".repeat(30)}id: number }[]; total: number }`;
    expect(signature({ name: "t", inputSchema: object({}), observed })).toBe(
      "(input: {}) => { rows: {...}[]; total: number } /* observed */",
    );
  });

  it.each(Object.keys(HOSTILE))("is one short line for %s", (name) => {
    expect(signature({ name, inputSchema: HOSTILE[name], outputSchema: HOSTILE[name] })).toMatch(/^.{1,500}$/);
  });
});

describe("sampleInput", () => {
  it("fills the required fields, from defaults and examples where they fit", () => {
    const properties = {
      id: { type: "string", examples: ["T-1"] },
      sort: { enum: ["asc", "desc"], default: "desc" },
      status: { enum: ["open"], default: "any" },
      pageUrl: string,
      note: string,
    };
    expect(sampleInput(object(properties, ["id", "sort", "status", "pageUrl"]))).toEqual({
      id: "T-1",
      sort: "desc",
      status: "open",
      pageUrl: "https://example.com",
    });
  });

  it("ends a recursion as soon as it may", () => {
    expect(sampleInput(folders)).toEqual({ root: { name: "example", children: [] } });
  });

  it.each([
    ...["date", "date-time", "time", "email", "uri", "uuid", "ipv4", "ipv6"].map((format) => ({ ...string, format })),
    ...["^T-\\d+$", "^\\d{4}-(0[1-9]|1[0-2])$", "^#?[0-9a-f]{6}$", "^[^/]+/[\\w.-]+\\.md$"].map((pattern) => {
      return { ...string, pattern };
    }),
    { type: "string", pattern: "^[a-z]+$", minLength: 12 },
    { type: "string", minLength: 2, maxLength: 2 },
    { type: "number", exclusiveMinimum: 0, exclusiveMaximum: 1 },
    { type: "integer", minimum: 11, multipleOf: 5 },
    { type: "integer", exclusiveMaximum: -3 },
    { type: "array", items: string, minItems: 3, uniqueItems: true },
    { type: "array", items: { type: "integer", maximum: 2 }, minItems: 4, uniqueItems: true },
    { type: "array", items: [string, { type: "boolean" }], minItems: 2, additionalItems: false },
    { allOf: [object({ b: { type: "number", minimum: 3 } }), object({ b: { minimum: 9 } }, ["b"])] },
    { ...object({ b: { type: "number" }, c: string }), oneOf: [{ required: ["b"] }, { required: ["c"] }] },
    { type: "object", additionalProperties: { type: "number" }, minProperties: 2 },
    { anyOf: [{ $ref: "#" }, { type: "null" }] },
  ])("satisfies %j", (field) => {
    const schema = object({ a: field }, ["a"]);
    expect(sampleInput(schema)).toSatisfy(validator(schema));
  });

  it("satisfies the Zod schema that a JSON Schema came from", () => {
    const input = z.object({
      ids: z.array(z.uuid()).min(2),
      at: z.iso.datetime(),
      key: z.string().startsWith("sk_"),
      point: z.tuple([z.number().negative(), z.int().positive()]),
      action: z.discriminatedUnion("kind", [
        z.object({ kind: z.literal("mail"), to: z.email() }),
        z.object({ kind: z.literal("none") }),
      ]),
    });
    expect(input.safeParse(sampleInput(z.toJSONSchema(input))).error).toBeUndefined();
  });

  it("keeps a field called __proto__ as a field", () => {
    const schema = JSON.parse('{"properties":{"__proto__":{"type":"integer"}},"required":["__proto__"]}');
    expect(JSON.stringify(sampleInput(schema))).toBe('{"__proto__":1}');
  });

  it.each(Object.keys(HOSTILE))("gives a bounded object for %s", (name) => {
    expect(JSON.stringify(sampleInput(HOSTILE[name]))).toMatch(/^\{.{0,200000}\}$/s);
  });
});
