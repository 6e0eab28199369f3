import { createCodeCall } from "codecall/core";
import { afterAll, expect, test } from "vitest";

const OLD = "Read a file.";
const CASES: [deprecated: boolean, fields: object][] = [
  [true, { description: `${OLD} DEPRECATED: Use read_text_file instead.` }],
  [true, { description: `[Deprecated] ${OLD}` }],
  [true, { description: `⚠️ **Deprecated** - ${OLD}` }],
  [true, { description: "Read a file (deprecated)" }],
  [true, { description: `${OLD} This tool has been deprecated in favour of \`read_text_file\`.` }],
  [true, { description: `${OLD} read_file is deprecated.` }],
  [true, { description: `${OLD}\n@deprecated` }],
  [true, { title: "Read File (Deprecated)" }],
  [true, { annotations: { title: "Read File - deprecated" } }],
  [true, { inputSchema: { type: "object", deprecated: true } }],
  [true, { _meta: { deprecated: true } }],
  [true, { _meta: { "example.com/deprecated": "Use read_text_file" } }],
  [false, { description: `${OLD} Also lists deprecated encodings.` }],
  [false, { description: `${OLD} Deprecated encodings are converted.` }],
  [false, { description: `${OLD} The tail option is deprecated; use head.` }],
  [false, { description: `${OLD} Tells whether it is deprecated.` }],
  [false, { description: `${OLD} Takes tail (deprecated) or head.` }],
  [false, { description: `${OLD}\nArgs:\n  tail: Lines. Deprecated: use head.` }],
  [false, { inputSchema: { type: "object", properties: { tail: { deprecated: true } } } }],
  [false, { _meta: { deprecated: false } }],
];
const tools = CASES.flatMap(([, fields], at) =>
  [
    { name: "read_file", description: OLD, ...fields },
    { name: "read_text_file", description: "Read a file as text, whole or only its first lines." },
  ].map((tool) => ({ inputSchema: { type: "object" }, ...tool, name: `s${at}.${tool.name}`, appId: `s${at}` })),
);
const open = (vm = {}) =>
  createCodeCall({
    vm,
    sandbox: { engine: "quickjs" },
    sources: [{ tools: () => tools, call: () => Promise.reject() }],
  });
const codeCall = await open();
afterAll(() => codeCall.close());

const found = async (query, at, more = {}, on = codeCall) =>
  (await on.search({ queries: [query], appIds: [`s${at}`], ...more })).tools.map(({ name }) => name.split(".")[1]);

test.each(CASES.map((each, at) => [...each, at] as const))("deprecated is %s for %j", async (deprecated, _, at) => {
  const order = ["read_file", "read_text_file"];
  expect(await found("read file", at)).toEqual(deprecated ? order.toReversed() : order);
});

test.each(["read_file", "s0.read_file", "readFile"])("the name %s still comes first", async (query) => {
  expect((await found(query, 0))[0]).toBe("read_file");
});

test("the replacement takes the only place, unless it is excluded", async () => {
  expect(await found("read file", 0, { topK: 1 })).toEqual(["read_text_file"]);
  expect(await found("read file", 0, { excludeToolNames: ["s0.read_text_file"] })).toEqual(["read_file"]);
});

test("the AgentScript presets keep their order", async () => {
  const secure = await open({ preset: "secure" });
  expect((await found("read file", 0, {}, secure))[0]).toBe("read_file");
  await secure.close();
});
