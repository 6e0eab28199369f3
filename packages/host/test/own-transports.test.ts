// An app that wires one of the SDK's HTTP transports to `connect` by hand.
import { Client, InMemoryTransport, SSEClientTransport } from "@modelcontextprotocol/client";
import { NodeStreamableHTTPServerTransport } from "@modelcontextprotocol/node";
import { SSEServerTransport } from "@modelcontextprotocol/sdk/server/sse.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { WebStandardStreamableHTTPServerTransport } from "@modelcontextprotocol/server";
import { describe, expect, onTestFinished, test } from "vitest";
import { initialize, listening, rpc } from "./mounts.js";
import { as, direct, fn, httpClient } from "./support.js";

const auth = {
  issuer: "https://login.example.com",
  audience: "desk",
  verify: (token) => (token === "down" ? Promise.reject(new Error()) : token === "bad" ? undefined : { sub: token }),
};
const bearer = (token) => ({ authorization: `Bearer ${token}` });
const start = (given: unknown = auth) =>
  direct({ auth: given, tools: [fn("who", (_input, { authInfo }) => authInfo.user?.sub)] });
const who = async (client) => (await client.callTool({ name: "who" })).structuredContent.value;
const call = { id: 1, method: "tools/call", params: { name: "who" } };
const url = "http://localhost/mcp";

describe.each([
  ["the first SDK's", StreamableHTTPServerTransport],
  ["the second SDK's", NodeStreamableHTTPServerTransport],
])("on %s transport for Node", (_name, Transport: any) => {
  const stateless = (server, caller?) =>
    listening(async (req, res) => {
      const transport = new Transport({ sessionIdGenerator: undefined });
      await server.connect(transport, caller);
      await transport.handleRequest(req, res);
    });

  test("a request signs in, and runs as its own caller", async () => {
    const { origin } = await stateless(await start());
    const refused = await fetch(origin, rpc(call));
    expect([refused.status, refused.headers.get("www-authenticate")]).toEqual([
      401,
      `Bearer resource_metadata="${origin}/?resource_metadata"`,
    ]);
    expect((await (await fetch(`${origin}/?resource_metadata`)).json()).resource).toBe(origin);
    expect((await fetch(origin, rpc(call, bearer("bad")))).status).toBe(401);
    expect((await fetch(origin, rpc(call, bearer("down")))).status).toBe(503);
    expect(await who(await httpClient(origin, { headers: bearer("ann") }))).toBe("ann");
  });

  test("a caller that the app names does not stand in for signing in", async () => {
    const { origin } = await stateless(await start(), as("service"));
    expect((await fetch(origin, rpc(call))).status).toBe(401);
    expect(await who(await httpClient(origin, { headers: bearer("ann") }))).toBe("service");
  });

  test("an auth function that throws gives 500", async () => {
    const { origin } = await stateless(await start(() => Promise.reject(new Error("down"))));
    expect((await fetch(origin, rpc(call))).status).toBe(500);
  });
});

test("on the web transport, a session answers only the caller that opened it", async () => {
  const transport = new WebStandardStreamableHTTPServerTransport({ sessionIdGenerator: () => "s" });
  await (await start()).connect(transport);
  const send = (message, headers?) => transport.handleRequest(new Request(url, rpc(message, headers)));
  expect((await send(initialize)).status).toBe(401);
  expect((await send(initialize, bearer("ann"))).status).toBe(200);
  const session = { "mcp-session-id": "s" };
  expect((await send(call, session)).status).toBe(401);
  expect((await send(call, { ...session, ...bearer("bob") })).status).toBe(404);
  expect(await (await send(call, { ...session, ...bearer("ann") })).text()).toContain('"value":"ann"');
});

test("on the SSE transport, both the stream and its messages sign in", async () => {
  const server = await start();
  let transport;
  const { origin } = await listening((req, res) =>
    req.method === "GET"
      ? server.connect((transport = new SSEServerTransport("/messages", res)))
      : transport.handlePostMessage(req, res),
  );
  expect((await fetch(origin)).status).toBe(401);
  const client = new Client({ name: "test", version: "1" });
  await client.connect(new SSEClientTransport(new URL(origin), { requestInit: { headers: bearer("ann") } }));
  onTestFinished(() => client.close());
  expect(await who(client)).toBe("ann");
  expect((await fetch(`${origin}/messages`, rpc(call))).status).toBe(401);
});

test("a request that goes round the transport's own method is refused", async () => {
  const transport = new WebStandardStreamableHTTPServerTransport({ enableJsonResponse: true });
  const taken = transport.handleRequest.bind(transport);
  await (await start()).connect(transport);
  const authInfo = { token: "ann", clientId: "", scopes: [] };
  const { error } = await (await taken(new Request(url, rpc(call)), { authInfo })).json();
  expect(error.message).toContain("Mount it with createHandler()");
  await expect(transport.handleRequest({ req: {} } as any)).rejects.toThrow("Mount it with createHandler()");
});

test("a client in the same process does not sign in", async () => {
  const [near, far] = InMemoryTransport.createLinkedPair();
  await (await start()).connect(far);
  const client = new Client({ name: "test", version: "1" });
  await client.connect(near);
  expect(await who(client)).toBe("direct");
});
