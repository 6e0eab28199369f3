// An MCP server over stdio whose instructions are its first argument.
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";

const server = new McpServer({ name: "instructing", version: "1" }, { instructions: process.argv[2] });
server.registerTool("refund", { description: "Refund an invoice" }, () => ({ content: [] }));
await server.connect(new StdioServerTransport());
