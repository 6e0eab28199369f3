import { once } from "node:events";
import { createServer } from "node:http";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { SSEServerTransport } from "@modelcontextprotocol/sdk/server/sse.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { serve, tool } from "codecall/host";
import { expect, onTestFinished, test } from "vitest";
import { eventually, start } from "./harness.js";

const textOf = (result) => result.content[0].text;

/** A server on the SDK's first version, over Streamable HTTP at /mcp and over SSE at /sse. */
async function legacyServer() {
  const sessions = new Map();
  const requests: any[] = [];
  const refusal = { status: 0, headers: {} };
  const http = createServer(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, "http://localhost");
    requests.push(request.headers);
    if (pathname === "/locked") return void response.writeHead(401, { "www-authenticate": "Bearer" }).end();
    if (refusal.status) return void response.writeHead(refusal.status, refusal.headers).end();
    if (pathname === "/messages")
      return sessions.get(searchParams.get("sessionId")).handlePostMessage(request, response);
    if (pathname === "/sse" && request.method !== "GET") return void response.writeHead(405).end();
    const id = request.headers["mcp-session-id"];
    if (id) return sessions.get(id)?.handleRequest(request, response) ?? response.writeHead(404).end();

    const server = new McpServer({ name: "legacy", version: "1" });
    server.registerTool("hello", {}, () => ({ content: [{ type: "text", text: "hello" }] }));
    server.registerTool("drop", {}, () => new Promise(() => void setTimeout(forget, 20)));
    const session = crypto.randomUUID();
    const transport: any =
      pathname === "/sse"
        ? new SSEServerTransport("/messages", response)
        : new StreamableHTTPServerTransport({ sessionIdGenerator: () => session });
    sessions.set(transport.sessionId ?? session, transport);
    await server.connect(transport);
    await transport.handleRequest?.(request, response);
  });
  /** What a restart does. */
  const forget = () => {
    sessions.clear();
    http.closeAllConnections();
  };
  await once(http.listen(0, "127.0.0.1"), "listening");
  const stop = () => new Promise((resolve) => (http.close(resolve), forget()));
  onTestFinished(async () => void (await stop()));
  return { origin: `http://127.0.0.1:${(http.address() as any).port}`, requests, refusal, stop };
}

test("reaches Streamable HTTP and SSE with the configured headers, and never with the caller's token", async () => {
  const { origin, requests } = await legacyServer();
  const headers = { Authorization: "Bearer ${env:TOKEN}" };
  const servers = {
    http: { type: "http", url: `${origin}/mcp`, headers },
    sse: { type: "sse", url: `${origin}/sse`, headers },
    guessed: { url: `${origin}/sse`, headers },
  };
  const { host, status } = await start({ startup_wait: "50s", servers }, { environment: { TOKEN: "upstream-token" } });
  for (const name of Object.keys(servers)) {
    const result = await host.callTool(
      "codecall_invoke",
      { tool: `${name}.hello`, input: {} },
      { authContext: { token: "caller-token" } },
    );
    expect(textOf(result)).toBe("hello");
  }
  expect(Object.keys(servers).map((name) => status(name).transport)).toEqual(["http", "sse", "sse"]);
  expect(new Set(requests.map(({ authorization }) => authorization))).toEqual(new Set(["Bearer upstream-token"]));
  expect(JSON.stringify(requests)).not.toContain("caller-token");
});

test.each(["mcp", "sse"])(
  "a call that /%s drops is in doubt at once, the session is opened anew, and a stopped server gets no call",
  async (path) => {
    const { origin, stop } = await legacyServer();
    const { execute, invoke, status, gateway } = await start({
      startup_wait: "1ms",
      servers: { a: { url: `${origin}/${path}` } },
    });
    await gateway.upstreams.connect();
    expect(await execute("await a.drop({})")).toMatchObject({
      error: { code: "CONNECTION_CLOSED" },
      writes: [{ status: "unknown" }],
    });
    await eventually(async () => expect(textOf(await invoke("a.hello"))).toBe("hello"));

    await stop();
    await eventually(() => expect(status("a").reason).toBe("it cannot be reached"));
    expect((await execute("await a.hello({})")).writes).toMatchObject([
      { status: "failed", code: "UPSTREAM_UNAVAILABLE" },
    ]);
  },
);

const LACKS_SCOPE = {
  status: 403,
  headers: { "www-authenticate": 'Bearer error="insufficient_scope", scope="write"' },
};

test.each([
  ["mcp", LACKS_SCOPE],
  ["sse", { status: 401 }],
  ["sse", { status: 413 }],
])("a call that /%s turns away with %j is known not to have been made", async (path, given) => {
  const { origin, refusal } = await legacyServer();
  const { execute, gateway } = await start({ servers: { a: { url: `${origin}/${path}` } } });
  await gateway.upstreams.connect();
  Object.assign(refusal, given);
  expect(await execute("await a.hello({})")).toMatchObject({
    error: { message: expect.stringContaining(`HTTP ${given.status}`) },
    writes: [{ status: "failed", code: "UPSTREAM_UNAVAILABLE" }],
  });
});

test("a status that may follow the work leaves a write unknown", async () => {
  const { origin, refusal } = await legacyServer();
  const { execute, gateway, status } = await start({ servers: { a: { url: `${origin}/mcp` } } });
  await gateway.upstreams.connect();
  for (const given of [303, 408, 499]) {
    refusal.status = given;
    expect((await execute("await a.hello({})")).writes).toMatchObject([{ status: "unknown" }]);
    refusal.status = 0;
    await eventually(async () =>
      expect([(await execute("await a.hello({})")).status, status("a").state]).toEqual(["ok", "ready"]),
    );
  }
});

test("a server that wants a login is reported as such, with what to do", async () => {
  const { origin } = await legacyServer();
  const { search, status } = await start({
    startup_wait: "50s",
    servers: { a: { url: `${origin}/locked` }, b: { type: "sse", url: `${origin}/locked` } },
  });
  const warnings = (await search("anything")).warnings.filter(({ type }) => type === "server_needs_login");
  expect(warnings.map(({ message }) => message)).toEqual([
    expect.stringMatching(/"a".*needs a login.*`codecall login a`/),
    expect.stringMatching(/"b"/),
  ]);
  expect(status("a")).toMatchObject({ state: "needs-login", fix: "Run `codecall login a`" });
});

test("a server of the new era, with no sessions, gets cancellations and announces new tools", async () => {
  const events: string[] = [];
  const wait = tool({ name: "wait", inputSchema: {} })(async (_, { signal }) => {
    events.push("started");
    await once(signal, "abort");
    events.push("cancelled");
  });
  const upstream = await serve(
    { info: { name: "modern", version: "1" }, tools: [wait], logging: { level: "off" } },
    { port: 0, sessions: false, handleSignals: false },
  );
  onTestFinished(upstream.close);
  const { invoke, status } = await start({ startup_wait: "50s", servers: { a: { url: upstream.url } } });

  const cancel = new AbortController();
  invoke("a.wait", {}, { signal: cancel.signal }).catch(() => undefined);
  await eventually(() => expect(events).toEqual(["started"]));
  cancel.abort();
  await eventually(() => expect(events).toEqual(["started", "cancelled"]));

  upstream.scope.tools.add(tool({ name: "later", inputSchema: {} })(() => ({ n: 1 })));
  await eventually(() => expect(status("a").tools).toBe(2));
  expect((await invoke("a.later")).structuredContent).toEqual({ n: 1 });
});
