// What a call through the flow costs, and how long a large server takes to start. Run it after `npm run build`.
import { Client, InMemoryTransport } from "@modelcontextprotocol/client";
import { FrontMcpInstance, tool, z } from "../../dist/host/src/index.js";

const TOOLS = 100_000;
const CALLS = 10_000;
const ROUNDS = 7;

async function timed(work) {
  const start = performance.now();
  return { value: await work(), ms: performance.now() - start };
}

async function medianMicros(call) {
  const rounds = [];
  for (let round = 0; round < ROUNDS; round++) {
    const { ms } = await timed(async () => {
      for (let index = 0; index < CALLS; index++) await call();
    });
    rounds.push((ms * 1000) / CALLS);
  }
  return rounds.sort((a, b) => a - b)[ROUNDS >> 1];
}

const inputSchema = { id: z.string(), limit: z.number().optional() };
const last = { name: `tool_${TOOLS - 1}`, arguments: { id: "T-1" } };
const nested = tool({ name: "nested", inputSchema: {} })((_input, context) =>
  medianMicros(() => context.callTool(last.name, last.arguments)),
);

const start = await timed(() => {
  const tools = Array.from({ length: TOOLS }, (_, index) =>
    tool({ name: `tool_${index}`, inputSchema })((input) => input),
  );
  return FrontMcpInstance.createDirect({ info: { name: "bench", version: "1" }, tools: [...tools, nested] });
});
const server = start.value;
const [near, far] = InMemoryTransport.createLinkedPair();
await server.connect(far);
const client = new Client({ name: "bench", version: "1" });
await client.connect(near);

const nestedMicros = (await server.callTool("nested")).structuredContent.value;
const clientMicros = await medianMicros(() => client.callTool(last));
const listing = await timed(() => server.listTools());
await server.dispose();

console.log(`Nested call: ${nestedMicros.toFixed(1)} µs`);
console.log(
  `The same call from an in-memory MCP client: ${clientMicros.toFixed(1)} µs (${(clientMicros / nestedMicros).toFixed(1)}x)`,
);
console.log(`Declaring and starting ${TOOLS} tools: ${start.ms.toFixed(0)} ms`);
console.log(
  `Building all their JSON Schemas, which the start skips: ${listing.ms.toFixed(0)} ms (${(listing.ms / start.ms).toFixed(1)}x)`,
);
