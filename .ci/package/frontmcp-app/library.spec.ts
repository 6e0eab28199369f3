// Written as FrontMCP's end-to-end tests are. Only the import is CodeCall's.
import { expect, test } from "codecall/testing";

test.describe("the library", () => {
  test.use({ server: "src/main.ts", project: "library", publicMode: true });

  test("lists the meta-tools in place of its own", async ({ mcp }) => {
    const tools = await mcp.tools.list();
    expect(tools).toContainTool("codecall:execute");
    expect(tools).not.toContainTool("books:list");
  });

  test("finds, describes and invokes a tool", async ({ mcp }) => {
    const found = await mcp.tools.call("codecall:search", { queries: ["add book"] });
    expect(found.json<{ tools: { name: string }[] }>().tools[0].name).toBe("books:add");
    expect(await mcp.tools.call("codecall:describe", { toolNames: ["books:add"] })).toHaveTextContent("title");
    expect(await mcp.tools.call("codecall:invoke", { tool: "books:add", input: { title: "Fog" } })).toBeSuccessful();
    expect(await mcp.tools.call("codecall:invoke", { tool: "books:add", input: {} })).toBeError("INVALID_INPUT");
  });

  test("runs a script, and refuses a forbidden one", async ({ mcp }) => {
    const run = async (script: string) => (await mcp.tools.call("codecall:execute", { script })).json();
    const lent = `const { books } = await callTool("books:list", { lent: true }); return books.map((b) => b.title);`;
    expect(await run(lent)).toEqual({ status: "ok", result: ["Moss"] });
    expect((await run(`return eval("callTool('books:list', {})");`)).status).toBe("illegal_access");
  });

  test("offers its resource", async ({ mcp }) => {
    expect(await mcp.resources.list()).toContainResource("library://books");
    expect(await mcp.resources.read("library://books")).toHaveTextContent("Tides");
  });

  test("offers its prompt", async ({ mcp }) => {
    expect(await mcp.prompts.list()).toContainPrompt("recommend");
    const result = await mcp.prompts.get("recommend", { topic: "the sea" });
    expect(result).toBeSuccessful();
    expect(result.messages).toHaveLength(1);
  });
});
