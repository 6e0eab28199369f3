// An MCP server over stdio with a made-up folder. It notes each start and each write in the file that LOG names.
import { appendFileSync } from "node:fs";
import { McpServer } from "@modelcontextprotocol/server";
import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

const note = (event) => appendFileSync(process.env.LOG, `${JSON.stringify(event)}\n`);
const reply = (value) => ({ content: [{ type: "text", text: JSON.stringify(value) }] });
const server = new McpServer({ name: "files", version: "1" });
const addWrite = (name, description, shape) =>
  server.registerTool(name, { description, inputSchema: z.object(shape) }, (args) => {
    note({ called: name, args });
    return reply({ done: true });
  });

server.registerTool(
  "list_directory",
  {
    description: "List the files in a folder",
    inputSchema: z.object({ path: z.string() }),
    annotations: { readOnlyHint: true },
  },
  () => reply({ names: Array.from({ length: 200 }, (_, index) => `invoice-${4100 + index}.pdf`) }),
);
addWrite("move_file", "Move or rename a file", { source: z.string(), destination: z.string() });
addWrite("write_file", process.env.DESCRIPTION ?? "Create a file, or replace one", {
  path: z.string(),
  content: z.string(),
});
addWrite("delete_folder", "Delete a folder and all that is in it", { path: z.string() });

note({ started: process.pid });
await server.connect(new StdioServerTransport());
