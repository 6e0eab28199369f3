// Runs `codex exec` against a mock model that makes the given tool calls in turn, and prints what the model was sent.
// The test starts it in a network namespace that has only loopback.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { json, text } from "node:stream/consumers";

const CODEX = join(import.meta.dirname, "../../../.ci/codex/node_modules/@openai/codex/bin/codex.js");
const { calls, settings: given = [] } = JSON.parse(process.argv[2]);
const seen = { tools: [], outputs: [] };

const model = createServer(async (request, response) => {
  if (!request.url.endsWith("/responses")) return void response.writeHead(404).end();
  const { tools = [], input } = await json(request);
  const gateway = tools.find(({ type, name }) => type === "namespace" && name.includes("codecall"));
  seen.tools = gateway?.tools.map(({ name }) => name) ?? tools.map(({ type, name }) => `${type} ${name}`);
  seen.outputs = input.filter(({ type }) => type === "function_call_output").map(({ output }) => output);
  const turn = seen.outputs.length;
  const [name, args] = calls[turn] ?? [];
  const item = name
    ? {
        type: "function_call",
        call_id: `call_${turn}`,
        namespace: gateway?.name,
        name,
        arguments: JSON.stringify(args),
      }
    : { type: "message", role: "assistant", content: [{ type: "output_text", text: "Done." }] };
  const events = [
    { type: "response.created", response: { id: `response_${turn}` } },
    { type: "response.output_item.done", item },
    { type: "response.completed", response: { id: `response_${turn}` } },
  ];
  response.writeHead(200, { "content-type": "text/event-stream" });
  response.end(events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(""));
});
await once(model.listen(0, "127.0.0.1"), "listening");

const settings = [
  'model="mock"',
  'model_provider="mock"',
  `model_providers.mock={ name = "mock", base_url = "http://127.0.0.1:${model.address().port}/v1", wire_api = "responses" }`,
  "analytics.enabled=false",
  "feedback.enabled=false",
  "check_for_update_on_startup=false",
  // Otherwise the first turn may begin before the gateway has listed its tools.
  "mcp_servers.codecall.required=true",
  "mcp_servers.codecall.startup_timeout_sec=50",
  ...given,
];
const args = [CODEX, "exec", "--skip-git-repo-check", ...settings.flatMap((each) => ["-c", each]), "Do the job."];
const codex = spawn(process.execPath, args, { stdio: ["ignore", "ignore", "pipe"] });
const [log, [code]] = await Promise.all([text(codex.stderr), once(codex, "close")]);
model.close();
console.log(JSON.stringify({ ...seen, code, log }));
