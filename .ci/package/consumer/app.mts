import CodeCallPlugin, { type CodeCallPluginOptionsInput } from "codecall";
import { createCodeCall } from "codecall/core";
import { fromMcpServers } from "codecall/mcp";
import { App, FrontMcp, FrontMcpInstance, Tool, ToolContext, z } from "codecall/host";

@Tool({ name: "double", inputSchema: { n: z.number() }, codecall: { enabledInCodeCall: true } })
class Double extends ToolContext {
  execute({ n }: { n: number }) {
    return { n: n * 2 };
  }
}

// @ts-expect-error The types resolve, so a wrong mode is caught.
export const wrong: CodeCallPluginOptionsInput = { mode: "everything" };

@App({ id: "maths", name: "Maths", tools: [Double], plugins: [CodeCallPlugin.init({ vm: { preset: "full" } })] })
class Maths {}

@FrontMcp({ info: { name: "maths", version: "1.0.0" }, apps: [Maths] })
class Server {}

const server = await FrontMcpInstance.createDirect(Server);
const found = await server.callTool("codecall:search", { queries: ["doubling"] });
const script = `const { n }: { n: number } = await callTool("double", { n: 21 }); return n`;
const ran = await server.callTool("codecall:execute", { script });
console.log(JSON.stringify([found.structuredContent, ran.structuredContent]));
await server.dispose();

const codeCall = await createCodeCall({
  tools: {
    half: { inputSchema: z.object({ n: z.number() }), execute: ({ n }) => n / 2 },
    // @ts-expect-error A function's input has the type of its schema.
    wrong: { inputSchema: z.object({ n: z.number() }), execute: ({ n }) => n.toUpperCase() },
  },
  sources: [fromMcpServers({})],
  approvals: { require: "writes", ask: () => "allow" },
});
const { result } = await codeCall.execute({ script: `return callTool("half", { n: 42 })` });
await codeCall.close();
if (result !== 21) throw new Error(`createCodeCall gave ${JSON.stringify(result)}`);
