import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { setImmediate as turn } from "node:timers/promises";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { fromMcpClient, fromMcpServers } from "codecall/mcp";
import { expect, onTestFinished, test } from "vitest";
import { start } from "../../core/test/harness.js";

/** Writes its JSON by hand, as a server in another language would. It is also the text of a stdio server. */
function answer(request) {
  const { id, method, params } = JSON.parse(request);
  const schema = `{"type":"object","properties":{"id":{"type":"integer","maximum":9223372036854775807},"label":{"type":"string"}}}`;
  const results = {
    initialize: `{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"s","version":"1"}}`,
    "tools/list": `{"tools":[${["bare", "twin", "remove"].map((name) => `{"name":"${name}","inputSchema":${schema}}`)}]}`,
    bare: `{"content":[],"structuredContent":{"id":9007199254740993}}`,
    twin: `{"content":[{"type":"text","text":"{\\"id\\": 9007199254740993}"}],"structuredContent":{"id":9007199254740993}}`,
    remove: JSON.stringify({ content: [{ type: "text", text: `got ${/"arguments":(\{.*?\})/.exec(request)?.[1]}` }] }),
  };
  const result = results[method === "tools/call" ? params.name : method];
  if (id === undefined) return undefined;
  return `{"jsonrpc":"2.0","id":${JSON.stringify(id)},${result ? `"result":${result}` : `"error":{"code":-32601,"message":"No"}`}}`;
}

const stdio = () => ({
  command: process.execPath,
  args: [
    "-e",
    `require("readline").createInterface({ input: process.stdin }).on("line", (line) => console.log((${answer})(line) ?? ""))`,
  ],
});

async function http(streams) {
  const server = createServer(async (request, response) => {
    if (request.method !== "POST") return void response.writeHead(405).end();
    const json = answer(await text(request));
    if (json === undefined) return void response.writeHead(202).end();
    if (!streams) return void response.writeHead(200, { "content-type": "application/json" }).end(json);
    response.writeHead(200, { "content-type": "text/event-stream" });
    // Data over two lines, in chunks that cut the digits and the line endings.
    const event = `: hi\r\nevent: message\r\ndata: ${json.replace(",", ",\r\ndata:")}\r\n\r\n`;
    for (const chunk of event.split(/(?<=\r|90071)/)) await turn(response.write(chunk));
    response.end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${(server.address() as any).port}/mcp` };
}

test("a long id goes back to its server with the same digits, over every transport", async () => {
  const { execute, codeCall } = await start({
    sources: [fromMcpServers({ a: stdio(), b: await http(false), c: await http(true) })],
  });
  const script = `return Promise.all([a, b, c].map(async (s) => {
    const { id } = await s.bare();
    return s.remove({ id, label: id });
  }))`;
  expect(await execute(script)).toEqual({
    status: "ok",
    result: Array(3).fill('got {"id":9007199254740993,"label":"9007199254740993"}'),
    hint: expect.stringContaining("came as strings"),
  });
  const { tools } = await codeCall.describe({ toolNames: ["c.remove"], format: "json" });
  expect(tools[0].inputSchema.properties.id.maximum).toBe(2 ** 63);
});

test("an app's own client gives the digits where a text has them, and sends no write with a rounded id", async () => {
  const client = new Client({ name: "test", version: "1" });
  await client.connect(new StreamableHTTPClientTransport(new URL((await http(false)).url)));
  onTestFinished(() => client.close());
  const { execute } = await start({ sources: [fromMcpClient(client, { name: "s" })] });
  expect((await execute("return s.bare()")).hint).toContain('from "s.bare" may have been rounded');
  expect((await execute("await s.remove(await s.bare())")).error.code).toBe("INEXACT_NUMBER");
  expect((await execute("return s.twin()")).result).toEqual({ id: "9007199254740993" });
  expect((await execute("await s.remove(await s.twin())")).error.code).toBe("INEXACT_NUMBER");
});
