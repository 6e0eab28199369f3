import { expect, test } from "vitest";
import { fn } from "../../host/test/support.js";
import { shared } from "../../plugin/test/harness.js";

const desk = shared({
  vm: { preset: "full" },
  tools: [
    fn("report", ({ text, ...rest }) => ({ content: [{ type: "text", text }], isError: true, ...rest }), {
      rawInputSchema: { type: "object" },
    }),
    fn("key", (_input, { idempotencyKey }) => ({ idempotencyKey })),
  ],
});
const statusAfter = async (input) =>
  (await (await desk()).execute(`await callTool("report", ${JSON.stringify(input)})`)).writes[0].status;

test.each([
  "The operation was aborted due to timeout",
  "This operation was aborted",
  "fetch failed",
  "MCP error -32001: Request timed out",
  "MCP error -32000: Connection closed",
  "socket hang up",
  "read ECONNRESET",
  "Request failed with status code 504",
  "502 Bad Gateway",
  "Error executing tool pay: ",
  "httpx.ReadTimeout",
  "('Connection aborted.', RemoteDisconnected('Remote end closed connection without response'))",
  'Post "https://api.example/pay": context deadline exceeded',
  "rpc error: code = Canceled desc = context canceled",
  "java.net.SocketException: Connection reset",
  "[Errno 32] Broken pipe",
])("a write that reports %j is unknown", async (text) => {
  expect(await statusAfter({ text })).toBe("unknown");
});

test.each([
  "Ticket T-504 not found",
  "The order was already cancelled",
  "Request failed with status code 404",
  "connect ECONNREFUSED 127.0.0.1:5432",
  'MCP error -32602: Invalid arguments for tool pay: "timeout" must be a number',
  "Error executing tool pay: 1 validation error for payArguments\ntimeout\n  Field required",
])("a write that reports %j has failed", async (text) => {
  expect(await statusAfter({ text })).toBe("failed");
});

test("the sign may be in a code or in structured content, but not in a field's name", async () => {
  const inputs = [
    { _meta: { code: "REQUEST_TIMEOUT" } },
    { structuredContent: { error: { type: "timeout" } } },
    { structuredContent: { timeout: 5 } },
  ];
  const found = [];
  for (const input of inputs) found.push(await statusAfter({ text: "No", ...input }));
  expect(found).toEqual(["unknown", "unknown", "failed"]);
});

test("a host's tool finds the write's key in its context", async () => {
  expect((await (await desk()).invoke("key")).structuredContent.idempotencyKey).toMatch(/^[\da-f]{32}$/);
});
