// A server over stdio that refuses the old handshake.
import { McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";

function create() {
  const server = new McpServer({ name: "modern", version: "1" });
  server.registerTool("ping", {}, () => ({ content: [{ type: "text", text: "pong" }] }));
  return server;
}

serveStdio(create, { legacy: "reject" });
