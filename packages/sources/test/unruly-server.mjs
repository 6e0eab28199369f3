// A server over stdio that freezes, nags or lists nonsense, as its flags say.
import { appendFileSync } from "node:fs";
import { createInterface } from "node:readline";

const flags = new Set(process.argv.slice(2));
const note = (event) => appendFileSync(process.env.MOCK_LOG, `${JSON.stringify(event)}\n`);
const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
const block = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
const read = { readOnlyHint: true };
const tools = [{ name: "pid", annotations: read }, { name: "stall", annotations: read }, { name: "write" }];
const nested = (depth) => `${'{"type":"object","properties":{"a":'.repeat(depth)}{}${"}}".repeat(depth)}`;

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (method === "initialize") {
    const capabilities = flags.has("--undeclared") ? {} : { tools: { listChanged: true } };
    const serverInfo = { name: "unruly", version: "1" };
    send({ id, result: { protocolVersion: params.protocolVersion, capabilities, serverInfo } });
  } else if (method === "tools/list" && flags.has("--deep")) {
    const deep = [10_000, 450].map((depth) => `{"name":"deep${depth}","inputSchema":${nested(depth)}}`);
    console.log(`{"jsonrpc":"2.0","id":${id},"result":{"tools":[${deep},${JSON.stringify(tools[0])}]}}`);
  } else if (method === "tools/list" && !flags.has("--toolless")) {
    note({ listed: true });
    send({ id, result: { tools } });
    if (flags.has("--nags")) send({ method: "notifications/tools/list_changed" });
  } else if (method === "tools/call") {
    note({ called: params.name });
    block(params.name === "stall" ? 60_000 : (params.arguments.ms ?? 0));
    note({ finished: params.name });
    send({ id, result: { content: [{ type: "text", text: String(process.pid) }] } });
  } else if (id !== undefined && !flags.has("--deaf")) {
    send({ id, error: { code: -32_601, message: "Method not found" } });
  }
}
