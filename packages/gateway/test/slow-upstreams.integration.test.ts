import { once } from "node:events";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { SSEServerTransport } from "@modelcontextprotocol/sdk/server/sse.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { Agent, getGlobalDispatcher, setGlobalDispatcher } from "undici";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { start } from "./harness.js";

/** Node's fetch gives up after five minutes of silence. Here it does so within about a second. */
beforeAll(() => {
  const usual = getGlobalDispatcher();
  setGlobalDispatcher(new Agent({ headersTimeout: 500, bodyTimeout: 500 }));
  return () => setGlobalDispatcher(usual);
});

test.each(["json", "stream", "sse"])("call_tool_timeout, not fetch, limits a silent call over %s", async (kind) => {
  let transport;
  const http = createServer(async (request, response) => {
    if (kind === "sse" && request.method === "POST") return transport.handlePostMessage(request, response);
    if (!request.headers["mcp-session-id"]) {
      const server = new McpServer({ name: "slow", version: "1" });
      server.registerTool("build", {}, () => sleep(3000, { content: [{ type: "text", text: "built" }] }));
      const options = { sessionIdGenerator: () => "one", enableJsonResponse: kind === "json" };
      transport =
        kind === "sse" ? new SSEServerTransport("/messages", response) : new StreamableHTTPServerTransport(options);
      await server.connect(transport);
    }
    await transport.handleRequest?.(request, response);
  });
  await once(http.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => (http.close(), http.closeAllConnections()));
  const url = `http://127.0.0.1:${(http.address() as any).port}/`;
  const { invoke } = await start({
    startup_wait: "50s",
    servers: { a: { type: kind === "sse" ? kind : "http", url } },
  });
  expect((await invoke("a.build")).content).toEqual([{ type: "text", text: "built" }]);
});
