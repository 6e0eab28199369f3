import { once } from "node:events";
import { request } from "node:http";
import { text } from "node:stream/consumers";
import { inputRequired, serve } from "codecall/host";
import { afterEach, describe, expect, test, vi } from "vitest";
import { aborted, base, deferred, fn, http, httpClient } from "./support.js";

afterEach(() => void vi.useRealTimers());

const who = fn("who", (_input, { caller, signedIn, context }) => ({
  caller,
  signedIn,
  clientIp: context.metadata.clientIp,
}));
const auth = ({ headers }) => (headers.has("x-user") ? { user: { sub: headers.get("x-user") } } : "anonymous");
const routes = ({ url }) => (url.endsWith("/ping") ? new Response("pong") : undefined);

/** Through node:http, since fetch will not set Host. */
async function get(server, headers, method = "GET") {
  const [response] = await once(request(new URL("/ping", server.url), { headers, method }).end(), "response");
  return response.resume();
}

function post(server, message, headers) {
  return fetch(server.url, {
    method: "POST",
    headers: { "content-type": "application/json", accept: "application/json, text/event-stream", ...headers },
    body: typeof message === "string" ? message : JSON.stringify({ jsonrpc: "2.0", ...message }),
  });
}

async function status(...args) {
  const response = await post(...args);
  await response.text();
  return response.status;
}

const params = { protocolVersion: "2025-11-25", capabilities: {}, clientInfo: { name: "t", version: "1" } };
const initialize = { id: 0, method: "initialize", params };
const ping = { id: 1, method: "ping" };

async function openSession(server, headers) {
  const response = await post(server, initialize, headers);
  await response.text();
  return { "mcp-session-id": response.headers.get("mcp-session-id") };
}

describe("Host and Origin", () => {
  const options = {
    routes,
    allowedHosts: ["MCP.example.com", ".corp.test"],
    allowedOrigins: ["https://app.example.com", "any.example.com"],
  };

  test.each([
    [{}, 200],
    [{ host: "localhost:1" }, 200],
    [{ host: "mcp.example.com" }, 200],
    [{ host: "corp.test" }, 200],
    [{ host: "a.b.corp.test:8080" }, 200],
    [{ host: "notcorp.test" }, 403],
    [{ host: "corp.test.example.com" }, 403],
    [{ host: "other.example.com" }, 403],
    [{ host: "localhost.example.com" }, 403],
    [{ origin: "http://localhost:5173" }, 200],
    [{ origin: "https://app.example.com" }, 200],
    [{ origin: "http://any.example.com:81" }, 200],
    [{ origin: "http://app.example.com" }, 403],
    [{ origin: "https://app.example.com:8443" }, 403],
    [{ origin: "https://app.example.com", host: "other.example.com" }, 403],
    [{ origin: "null" }, 403],
  ])("%j gets %i", async (headers, expected) => {
    expect((await get(await http({}, options), headers)).statusCode).toBe(expected);
  });

  test("only a listed origin gets CORS headers", async () => {
    const server = await http({}, options);
    const origin = "https://app.example.com";
    expect(
      (await get(server, { origin, "access-control-request-headers": "mcp-name" }, "OPTIONS")).headers,
    ).toMatchObject({
      "access-control-allow-origin": origin,
      "access-control-allow-headers": "mcp-name",
    });
    expect((await get(server, { origin: "http://localhost:5173" })).headers).not.toHaveProperty(
      "access-control-allow-origin",
    );
    expect(await status(server, initialize, { origin: "https://other.example.com" })).toBe(403);
  });
});

describe("serve", () => {
  test("binds to loopback, and names a port that is taken", async () => {
    const { url } = await http({});
    expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/mcp$/);
    await expect(serve({ ...base, http: { port: Number(new URL(url).port) } })).rejects.toThrow("EADDRINUSE");
  });

  test.each([
    [{ port: -1 }, "at port"],
    [{ stdio: true, port: 0 }, 'Unrecognized key: "port"'],
    [{ port: 0, allowedOrigins: ["*"] }, '"*" is not a host name'],
  ])("refuses %j", async (options, message) => {
    await expect(serve(base, options)).rejects.toThrow(message);
  });

  test("keeps serving after bad requests", async () => {
    const server = await http(
      {},
      { routes: ({ url }) => (url.endsWith("/boom") ? Promise.reject(new Error("secret")) : undefined) },
    );
    expect(await status(server, "{")).toBe(400);
    expect(await status(server, ping)).toBe(400);
    expect(await status(server, initialize, { "content-type": "text/plain" })).toBe(415);
    expect((await fetch(new URL("/other", server.url))).status).toBe(404);
    const failed = await fetch(new URL("/boom", server.url));
    expect([failed.status, (await failed.text()).includes("secret")]).toEqual([500, false]);
    expect(await status(server, ping, await openSession(server))).toBe(200);
  });

  test.each([false, true])("close() cancels a call in flight (modern: %s)", async (modern) => {
    const [started, stopped] = [deferred(), deferred()];
    const server = await http({
      tools: [fn("t", (_input, { signal }) => (started.resolve(), aborted(signal).then(stopped.resolve)))],
    });
    (await httpClient(server.url, { modern })).callTool({ name: "t" }).catch(() => {});
    await started.promise;
    await server.close();
    await stopped.promise;
    await expect(post(server, ping)).rejects.toThrow("fetch failed");
  });
});

describe("callers", () => {
  test.each([false, true])("each request runs as its own (modern: %s)", async (modern) => {
    const { url } = await http({ tools: [who], auth });
    const seen = await Promise.all(
      [{ "x-user": "ann" }, { "x-user": "bob" }, {}].map(async (headers) => {
        const client = await httpClient(url, { modern, headers });
        return (await client.callTool({ name: "who" })).structuredContent;
      }),
    );
    expect(seen).toEqual([
      { caller: "user:ann", signedIn: true, clientIp: "127.0.0.1" },
      { caller: "user:bob", signedIn: true, clientIp: "127.0.0.1" },
      { signedIn: false, clientIp: "127.0.0.1" },
    ]);
  });

  test("a route calls tools as its request's caller", async () => {
    const server = await http(
      { tools: [who], auth },
      { routes: async (_request, client) => Response.json(await client.callTool("who")) },
    );
    const response = await fetch(new URL("/api", server.url), { headers: { "x-user": "ann" } });
    expect((await response.json()).structuredContent.caller).toBe("user:ann");
  });

  test.each([
    [() => new Response(null, { status: 401 }), 401],
    [() => undefined, 401],
    [() => false, 401],
    [() => null, 401],
    [() => true, 500],
    [() => ({ token: null }), 500],
    [() => Promise.reject(new Error("down")), 500],
  ])("an auth function lets nobody in by accident (%#)", async (refuse, expected) => {
    const server = await http({ auth: refuse }, { routes });
    expect([await status(server, initialize), (await get(server)).statusCode]).toEqual([expected, expected]);
  });

  test("a signed requestState works on another instance, for its own caller alone", async () => {
    const ask = fn("ask", (_input, { requestState }) => requestState ?? inputRequired({ requestState: "order-7" }));
    const call = async (user, requestState) => {
      const { url } = await http({ tools: [ask], requestState: { key: "k".repeat(32) }, auth });
      const client = await httpClient(url, { modern: true, headers: { "x-user": user } });
      return client.callTool({ name: "ask", requestState }, { allowInputRequired: true });
    };
    const { requestState } = await call("ann");
    expect((await call("ann", requestState)).structuredContent).toEqual({ value: "order-7" });
    await expect(call("bob", requestState)).rejects.toThrow("Invalid or expired requestState");
    await expect(call("ann", "order-8")).rejects.toThrow("Invalid or expired requestState");
  });
});

describe("sessions", () => {
  const stream = (server, session) => fetch(server.url, { headers: { ...session, accept: "text/event-stream" } });

  test("one answers only its owner, until it is deleted", async () => {
    const server = await http({ auth });
    const session = await openSession(server, { "x-user": "ann" });
    const ann = { ...session, "x-user": "ann" };
    expect(await status(server, ping, { ...session, "x-user": "bob" })).toBe(404);
    expect((await fetch(server.url, { method: "DELETE", headers: session })).status).toBe(404);
    expect(await status(server, ping, ann)).toBe(200);
    await fetch(server.url, { method: "DELETE", headers: ann });
    expect(await status(server, ping, ann)).toBe(404);
  });

  test("an idle one expires, and one with an open stream does not", async () => {
    const server = await http({}, { sessions: { idleMs: 1000 } });
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
    const [idle, listening] = [await openSession(server), await openSession(server)];
    const open = await stream(server, listening);
    vi.advanceTimersByTime(999);
    expect(await status(server, ping, idle)).toBe(200);
    vi.advanceTimersByTime(1000);
    expect([await status(server, ping, idle), await status(server, ping, listening)]).toEqual([404, 200]);
    await open.body.cancel();
  });

  test("at the bound, the longest idle makes room; with none idle, a newcomer is refused", async () => {
    const server = await http({}, { sessions: { max: 2 } });
    const [first, second] = [await openSession(server), await openSession(server)];
    expect(await status(server, ping)).toBe(400);
    expect(await status(server, ping, first)).toBe(200);
    const third = await openSession(server);
    expect(await status(server, ping, second)).toBe(404);
    const open = [await stream(server, first), await stream(server, third)];
    expect(await status(server, initialize)).toBe(503);
    expect(open.map((response) => response.status)).toEqual([200, 200]);
  });

  test("a caller that opens too many loses its own, idle or listening, and nobody else's", async () => {
    const server = await http({ auth }, { sessions: { max: 4 } });
    const open = async (user) => ({ "x-user": user, ...(await openSession(server, { "x-user": user })) });
    const ann = await open("ann");
    const bobs = [];
    for (let count = 0; count < 6; count++) bobs.push(await open("bob"));
    expect([await status(server, ping, ann), await status(server, ping, bobs[2])]).toEqual([200, 404]);
    const listening = await Promise.all(bobs.slice(3).map((session) => stream(server, session)));
    expect(await status(server, initialize, { "x-user": "bob" })).toBe(503);
    const eve = await open("eve");
    expect(await Promise.all([ann, eve, bobs[3]].map((each) => status(server, ping, each)))).toEqual([200, 200, 404]);
    expect(listening.map((response) => response.status)).toEqual([200, 200, 200]);
  });

  test("a client with a large description can still be asked questions", async () => {
    const server = await http({ tools: [fn("t", (_input, { canElicit }) => ({ canElicit }))] });
    const client = await httpClient(server.url, {
      capabilities: { elicitation: {}, experimental: { logo: { data: "x".repeat(100_000) } } },
    });
    expect((await client.callTool({ name: "t" })).structuredContent).toEqual({ canElicit: true });
  });

  test("a cancelled call's stream ends", async () => {
    const started = deferred();
    const server = await http({ tools: [fn("t", (_input, { signal }) => (started.resolve(), aborted(signal)))] });
    const session = await openSession(server);
    const call = await post(server, { id: 5, method: "tools/call", params: { name: "t" } }, session);
    await started.promise;
    await status(server, { method: "notifications/cancelled", params: { requestId: 5 } }, session);
    expect(await call.text()).not.toContain("result");
  });

  test("with sessions off, an older client is served without one", async () => {
    const server = await http({ tools: [fn("t")] }, { sessions: false });
    expect(await openSession(server)).toEqual({ "mcp-session-id": null });
    expect((await (await httpClient(server.url)).callTool({ name: "t" })).structuredContent).toEqual({ value: "t" });
  });
});

test.each([false, true])("a raw output schema with an array at its root suits the era (modern: %s)", async (modern) => {
  const rows = fn("rows", () => ({ content: [], structuredContent: [1] }), { rawOutputSchema: { type: "array" } });
  const client = await httpClient((await http({ tools: [rows] })).url, { modern });
  await client.listTools();
  expect((await client.callTool({ name: "rows" })).structuredContent).toEqual(modern ? [1] : { result: [1] });
});

describe("an odd request", () => {
  const deep = (levels) => `{"a":${"[".repeat(levels - 1)}${"]".repeat(levels - 1)}}`;

  test.each([
    [{ method: "TRACE", path: "/mcp" }, 405, "TRACE"],
    [{ method: "TRACE", path: "/ping" }, 405, "TRACE"],
    [{ path: "/mcp", headers: { host: "[" } }, 400, "Host"],
    [{ path: "/mcp", headers: { host: "localhost:99999" } }, 400, "Host"],
    [{ path: "/mcp", headers: { host: "a b" } }, 400, "Host"],
    [{ path: "/mcp", headers: { host: "user:secret@localhost" } }, 400, "Host"],
    [{ path: "/mcp", headers: { host: "localhost/ping#" } }, 400, "Host"],
    [{ path: "http://localhost/mcp" }, 400, "target"],
    [{ method: "OPTIONS", path: "*" }, 400, "target"],
    [{ path: "//[/%" }, 404, "Not found"],
    [{ method: "POST", path: "/mcp", body: 100_000 }, 400, "nested more than 1000 levels"],
    [{ method: "POST", path: "/ping", body: 1001 }, 400, "nested more than 1000 levels"],
    [{ method: "POST", path: "/ping", body: 1000 }, 200, "pong"],
  ])("%j gets %i", async ({ body, ...options }: any, code, cause) => {
    const server = await http({}, { routes });
    const [response] = await once(request(server.url, options).end(body && deep(body)), "response");
    expect([response.statusCode, await text(response)]).toEqual([code, expect.stringContaining(cause)]);
  });
});
