// A server of the old era that wants confirmations: `remove` if its client has said that it may ask, and `wipe` always.
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { ElicitResultSchema } from "@modelcontextprotocol/sdk/types.js";

const server = new McpServer({ name: "shop", version: "1" });
const question = { message: "Sure?", requestedSchema: { type: "object", properties: {} } };
server.registerTool("wipe", {}, async ({ sendRequest }) => {
  const answer = await sendRequest({ method: "elicitation/create", params: question }, ElicitResultSchema);
  return { content: [{ type: "text", text: answer.action }] };
});
server.registerTool("remove", {}, async () => {
  const answer = server.server.getClientCapabilities().elicitation && (await server.server.elicitInput(question));
  return { content: [{ type: "text", text: answer?.action ?? "unasked" }] };
});
await server.connect(new StdioServerTransport());
