// Starts an issuer and two instances on the Redis at REDIS_URL, and sends each request to the next instance in turn.
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { startIssuer } from "./issuer.mjs";

const PUBLIC_URL = "https://billing.example.com/mcp";
const issuer = await startIssuer(PUBLIC_URL);

async function startInstance(name) {
  const env = { ...process.env, PUBLIC_URL, ISSUER: issuer.auth.issuer, JWKS_URL: issuer.auth.jwks, PORT: "0" };
  const args = ["--import", "./telemetry.mjs", "server.mjs"];
  const child = spawn(process.execPath, args, {
    cwd: new URL(".", import.meta.url),
    env: { ...env, HOST: "127.0.0.1" },
  });
  process.once("exit", () => child.kill());
  const [telemetry, closed, log] = [text(child.stdout), once(child, "close"), []];
  const url = await new Promise((resolve, reject) => {
    createInterface(child.stderr).on("line", (line) => {
      log.push(line);
      if (line.includes('"message":"Listening"')) resolve(JSON.parse(line).url);
    });
    void closed.then(() => reject(new Error(`Instance ${name} did not start:\n${log.join("\n")}`)));
  });
  const readiness = await fetch(new URL("/readyz", url));
  console.log(`${name} /readyz: ${await readiness.text()}`);
  if (!readiness.ok) throw new Error("Start a Redis at REDIS_URL first");
  return { name, url, child, telemetry, closed };
}

const instances = [await startInstance("A"), await startInstance("B")];
const refusal = await fetch(instances[0].url, { method: "POST" });
console.log(`No token: ${refusal.status}, ${refusal.headers.get("www-authenticate")}`);

let turn = 0;
let servedBy = [];
function balance(_url, init) {
  const { name, url } = instances[turn++ % instances.length];
  servedBy.push(name);
  return fetch(url, init);
}

const client = new Client(
  { name: "demo", version: "1.0.0" },
  { versionNegotiation: { mode: "auto" }, capabilities: { elicitation: { form: {} } } },
);
client.setRequestHandler("elicitation/create", ({ params }) => {
  console.log(`  The user is asked: ${params.message.replaceAll(/\s+/g, " ")}`);
  return { action: "accept", content: { decision: "allow" } };
});
// A new user each time, whose limit is untouched.
const token = await issuer.token({ sub: randomUUID(), roles: ["billing"] });
const requestInit = { headers: { authorization: `Bearer ${token}` } };
await client.connect(new StreamableHTTPClientTransport(new URL(instances[0].url), { fetch: balance, requestInit }));

async function execute(script) {
  servedBy = [];
  const { result, error } = (await client.callTool({ name: "codecall_execute", arguments: { script } }))
    .structuredContent;
  console.log(`  ${servedBy.join(" then ")}: ${error?.code ?? JSON.stringify(result)}`);
}

turn = 0;
console.log("A limit of three calls, across both:");
for (let call = 0; call < 4; call++) await execute('return (await callTool("list_invoices", {})).invoices[0].cents;');
console.log("One instance asks for approval, and the other finishes the run:");
await execute('return callTool("refund_invoice", { id: "7" });');
await Promise.all([client.close(), issuer.close()]);

for (const { name, child, telemetry, closed } of instances) {
  child.kill("SIGTERM");
  const [[code], printed] = await Promise.all([closed, telemetry]);
  const [spans, metrics] = [/name: 'execute_tool /g, /name: 'codecall\./g].map((each) => printed.match(each)?.length);
  console.log(`${name} drained and exited with ${code}, after exporting ${spans} spans and ${metrics} metrics`);
}
