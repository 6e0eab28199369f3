import { FrontMcpInstance, App, tool, z } from "../../dist/host/src/index.js";
import { CodeCallPlugin } from "../../dist/plugin/src/index.js";
import { byName } from "./measure.mjs";
import { tools } from "./workloads.mjs";

/** `codecall:execute` through `createDirect`, with the defaults of `full` and a listener for audit events. */
export async function openWhole(engine = "isolated-vm") {
  const inputSchema = { id: z.number().optional(), megabytes: z.number().optional() };
  const declared = Object.entries(tools).map(([name, execute]) =>
    tool({ name, description: name, inputSchema, annotations: { readOnlyHint: true } })(execute),
  );
  const plugin = CodeCallPlugin.init({ vm: { preset: "full" }, sandbox: { engine }, onAudit: () => undefined });
  class Desk {}
  App({ id: "desk", name: "Desk", tools: declared, plugins: [plugin] })(Desk);
  const server = await FrontMcpInstance.createDirect({
    info: { name: "bench", version: "1.0.0" },
    apps: [Desk],
    logging: { level: "error" },
  });
  return {
    name: `codecall:execute, ${engine}`,
    call: byName,
    async run(script) {
      const { structuredContent, content } = await server.callTool("codecall:execute", { script });
      return structuredContent?.status === "ok" ? structuredContent.result : content;
    },
    close: () => server.dispose(),
  };
}
