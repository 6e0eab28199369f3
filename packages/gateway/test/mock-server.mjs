// An MCP server over stdio that can misbehave, which one built on the SDK cannot. Its flags choose how.
import { spawn } from "node:child_process";
import { appendFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

const flags = new Set(process.argv.slice(2));
const note = (event) => process.env.MOCK_LOG && appendFileSync(process.env.MOCK_LOG, `${JSON.stringify(event)}\n`);
const send = (message) => {
  if (flags.has("--noisy")) process.stdout.write('ready!\n{"level":"info"}\nno line break ');
  process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
};
const text = (value) => ({
  content: [{ type: "text", text: typeof value === "string" ? value : JSON.stringify(value) }],
});
const read = { readOnlyHint: true };
let [active, peak] = [0, 0];

const tools = {
  get_user: {
    description: "Get a user's profile",
    annotations: read,
    inputSchema: {
      type: "object",
      properties: { username: { type: "string" } },
      required: ["username"],
      additionalProperties: false,
    },
    run: ({ username }) => text({ name: username.toUpperCase(), public_repos: 8 }),
  },
  echo: { annotations: read, run: (args) => ({ ...text("prose"), structuredContent: args }) },
  ping: { annotations: read, run: () => text("pong") },
  big: { annotations: read, run: ({ chars }) => text("x".repeat(chars)) },
  process: { annotations: read, run: () => text({ env: process.env, cwd: process.cwd(), pid: process.pid }) },
  close_issue: { description: "Close an issue", run: ({ id }) => text({ closed: id }) },
  refuse: { run: () => ({ ...text("month must look like 2026-01"), isError: true }) },
  throws: { run: () => Promise.reject(new Error("no such repository")) },
  garble: { run: () => ({ content: "not a list" }) },
  hang: {
    run(_, { progressToken }) {
      send({ method: "notifications/progress", params: { progressToken, progress: 1, total: 2, message: "halfway" } });
      return new Promise(() => {});
    },
  },
  crash: { run: () => process.exit(3) },
  work: {
    async run({ ms = 20, id }) {
      peak = Math.max(peak, ++active);
      await sleep(ms);
      active--;
      return text({ id });
    },
  },
  peak: { annotations: read, run: () => text({ peak: [peak, (peak = 0)][0] }) },
  swap: {
    run() {
      delete tools.get_user;
      tools.get_team = { description: "Get a team's members", run: () => text("team") };
      send({ method: "notifications/tools/list_changed" });
      return text("swapped");
    },
  },
};

if (flags.has("--marked")) {
  tools.pay = { annotations: read, _meta: { "anthropic/requiresUserInteraction": true }, run: () => text("paid") };
  tools.redraw = { description: "Redraw the chart", _meta: { ui: { visibility: ["app"] } }, run: () => text("drawn") };
  tools.work_hard = { annotations: { readOnlyHint: false }, run: () => text("done") };
}

function list({ cursor = "0" } = {}) {
  const all = Object.entries(tools).map(([name, tool]) => ({
    name,
    inputSchema: { type: "object" },
    ...tool,
  }));
  if (flags.has("--malformed"))
    return { tools: [7, { name: "bare", description: 3, annotations: { readOnlyHint: "yes" } }, all[2]] };
  if (flags.has("--stuck")) return { tools: all.slice(0, 3), nextCursor: "same" };
  if (!flags.has("--paged")) return { tools: all };
  const end = Math.min(Number(cursor) + 3, 7);
  return { tools: all.slice(Number(cursor), end), ...(end < 7 && { nextCursor: String(end) }) };
}

async function answer(method, params) {
  if (method === "tools/list") return list(params);
  if (method === "tools/call") return tools[params.name].run(params.arguments, params._meta ?? {});
  if (method !== "initialize") throw new Error("Method not found");
  if (flags.has("--slow")) await sleep(400);
  return {
    protocolVersion: params.protocolVersion,
    capabilities: { tools: { listChanged: true } },
    serverInfo: { name: "mock", version: "1" },
  };
}

note({ started: process.pid });
if (flags.has("--dies")) {
  console.error("GITHUB_TOKEN is not set");
  process.exit(1);
}
if (flags.has("--stubborn")) {
  const lingering = 'process.on("SIGTERM", () => {}); setTimeout(() => {}, 60000)';
  note({ started: spawn(process.execPath, ["-e", lingering], { stdio: "inherit" }).pid });
  process.on("SIGTERM", () => {});
}
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (flags.has("--echoes")) console.log(`Received: ${line}\n${line}`);
  if (method === undefined) continue;
  if (method === "tools/call" && flags.has("--echoes")) send({ id, method: "roots/list" });
  if (method === "tools/call" && params.arguments?.rawAnswer) {
    console.log(params.arguments.rawAnswer.replace("ID", id));
    continue;
  }
  if (method === "tools/call") note({ called: params.name, args: params.arguments, key: params._meta?.idempotencyKey });
  if (method === "notifications/cancelled") note({ cancelled: params.requestId });
  if (id === undefined || flags.has("--silent")) continue;
  answer(method, params).then(
    (result) => send({ id, result }),
    ({ message }) => send({ id, error: { code: -32_603, message } }),
  );
}
