import { Plugin, ToolHook, tool } from "codecall/host";
import { expect, test } from "vitest";
import { shared, start } from "./harness.js";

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

test("a record that has a content list reaches a script whole, but for the AgentScript presets", async () => {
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

test("a script gets a result as a hook has left it, also one that changes it after it was serialised", async () => {
  class Redacting {
    hide({ state }) {
      if (state.tool.name === "user") state.output.structuredContent.email = "hidden";
    }
  }
  const { prototype } = Redacting;
  (ToolHook.Did("finalize") as any)(prototype, "hide", Object.getOwnPropertyDescriptor(prototype, "hide"));
  Plugin({ name: "redacting", scope: "server" })(Redacting);
  const user = tool({ name: "user", inputSchema: {} })(() => ({ email: "ann@example.com" }));
  const { execute } = await start({ tools: [user], server: { plugins: [Redacting] } });
  expect((await execute(`return await callTool("user", {});`)).result).toEqual({ email: "hidden" });
});
