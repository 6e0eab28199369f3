import { join } from "node:path";
import { Client, InMemoryTransport, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { McpServer } from "@modelcontextprotocol/server";
import { createCodeCall } from "codecall/core";
import { withCodeCall } from "codecall/gateway";
import { fromMcpServers } from "codecall/mcp";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { expect, onTestFinished, test, vi } from "vitest";
import { mock, start } from "./harness.js";

const CENTS = "Amounts are in cents.";
const EARLIER = 'Instructions for billing came earlier. If you lack them, describe the tool with path "/instructions".';
const saying = (text) => ({
  command: process.execPath,
  args: [join(import.meta.dirname, "instructing-server.mjs"), text],
});
const call = async (client, name, input): Promise<any> =>
  (await client.callTool({ name: `codecall_${name}`, arguments: input })).structuredContent;
const refund = { queries: ["refund invoice"] };

async function inProcess(source) {
  const codeCall = await createCodeCall({ sandbox: { engine: "quickjs" }, sources: [source] });
  onTestFinished(() => codeCall.close());
  return codeCall;
}

const ownSource = (instructions) => ({
  instructions,
  tools: () => [
    { name: "refund", appId: "billing", description: "Refund an invoice", inputSchema: { type: "object" } },
  ],
  call: () => Promise.reject(),
});

test("the gateway lists its servers in under 900 tokens, and gives each client a server's instructions once", async () => {
  const down = { command: "codecall-no-such-program" };
  const mcpServers = {
    billing: saying(CENTS),
    hub: mock(),
    filesystem: down,
    playwright: down,
    sqlite: down,
    off: mock("", { enabled: false }),
  };
  const { client, connect } = await start({ mcpServers });
  const { tools } = await client.listTools();
  expect(tools[0].description).toMatch(/ Apps: billing, filesystem, hub, playwright, sqlite\.$/);
  expect(countTokens(JSON.stringify(tools))).toBeLessThan(840);

  expect(await call(client, "describe", { toolNames: ["hub.get_user"] })).toEqual({ tools: [expect.anything()] });
  expect((await call(client, "search", refund)).instructions).toEqual([{ appId: "billing", text: CENTS }]);
  const { _meta, structuredContent: repeated }: any = await client.callTool({
    name: "codecall_search",
    arguments: refund,
  });
  expect([_meta.cache, repeated.instructions, repeated.hint]).toEqual(["hit", undefined, EARLIER]);
  const asked = await call(client, "describe", { toolNames: ["billing.refund"], path: "/instructions" });
  expect(asked.tools[0].value).toBe(CENTS);
  const other = await call(await connect(), "describe", { toolNames: ["billing.refund"] });
  expect(other.instructions).toEqual([{ appId: "billing", text: CENTS }]);
  expect((await client.listTools()).tools).toEqual(tools);
});

test("fromMcpServers gives each server's own, to each caller", async () => {
  const codeCall = await inProcess(fromMcpServers({ billing: saying(CENTS), shop: saying("Prices are in euros.") }));
  const given = async (caller, appIds) => (await codeCall.search({ ...refund, appIds }, { caller })).instructions;
  expect(await given("ann", ["billing"])).toEqual([{ appId: "billing", text: CENTS }]);
  expect(await given("ann", [])).toEqual([{ appId: "shop", text: "Prices are in euros." }]);
  expect(await given("bob", [])).toHaveLength(2);
});

test("withCodeCall gives them every time to an anonymous HTTP caller, and once over a connection", async () => {
  const inner = new McpServer({ name: "billing", version: "1" }, { instructions: CENTS });
  inner.registerTool("refund", { description: "Refund an invoice" }, () => ({ content: [] }));
  const wrapped = withCodeCall(inner, { logging: { level: "off" }, sandbox: { engine: "quickjs" } });
  onTestFinished(() => wrapped.close());
  const [near, far] = InMemoryTransport.createLinkedPair();
  await wrapped.connect(far);
  const { url } = await wrapped.serve({ port: 0, handleSignals: false });
  const twice = async (transport) => {
    const client = new Client({ name: "test", version: "1" });
    await client.connect(transport);
    const replies = [await call(client, "search", refund), await call(client, "search", refund)];
    await client.close();
    return replies.map(({ instructions }) => instructions?.[0].text);
  };
  expect(await twice(near)).toEqual([CENTS, undefined]);
  expect(await twice(new StreamableHTTPClientTransport(new URL(url)))).toEqual([CENTS, CENTS]);
});

test("they come again after a pause of ten minutes, and when they change", async () => {
  const source = ownSource(CENTS);
  const codeCall = await inProcess(source);
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => void vi.useRealTimers());
  const after = async (minutes) => {
    vi.setSystemTime(Date.now() + minutes * 60_000);
    return (await codeCall.search(refund)).instructions?.[0].text;
  };
  expect([await after(0), await after(9), await after(9), await after(10)]).toEqual([
    CENTS,
    undefined,
    undefined,
    CENTS,
  ]);
  source.instructions = "Amounts are in euros.";
  expect(await after(0)).toBe("Amounts are in euros.");
});

test("long ones are cut, and the reply has the input that reads on", async () => {
  const long = Array.from({ length: 900 }, (_, at) => `Rule ${at}: "}]} 🙂`).join("\n");
  const codeCall = await inProcess(ownSource(long));
  const [{ text, rest }] = (await codeCall.search(refund)).instructions;
  expect(text.length).toBeLessThanOrEqual(2000);
  let joined = text;
  for (let next: any = rest; next;) {
    const [{ value, cut }] = (await codeCall.describe({ ...next, toolNames: ["refund"] })).tools;
    joined += value;
    next = cut?.[0];
  }
  expect([rest.toolNames, joined]).toEqual([["refund"], long]);
});
