// Runs a script that is stuck in one built-in call, and closes when its input ends. Arguments: the API, and timeoutMs.
import { once } from "node:events";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { CodeCallPlugin } from "codecall";
import { createCodeCall } from "codecall/core";
import { FrontMcpInstance, serve, tool } from "codecall/host";

const [api, timeoutMs] = process.argv.slice(2);
const vm = { preset: "full", timeoutMs: Number(timeoutMs) };
const script = `await callTool("begin", {}); const a = []; a.length = 2 ** 32 - 1; return [1, 2, 3].map((n) => a.indexOf(n))`;
const begin = () => (console.log("begun"), {});

let close;
if (api === "createCodeCall") {
  const codeCall = await createCodeCall({ vm, tools: { begin: { execute: begin } } });
  void codeCall.execute({ script }).then(
    ({ status }) => console.log(status),
    () => {},
  );
  close = () => codeCall.close();
} else {
  const config = {
    logging: { level: "error" },
    info: { name: "test", version: "1" },
    tools: [tool({ name: "begin", inputSchema: {} })(begin)],
    plugins: [CodeCallPlugin.init({ vm })],
  };
  if (api === "serve") {
    const { url } = await serve(config, { port: 0, drainMs: 200 });
    const client = new Client({ name: "test", version: "1" });
    await client.connect(new StreamableHTTPClientTransport(new URL(url)));
    client.callTool({ name: "codecall:execute", arguments: { script } }).catch(() => {});
  } else {
    const server = await FrontMcpInstance.createDirect(config);
    server.callTool("codecall:execute", { script }).catch(() => {});
    close = () => server.dispose();
  }
}
await once(process.stdin.resume(), "end");
await close();
