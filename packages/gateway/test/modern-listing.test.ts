import { once } from "node:events";
import { createServer } from "node:http";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { Server, createMcpHandler } from "@modelcontextprotocol/server";
import { expect, onTestFinished, test } from "vitest";
import { start } from "./harness.js";

test("a malformed tool costs a server of the new era neither that tool nor the others", async () => {
  const tools: any[] = [
    { name: "sound", inputSchema: { type: "object" } },
    { name: "sloppy", inputSchema: {}, description: null },
  ];
  const create = () => {
    const server = new Server({ name: "modern", version: "1" }, { capabilities: { tools: {} } });
    server.setRequestHandler("tools/list", () => ({ tools }));
    server.setRequestHandler("tools/call", ({ params }) => ({ content: [{ type: "text", text: params.name }] }));
    return server;
  };
  const http = createServer(toNodeHandler(createMcpHandler(create, { legacy: "reject" })));
  await once(http.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => (http.close(), http.closeAllConnections()));
  const url = `http://127.0.0.1:${(http.address() as any).port}/`;
  const { gateway, status, invoke } = await start({ servers: { a: { url } } });
  await gateway.upstreams.connect();
  expect(status("a")).toMatchObject({ state: "ready", tools: 2 });
  expect((await invoke("a.sloppy")).content).toEqual([{ type: "text", text: "sloppy" }]);
});
