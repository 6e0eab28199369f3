// Plays the model's part: starts the server over stdio, and uses it through a real MCP client.
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import { fileURLToPath } from "node:url";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { FrontMcpInstance } from "codecall/host";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { plain } from "./server.js";

const SCRIPT = `const { tickets } = await callTool("list_tickets", { status: "open", priority: "high" });
return Promise.all(tickets.map(async (ticket) => {
  const customer = await callTool("get_customer", { id: ticket.customerId });
  const { owedCents } = await callTool("get_balance", { customerId: customer.id });
  return { ticket: ticket.id, customer: customer.name, owes: owedCents / 100 };
}));`;

const main = fileURLToPath(new URL("main.js", import.meta.url));
const transport = new StdioClientTransport({ command: process.execPath, args: [main], stderr: "pipe" });
const serverLog: string[] = [];
createInterface(transport.stderr as Readable).on("line", (line) => serverLog.push(line));
const client = new Client({ name: "demo", version: "1.0.0" });

const heading = (text: string): void => console.log(`\n${text}\n`);
const show = (text: string): void => console.log(text.replace(/^/gm, "   "));

async function call<Result>(name: string, input: Record<string, unknown>): Promise<Result> {
  const result = await client.callTool({ name, arguments: input });
  if (result.isError) throw new Error(`${name} failed: ${JSON.stringify(result.content)}`);
  return result.structuredContent as Result;
}

try {
  await client.connect(transport);
  const listed = (await client.listTools()).tools;
  const without = await FrontMcpInstance.createDirect(plain);
  const all = (await without.listTools()).tools;
  await without.dispose();
  heading(`The help desk has ${all.length} tools. With CodeCall it lists ${listed.length}:`);
  show(listed.map(({ name }) => name).join("\n"));

  const queries = ["list open tickets", "read a customer", "how much a customer owes"];
  heading(`1. The model searches for ${JSON.stringify(queries)}`);
  const found = await call<{ tools: { name: string; description: string }[] }>("codecall_search", { queries, topK: 2 });
  for (const { name, description } of found.tools) show(`${name.padEnd(16)} ${description}`);

  heading("2. It reads the types of a tool that it found");
  const described = await call<{ tools: { declaration: string }[] }>("codecall_describe", {
    toolNames: ["get_balance"],
  });
  show(described.tools[0].declaration);

  heading("3. It sends one script, which runs in the sandbox");
  show(SCRIPT);
  const outcome = await call<{ status: string; result: unknown[] }>("codecall_execute", { script: SCRIPT });
  if (outcome.status !== "ok") throw new Error(`The script failed: ${JSON.stringify(outcome)}`);
  heading("4. Only the answer comes back");
  for (const row of outcome.result) show(JSON.stringify(row));

  const { engine, reason } = JSON.parse(serverLog.find((line) => line.includes('"engine"')) ?? "{}");
  const [before, after] = [all, listed].map((tools) => countTokens(JSON.stringify(tools)));
  console.log(`\nEngine: ${engine} (${reason})`);
  console.log(
    `Tokens in tools/list (o200k): ${before} without CodeCall, ${after} with it, ${before - after} saved on every request.`,
  );
  heading("To try it in your own MCP client, add this to the client's config:");
  show(JSON.stringify({ mcpServers: { "help-desk": { command: process.execPath, args: [main] } } }));
  console.log("\nOr serve it at http://127.0.0.1:3000/mcp: node examples/help-desk/dist/main.js --port 3000");
} catch (error) {
  console.error(`${serverLog.join("\n")}\nThe demo failed:`, error);
  process.exitCode = 1;
} finally {
  await client.close();
}
