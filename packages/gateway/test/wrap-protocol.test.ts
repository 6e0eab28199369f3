import { Client, InMemoryTransport } from "@modelcontextprotocol/client";
import { Server } from "@modelcontextprotocol/server";
import { withCodeCall } from "codecall/gateway";
import { expect, onTestFinished, test, vi } from "vitest";

async function wrap(method, handler) {
  const capabilities = { [method.split("/")[0]]: {} };
  const inner = new Server({ name: "inner", version: "1" }, { capabilities });
  inner.setRequestHandler(method, handler);
  const warnings: string[] = [];
  const logger = { debug() {}, info() {}, warn: (message) => warnings.push(message), error() {} };
  const wrapped = withCodeCall(inner, { mode: "metadata_driven", logging: { logger } });
  onTestFinished(wrapped.close);
  const [near, far] = InMemoryTransport.createLinkedPair();
  await wrapped.connect(far);
  const client = new Client({ name: "test", version: "1" });
  await client.connect(near);
  return { client, warnings };
}

const page = (name, nextCursor?) => ({ tools: [{ name, inputSchema: { type: "object" } }], nextCursor });
const numbered = Array.from({ length: 100 }, (_, n) => `t${n}`);

test.each([
  ["an empty cursor that leads to a page", (cursor) => (cursor === "" ? page("t1") : page("t0", "")), ["t0", "t1"]],
  ["an empty cursor that stands for the end", (cursor) => (cursor ? page("t1", "") : page("t0", "1")), ["t0", "t1"]],
  ["an empty cursor on its only page", () => page("t0", ""), ["t0"]],
  [
    "an empty cursor that it then refuses",
    (cursor) => (cursor === "" ? Promise.reject(new Error("Bad cursor")) : page("t0", "")),
    ["t0"],
  ],
  ["100 pages", (cursor = 0) => page(`t${cursor}`, cursor < 99 ? `${Number(cursor) + 1}` : undefined), numbered],
])("lists every tool of a server with %s", async (_, pageAt, names) => {
  const { client, warnings } = await wrap("tools/list", ({ params }) => pageAt(params?.cursor));
  const listed = (await client.listTools()).tools.map(({ name }) => name);
  expect(listed.filter((name) => !name.startsWith("codecall"))).toEqual(names);
  expect(warnings).toEqual([]);
});

test("a wrapped server's resource has as long as its caller gives it", async () => {
  const contents = [{ uri: "slow://report", text: "done" }];
  const { client } = await wrap("resources/read", () => new Promise((done) => setTimeout(done, 90_000, { contents })));
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => void vi.useRealTimers());
  const reading = client.readResource({ uri: "slow://report" }, { timeout: 120_000 }).catch((error) => error);
  await vi.advanceTimersByTimeAsync(100_000);
  expect(await reading).toEqual({ contents });
});
