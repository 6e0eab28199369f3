// An MCP server on stdio that sends too much, in the way that its argument names.
import { createInterface } from "node:readline";

const [how] = process.argv.slice(2);
const write = (stream, text) => new Promise((done) => stream.write(text, done));
const send = (message) => write(process.stdout, `${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
const tool = (name, more) => ({ name, inputSchema: { type: "object" }, ...more });

const methods = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "flood", version: "1" },
  }),
  async "tools/list"({ cursor = "0" } = {}, id) {
    if (how === "pages")
      return { tools: [tool(`t${cursor}`, { _meta: { pad: "x".repeat(3e6) } })], nextCursor: String(+cursor + 1) };
    if (how !== "deep") return { tools: [tool("go")] };
    const deep = `{"name":"deep","inputSchema":${'{"not":'.repeat(1e5)}{}${"}".repeat(1e5)}}`;
    await write(process.stdout, `{"jsonrpc":"2.0","id":${id},"result":{"tools":[${deep},{"name":"go"}]}}\n`);
  },
  async "tools/call"(_params, id) {
    const nested = `${"[".repeat(1e5)}${"]".repeat(1e5)}`;
    const raw = (text) => write(process.stdout, `{"jsonrpc":"2.0",${text}}\n`);
    if (how === "deep-result")
      return void (await raw(`"id":${id},"result":{"content":[],"structuredContent":{"a":${nested}}}`));
    if (how === "deep-faulty") return void (await raw(`"id":${id},"error":null,"result":{"content":[],"a":${nested}}`));
    if (how === "deep-stray") await raw(`"id":999,"result":{"a":${nested}}`);
    if (how === "pings") for (let n = 0; n < 32; n++) await send({ id: `${n}${"x".repeat(1e7)}`, method: "ping" });
    if (how === "stderr") for (let n = 0; n < 30; n++) await write(process.stderr, `${"x".repeat(99)}\n`.repeat(1e4));
    if (how === "line") for (;;) await write(process.stdout, "é€".repeat(2e5));
    if (how === "deaf") {
      lines.pause();
      setTimeout(process.exit, 60_000);
    }
    return { content: [{ type: "text", text: "done" }] };
  },
};

const lines = createInterface({ input: process.stdin }).on("line", async (line) => {
  const { id, method, params } = JSON.parse(line);
  const result = await methods[method]?.(params, id);
  if (result) await send({ id, result });
});
