// An MCP server on loopback that appends each write to a ledger file, and never deduplicates. It runs in the driver's
// process, so it outlives the gateways, and a fault can strike at an exact point of a write.
import { once } from "node:events";
import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { randomFor } from "./random.mjs";

const inputSchema = { type: "object" };
const TOOLS = [
  { name: "get", description: "Get an item's amount", inputSchema, annotations: { readOnlyHint: true } },
  { name: "unpaid", description: "List the unpaid items", inputSchema, annotations: { readOnlyHint: true } },
  { name: "pay", description: "Pay for an item", inputSchema },
];
const TIMEOUTS = ["The operation was aborted due to timeout", "Request timed out", "HTTP 504 Gateway Timeout"];

const success = (value) => ({ content: [{ type: "text", text: JSON.stringify(value) }], structuredContent: value });
const failure = (text) => ({ content: [{ type: "text", text }], isError: true });

export const roundNumberOf = (id) => Number(/^r(\d+)-/.exec(id)[1]);

/** `rounds` holds each round that has begun, by its number. */
export async function startUpstream({ ledgerFile, seed, rounds }) {
  const tries = new Map();
  const paid = new Set();
  writeFileSync(ledgerFile, "");

  async function call({ name, arguments: args, _meta }) {
    const id = args.id ?? args.ids[0];
    const round = rounds.get(roundNumberOf(id));
    const { rates, delayMs } = round.plan;
    const nth = (tries.get(name + id) ?? 0) + 1;
    tries.set(name + id, nth);
    const random = randomFor(seed, name, id, nth);
    const fail = (fault, text) => (round.noteFault(fault, id), failure(text));
    if (name !== "pay") {
      await sleep(random.between(0, delayMs));
      if (random.chance(rates.failedRead)) return fail("failed read", "The item is locked");
      return success(name === "get" ? { amount: 100 + nth } : { ids: args.ids.filter((each) => !paid.has(each)) });
    }
    const done = !random.chance(rates.refusal);
    appendFileSync(ledgerFile, `${JSON.stringify({ at: Date.now(), id, args, key: _meta?.idempotencyKey, done })}\n`);
    if (done) paid.add(id);
    round.note(`upstream ${done ? "made" : "refused"} ${JSON.stringify(args)}`);
    await round.onWrite?.();
    await sleep(random.between(0, delayMs));
    round.onWriteAnswered?.();
    if (!done) return fail("refusal", "The card was declined");
    return random.chance(rates.timeout) ? fail("upstream timeout", random.pick(TIMEOUTS)) : success({ paid: id });
  }

  async function answer({ method, params }) {
    if (method === "tools/call") return { result: await call(params) };
    if (method === "tools/list") return { result: { tools: TOOLS } };
    if (method === "ping") return { result: {} };
    if (method !== "initialize") return { error: { code: -32_601, message: "Method not found" } };
    const serverInfo = { name: "shop", version: "1" };
    return { result: { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo } };
  }

  const server = createServer({ keepAliveTimeout: 600_000 }, async (request, response) => {
    if (request.method !== "POST") return void response.writeHead(405).end();
    // A gateway that is killed may leave half a request.
    const message = await json(request).catch(() => ({}));
    if (message.id === undefined) return void response.writeHead(202).end();
    const body = JSON.stringify({ jsonrpc: "2.0", id: message.id, ...(await answer(message)) });
    response.writeHead(200, { "content-type": "application/json" }).end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}/mcp`,
    readLedger: () =>
      readFileSync(ledgerFile, "utf8")
        .split("\n")
        .filter(Boolean)
        .map((line) => JSON.parse(line)),
    close: () => server.close().closeAllConnections(),
  };
}
