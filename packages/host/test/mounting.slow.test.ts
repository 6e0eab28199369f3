import { once } from "node:events";
import { request } from "node:http";
import { connect, createServer as createHttp2Server } from "node:http2";
import { text } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { discoverOAuthProtectedResourceMetadata, extractWWWAuthenticateParams } from "@modelcontextprotocol/client";
import { Client as ClientV1 } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport as TransportV1 } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { CodeCallPlugin } from "codecall";
import { FrontMcpInstance } from "codecall/host";
import express from "express";
import { Hono } from "hono";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { MOUNTS, handlerOf, initialize, listening, rpc } from "./mounts.js";
import { aborted, base, deferred, fn, httpClient, recordingLogger } from "./support.js";

const ERAS = [{ modern: false }, { modern: true }];
const who = fn("who", (_input, { caller, context }) => ({ caller, clientIp: context.metadata.clientIp }));
const issuer = "https://login.example.com";
const auth = { issuer, audience: "desk", verify: (token) => (token === "good" ? { sub: "ann" } : undefined) };
const headers = { authorization: "Bearer good" };
const padded = (bytes) => ({ ...initialize, params: { ...initialize.params, _meta: { pad: "x".repeat(bytes) } } });
const call = (name) => ({ id: 1, method: "tools/call", params: { name } });

/** A tool that says when it has begun, and ends when `until` has. */
function waiter(until) {
  const [started, ended] = [deferred(), deferred()];
  const tool = fn("wait", async (_input, context) => {
    started.resolve();
    await until(context);
    ended.resolve();
    return "done";
  });
  return { tools: [tool], started: started.promise, ended: ended.promise };
}

describe.each(Object.entries(MOUNTS))("in %s", (name, mount) => {
  test.each(ERAS)("a signed-in client calls as itself, and hears of new tools (%j)", async ({ modern }) => {
    const { url, origin, handler } = await mount({ tools: [who], auth });
    const onChanged = vi.fn();
    const client = await httpClient(url, { modern, headers, listChanged: { tools: { onChanged, debounceMs: 0 } } });
    expect(client.getProtocolEra()).toBe(modern ? "modern" : "legacy");
    expect((await client.callTool({ name: "who" })).structuredContent).toEqual({
      caller: `user:ann#${issuer}`,
      clientIp: "127.0.0.1",
    });
    handler.scope.tools.add(fn("late"));
    await expect.poll(() => onChanged.mock.lastCall?.[1].length, { timeout: 30_000 }).toBe(2);
    expect(await (await fetch(origin)).text()).toBe("home");
  });

  test("the first SDK's client is served", async () => {
    const { url } = await mount({ tools: [fn("t")], auth });
    const client = new ClientV1({ name: "old", version: "1" });
    await client.connect(new TransportV1(new URL(url), { requestInit: { headers } }));
    onTestFinished(() => client.close());
    expect((await client.callTool({ name: "t" })).structuredContent).toEqual({ value: "t" });
  });

  test("a request that has not signed in is led to the issuer, by the challenge and by the well-known path", async () => {
    const { url } = await mount({ auth });
    const refusals = [
      await fetch(url, rpc(initialize)),
      await fetch(url, rpc(initialize, { authorization: "Bearer bad" })),
      await fetch(`${url}?resource_metadata`, rpc(initialize)),
      await fetch(url, { method: "DELETE" }),
      await fetch(url),
    ];
    expect(refusals.map(({ status }) => status)).toEqual([401, 401, 401, 401, 401]);
    const { resourceMetadataUrl } = extractWWWAuthenticateParams(refusals[0]);
    expect(String(resourceMetadataUrl)).toBe(`${url}?resource_metadata`);
    for (const options of [{ resourceMetadataUrl }, {}]) {
      expect(await discoverOAuthProtectedResourceMetadata(url, options)).toMatchObject({
        resource: url,
        authorization_servers: [issuer],
      });
    }
  });

  test.each(ERAS)("a write waits for the user, and is made once or not at all (%j)", async ({ modern }) => {
    const send = vi.fn(() => "sent");
    const plugins = [CodeCallPlugin.init({ vm: { preset: "full" }, approvals: { require: "writes" } })];
    const { url } = await mount({ tools: [fn("send", send)], plugins, auth });
    const client = await httpClient(url, { modern, headers, capabilities: { elicitation: {} } });
    const decisions = ["decline", "allow"];
    client.setRequestHandler("elicitation/create", () => ({
      action: "accept",
      content: { decision: decisions.shift() },
    }));
    const run = () =>
      client.callTool({ name: "codecall:execute", arguments: { script: `return callTool("send", {})` } });
    await run();
    expect([decisions, send.mock.calls.length]).toEqual([["allow"], 0]);
    expect((await run()).structuredContent).toMatchObject({ status: "ok", result: { value: "sent" } });
    expect(send).toHaveBeenCalledOnce();
  });

  test("only the listed hosts and origins are served", async () => {
    const options = { allowedHosts: ["desk.example.com"], allowedOrigins: ["https://app.example.com"] };
    const { url } = await mount({ auth: "anonymous" }, options);
    const send = async (given) => {
      const { body, ...init } = rpc(initialize, given);
      const [response] = await once(request(url, init).end(body), "response");
      return [response.resume().statusCode, response.headers["access-control-allow-origin"]];
    };
    expect(await send({ host: "desk.example.com" })).toEqual([200, undefined]);
    expect(await send({ host: "other.example.com" })).toEqual([403, undefined]);
    expect(await send({ origin: "https://app.example.com" })).toEqual([200, "https://app.example.com"]);
    expect(await send({ origin: "https://other.example.com" })).toEqual([403, undefined]);
  });

  test("a body may have 4 MiB and 1,000 levels, however it is sent", async () => {
    const { url } = await mount({});
    const send = async (message, streamed = false) => {
      const { body, ...init } = rpc(message, streamed ? { "transfer-encoding": "chunked" } : {});
      const [response] = await once(request(url, init).end(body), "response");
      // A refusal may close the connection while the rest is still being sent.
      response.req.on("error", () => {});
      return response.resume().statusCode;
    };
    expect(await send(padded(4 * 2 ** 20 - 1000))).toBe(200);
    // A declared length is refused before the body is sent, unless the app's parser waits for it.
    const declared = request(url, rpc("", { "content-length": 4 * 2 ** 20 + 1 })).on("error", () => {});
    if (name.includes("json")) declared.end(JSON.stringify(["x".repeat(4 * 2 ** 20 - 3)]));
    else declared.flushHeaders();
    expect((await once(declared, "response"))[0].resume().statusCode).toBe(413);
    expect(await send(padded(4 * 2 ** 20), true)).toBe(413);
    expect(await send("[".repeat(20_000) + "]".repeat(20_000))).toBe(400);
    expect(await send(initialize, true)).toBe(200);
  });

  test.each([
    [{ modern: true }, ({ signal }) => aborted(signal)],
    [{ modern: false }, ({ context }) => aborted(context.disconnected)],
  ])("a tool learns that its client has hung up, and nothing stays open (%j)", async (era, until) => {
    const { tools, started, ended } = waiter(until);
    const { lines, logger } = recordingLogger();
    const { url, server, handler } = await mount({ tools, logging: { level: "warn", logger } });
    (await httpClient(url, era)).callTool({ name: "wait" }).catch(() => {});
    await started;
    server.closeAllConnections();
    await ended;
    await handler.drain();
    expect(lines).toEqual([]);
  });

  test.each([...ERAS, { modern: false, sessions: false }])(
    "close() cancels calls and ends streams, and the app goes on (%j)",
    async ({ modern, ...options }) => {
      const { tools, started, ended } = waiter(({ signal }) => aborted(signal));
      const { url, origin, server, handler } = await mount({ tools }, options);
      const responses = new Set();
      server.prependListener("request", (_req, res) => responses.add(res.on("close", () => responses.delete(res))));
      const client = await httpClient(url, { modern, listChanged: { tools: { onChanged() {} } } });
      client.callTool({ name: "wait" }).catch(() => {});
      await started;
      await handler.close();
      await ended;
      await expect.poll(() => responses.size, { timeout: 30_000 }).toBe(0);
      expect((await fetch(url, rpc(initialize))).status).toBe(503);
      expect(await (await fetch(origin)).text()).toBe("home");
    },
  );

  test.each(ERAS)("drain() turns new work away and lets a call finish (%j)", async ({ modern }) => {
    const release = deferred();
    const { tools, started } = waiter(() => release.promise);
    const { url, handler } = await mount({ tools });
    const answer = (await httpClient(url, { modern })).callTool({ name: "wait" });
    await started;
    const drained = handler.drain();
    expect((await fetch(url, rpc(initialize))).status).toBe(503);
    release.resolve();
    expect((await answer).structuredContent).toEqual({ value: "done" });
    await drained;
  });
});

describe("createHandler", () => {
  test("with a path, it leaves every other request to the app, unread and unchecked", async () => {
    const app = express().use(await handlerOf("createHandler", { auth }, { path: "/api/mcp" }));
    app.post("/notes", express.json(), (req, res) => res.json(req.body));
    const { origin } = await listening(app);
    expect(await (await fetch(`${origin}/notes`, rpc("[1]", { origin: "https://other.example.com" }))).json()).toEqual([
      1,
    ]);
    expect((await fetch(`${origin}/api/mcp/`, rpc(initialize, headers))).status).toBe(200);
    expect((await discoverOAuthProtectedResourceMetadata(`${origin}/api/mcp`)).resource).toBe(`${origin}/api/mcp`);
  });

  test("it is a whole Node server's listener too", async () => {
    const { origin } = await listening(await handlerOf("createHandler", {}, { path: "/mcp" }));
    expect([(await fetch(`${origin}/mcp`, rpc(initialize))).status, (await fetch(origin)).status]).toEqual([200, 404]);
  });

  test.each([
    ["express.raw()", express.raw({ type: "*/*" })],
    ["express.text()", express.text({ type: "*/*" })],
    ["a parser of another type", express.urlencoded()],
    ["middleware that pauses the request", (req, _res, next) => (req.pause(), next())],
  ])("it reads a body after %s", async (_name, middleware) => {
    const { origin } = await listening(
      express().use(middleware, await handlerOf("createHandler", { tools: [fn("é")] })),
    );
    expect((await (await httpClient(origin)).callTool({ name: "é" })).structuredContent).toEqual({ value: "é" });
  });

  test("it reads a body that express.json() has unzipped", async () => {
    const { url } = await MOUNTS["Express after express.json()"]({});
    const init = rpc(initialize, { "content-encoding": "gzip" });
    expect((await fetch(url, { ...init, body: gzipSync(init.body) })).status).toBe(200);
  });

  test("a body that the app has read must be passed on", async () => {
    const handler = await handlerOf("createHandler", {});
    const { origin } = await listening(async (req, res) => {
      const body = JSON.parse(await text(req));
      await handler(req, res, req.url === "/passed" ? body : undefined);
    });
    expect((await fetch(`${origin}/passed`, rpc(initialize))).status).toBe(200);
    const lost = await fetch(origin, rpc(initialize));
    expect([lost.status, await lost.text()]).toEqual([500, expect.stringContaining("Mount the handler first")]);
  });

  test("a client that leaves while the app's middleware runs holds nothing open", async () => {
    const [arrived, passed] = [deferred(), deferred()];
    const { lines, logger } = recordingLogger();
    const handler = await handlerOf("createHandler", { logging: { level: "warn", logger } }, { drainMs: 0 });
    const slow = (req, res) => {
      arrived.resolve();
      res.on("close", () => setImmediate(() => passed.resolve(handler(req, res))));
    };
    const { origin, server } = await listening(express().use(express.json(), slow));
    fetch(origin, rpc(initialize)).catch(() => {});
    await arrived.promise;
    server.closeAllConnections();
    await passed.promise;
    await handler.drain();
    expect(lines).toEqual([]);
  });

  test("an auth function sees whom the app's middleware has signed in", async () => {
    const handler = await handlerOf("createHandler", { tools: [who], auth: (_request, { user }) => user && { user } });
    const session = (req, _res, next) => ((req.user = req.headers.cookie && { sub: req.headers.cookie }), next());
    const { origin } = await listening(express().use(session, handler));
    const client = await httpClient(origin, { headers: { cookie: "bob" } });
    expect((await client.callTool({ name: "who" })).structuredContent).toMatchObject({ caller: "user:bob" });
    expect((await fetch(origin, rpc(initialize))).status).toBe(401);
  });

  test("it serves HTTP/2", async () => {
    const server = createHttp2Server(await handlerOf("createHandler", {}));
    await once(server.listen(0, "127.0.0.1"), "listening");
    const session = connect(`http://127.0.0.1:${(server.address() as any).port}`);
    onTestFinished(() => void (session.destroy(), server.close()));
    const { headers, body } = rpc(initialize);
    expect(await text(session.request({ ":method": "POST", ...headers }).end(body))).toContain("serverInfo");
  });
});

describe("createFetchHandler", () => {
  const url = "http://localhost/mcp";
  const statusOf = async (handler, options?) => (await handler(new Request(url, rpc(initialize)), options)).status;

  test("it answers a request that no server carried, and with a path no other", async () => {
    const handler = await handlerOf("createFetchHandler", {}, { path: "/mcp" });
    expect(await statusOf(handler)).toBe(200);
    expect((await handler(new Request("http://localhost/other"))).status).toBe(404);
    expect((await handler(new Request("http://other.example.com/mcp", rpc(initialize)))).status).toBe(403);
  });

  test("a body that the app has read must be passed on", async () => {
    const handler = await handlerOf("createFetchHandler", {});
    const app = new Hono().post("/:how", async (c) => {
      const parsedBody = await c.req.json();
      return handler(c.req.raw, c.req.param("how") === "passed" ? { parsedBody } : {});
    });
    expect((await app.request("/passed", rpc(initialize))).status).toBe(200);
    expect((await app.request("/passed", rpc(padded(4 * 2 ** 20)))).status).toBe(413);
    expect(await (await app.request("/lost", rpc(initialize))).text()).toContain("Mount the handler first");
  });

  test.each([
    ["https://desk.example.com/mcp", "https://desk.example.com/mcp"],
    ["https://desk.example.com", "https://desk.example.com/mcp"],
    ["https://desk.example.com/behind/proxy", "https://desk.example.com/behind/proxy"],
  ])("with the audience %s, the challenge leads to %s", async (audience, address) => {
    const handler = await handlerOf("createFetchHandler", { auth: { ...auth, audience } });
    const { resourceMetadataUrl } = extractWWWAuthenticateParams(await handler(new Request(url)));
    expect(String(resourceMetadataUrl)).toBe(`${address}?resource_metadata`);
    expect((await (await handler(new Request(`${url}?resource_metadata`))).json()).resource).toBe(audience);
  });

  test("cancelling the answer is hanging up", async () => {
    const { tools, started, ended } = waiter(({ signal }) => aborted(signal));
    const handler = await handlerOf("createFetchHandler", { tools }, { sessions: false });
    const response = await handler(new Request(url, rpc(call("wait"))));
    await started;
    await response.body.cancel();
    await expect(ended).resolves.toBeUndefined();
  });

  test("close() answers a request whose body never ends", async () => {
    const handler = await handlerOf("createFetchHandler", {});
    const answer = handler(new Request(url, { ...rpc(""), body: new ReadableStream(), duplex: "half" } as any));
    await handler.close();
    expect((await answer).status).toBe(400);
  });

  test("a client that does not read loses chatter, and still gets its result", async () => {
    const { tools, ended } = waiter(async (context) => {
      for (let count = 0; count < 20; count++) await context.notify("x".repeat(2 ** 20));
    });
    const handler = await handlerOf("createFetchHandler", { tools }, { sessions: false });
    const response = await handler(new Request(url, rpc(call("wait"))));
    await ended;
    await handler.drain();
    const events = await response.text();
    expect(events.length).toBeLessThan(11 * 2 ** 20);
    expect(events.slice(-200)).toContain('"value":"done"');
  });

  test("an auth function that throws lets nobody in, and tells nothing", async () => {
    const handler = await handlerOf("createFetchHandler", { auth: () => Promise.reject(new Error("secret")) });
    const response = await handler(new Request(url, rpc(initialize)));
    expect([response.status, (await response.text()).includes("secret")]).toEqual([500, false]);
  });

  test("a refusal holds where a framework has replaced the global Response", async () => {
    vi.stubGlobal("Response", class extends Response {});
    onTestFinished(() => void vi.unstubAllGlobals());
    for (const each of [auth, () => undefined, () => Response.json({}, { status: 401 })]) {
      expect(await statusOf(await handlerOf("createFetchHandler", { auth: each }))).toBe(401);
    }
  });

  // No connection is made: the address is only what the app says of the request.
  test.each([
    [undefined, "127.0.0.1", 200],
    [undefined, "::1", 200],
    [undefined, "::ffff:127.0.0.1", 200],
    [undefined, "203.0.113.7", 403],
    [undefined, "fe80::1%eth0", 403],
    [undefined, "1:2", 403],
    ["anonymous", "203.0.113.7", 200],
  ])("with auth %s, a peer at %s gets %i", async (given, clientIp, status) => {
    expect(await statusOf(await handlerOf("createFetchHandler", { auth: given }), { clientIp })).toBe(status);
  });
});

test.each([
  [{ allowedHosts: ["desk.example.com"] }, "Serving desk.example.com with no sign-in"],
  [{ path: "mcp" }, "Expected a path such as /api/mcp"],
  [{ path: "/mcp/*" }, "without a pattern"],
  [{ port: 3000 }, 'Unrecognized key: "port"'],
])("a handler refuses the options %j", async (options: any, message) => {
  await expect(FrontMcpInstance.createHandler(base as any, options)).rejects.toThrow(message);
  await expect(FrontMcpInstance.createFetchHandler(base as any, options)).rejects.toThrow(message);
});

test("a handler leaves the process's signals to the app", async () => {
  const before = process.listenerCount("SIGTERM");
  await handlerOf("createHandler", {});
  expect(process.listenerCount("SIGTERM")).toBe(before);
});
