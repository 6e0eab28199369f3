import codecall = require("codecall");
import host = require("codecall/host");

const double = host.tool({ name: "double", inputSchema: { n: host.z.number() } })(({ n }) => ({ n: n * 2 }));

async function main(): Promise<void> {
  const info = { name: "maths", version: "1.0.0" };
  const server = await host.FrontMcpInstance.createDirect({
    info,
    tools: [double],
    plugins: [codecall.CodeCallPlugin],
  });
  const found = await server.callTool("codecall:search", { queries: ["doubling"] });
  const ran = await server.callTool("codecall:execute", { script: `return (await callTool("double", { n: 21 })).n` });
  // The server is left open: an idle one must not keep Node alive.
  console.log(JSON.stringify([found.structuredContent, ran.structuredContent]));
}

void main();
