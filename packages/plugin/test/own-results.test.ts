import { tool } from "codecall/host";
import { expect, test } from "vitest";
import { shared } from "./harness.js";

const post = { id: 7, title: "Hi", content: [{ type: "text", text: "hello" }] };
const rawOutputSchema = { type: "array", items: { $ref: "#/$defs/Row" }, $defs: { Row: { type: "number" } } };
const tools = [
  tool({ name: "post", inputSchema: {} })(() => post),
  tool({ name: "reply", inputSchema: {} })(() => ({ content: post.content })),
  tool({ name: "rows", inputSchema: {}, rawOutputSchema })(() => [1, 2]),
  tool({ name: "table", inputSchema: {}, outputSchema: "string" })(() => "a,b\n1,2"),
];
const full = shared({ tools, vm: { preset: "full" } });
const secure = shared({ tools });
const script = `return [await callTool("post", {}), await callTool("reply", {})];`;

test("a record that has a content list reaches a script whole, but for the reference's presets", async () => {
  expect(await (await full()).execute(script)).toEqual({ status: "ok", result: [post, "hello"] });
  expect(await (await secure()).execute(script)).toEqual({ status: "ok", result: ["hello", "hello"] });
});

test("the type of an array says that it comes in { value }, and that of a text shows its form once it is seen", async () => {
  const { execute, describe } = await full();
  expect((await execute(`await callTool("table"); return callTool("rows")`)).result).toEqual({ value: [1, 2] });
  const { tools: described } = await describe(["rows", "table"]);
  expect(described[0].declaration).toMatch(/Promise<\{\s*value: (number|Row)\[\];?\s*\}>/);
  expect(described[1].declaration).toContain("{ content: string /* CSV */ }");
});
