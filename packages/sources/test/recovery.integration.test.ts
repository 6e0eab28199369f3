import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { fromMcpServers } from "codecall/mcp";
import { describe, expect, onTestFinished, test } from "vitest";
import { start } from "../../core/test/harness.js";
import { eventually, homeForTest, isAlive } from "../../gateway/test/harness.js";

const NESTED = `${'{"type":"object","properties":{"a":'.repeat(10_000)}{}${"}}".repeat(10_000)}`;

async function unruly(flags: string[], fields = {}) {
  const { home, seen } = homeForTest();
  const args = [join(import.meta.dirname, "unruly-server.mjs"), ...flags];
  const source = fromMcpServers({
    s: { command: process.execPath, args, env: { MOCK_LOG: join(home, "mock.log") }, ...fields },
  });
  return { ...(await start({ sources: [source] })), seen, status: () => source.status()[0] };
}

/** A server with sessions. `lost` answers a request whose session it has forgotten. */
async function forgetful(lost: (id: unknown) => [number, object], { deep = false } = {}) {
  const state = { session: 0, made: [] as string[], forgetsAtOnce: false };
  const http = createServer(async (request, response) => {
    if (request.method !== "POST") return void response.writeHead(405).end();
    const { id, method, params } = (await json(request)) as any;
    const send = (status, body) => {
      const headers = { "content-type": "application/json", "mcp-session-id": String(state.session) };
      response.writeHead(status, headers).end(JSON.stringify({ jsonrpc: "2.0", ...body }).replace('"DEEP"', NESTED));
    };
    if (method === "server/discover") return send(400, { id, error: { code: -32_601, message: "Method not found" } });
    if (method === "initialize") {
      state.session++;
      const serverInfo = { name: "forgetful", version: "1" };
      return send(200, {
        id,
        result: { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo },
      });
    }
    const isLost = method !== "ping" && request.headers["mcp-session-id"] !== String(state.session);
    if (isLost || (state.forgetsAtOnce && method === "tools/call")) return send(...lost(id));
    if (id === undefined) return void response.writeHead(202).end();
    const tools = [{ name: "read", annotations: { readOnlyHint: true } }, { name: "write" }, { name: "browse" }];
    if (deep) tools.push({ name: "deep", inputSchema: "DEEP" } as any);
    if (method !== "tools/call") return send(200, { id, result: method === "ping" ? {} : { tools } });
    state.made.push(params.name);
    if (params.name === "browse") return send(200, { id, error: { code: -32_603, message: "Session not found" } });
    send(200, { id, result: { content: [{ type: "text", text: "done" }] } });
  });
  await once(http.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void http.close().closeAllConnections());
  const source = fromMcpServers({ s: { url: `http://127.0.0.1:${(http.address() as any).port}/mcp` } });
  return { ...(await start({ sources: [source] })), state, status: () => source.status()[0] };
}

const refusal =
  (status, message, code = -32_000) =>
  (id): [number, object] => [status, { id, error: { code, message } }];

describe("a lost session", () => {
  test.each([
    [404, "Not found"],
    [400, "Bad Request: No valid session ID provided"],
  ])("that HTTP %i shows costs no call, and each write is made once", async (status, message) => {
    const { execute, state } = await forgetful(refusal(status, message));
    for (const round of [1, 2]) {
      state.session++;
      expect(await execute("return Promise.all([1, 2, 3, 4].map((n) => s.write({ n })))")).toEqual({
        status: "ok",
        result: ["done", "done", "done", "done"],
      });
      expect([state.made.length, state.session]).toEqual([4 * round, 1 + 2 * round]);
    }
  });

  test.each([
    [-32_001, "Session not found"],
    [-32_600, "Invalid or expired session"],
    [-32_000, "Server not initialized"],
  ])("that an answer with %i shows is renewed, and a write is not sent on the new one", async (code, message) => {
    const { invoke, state } = await forgetful(refusal(200, message, code));
    state.session++;
    expect((await invoke("s.read")).result).toBe("done");
    state.session++;
    expect((await invoke("s.write")).error).toMatchObject({ code: "CONNECTION_CLOSED", effect: "unknown" });
    expect([(await invoke("s.write")).result, state.made]).toEqual(["done", ["read", "write"]]);
  });

  test("is not read into a tool's own error, nor renewed without end", async () => {
    const { invoke, state } = await forgetful(refusal(404, "Not found"));
    expect((await invoke("s.browse")).error).toMatchObject({ code: "UPSTREAM_ERROR", message: "Session not found" });
    expect([state.session, state.made]).toEqual([1, ["browse"]]);
    state.forgetsAtOnce = true;
    expect((await invoke("s.write")).error).toMatchObject({ code: "UPSTREAM_UNAVAILABLE", effect: "none" });
    expect(state.session).toBeLessThanOrEqual(3);
  });
});

test("a server that declares no tools is asked for them all the same, and may refuse or ignore that", async () => {
  expect((await (await unruly(["--undeclared"])).invoke("s.pid")).status).toBe("ok");
  for (const flags of [["--toolless"], ["--toolless", "--deaf"]])
    expect((await unruly(["--undeclared", ...flags])).status()).toMatchObject({ state: "ready", tools: 0 });
});

test("a server that announces a change after each listing is listed at a pace", async () => {
  const since = performance.now();
  const { seen, invoke } = await unruly(["--nags"]);
  await eventually(() => expect(seen("listed").length).toBeGreaterThan(11));
  expect((await invoke("s.pid")).status).toBe("ok");
  expect(seen("listed").length).toBeLessThanOrEqual(12 + (performance.now() - since) / 2000);
});

test("a schema that is nested absurdly deep costs only its tool", async () => {
  const { status, invoke, codeCall } = await unruly(["--deep"]);
  const warnings = [expect.stringMatching(/"deep(10000)?" is nested too deep/)];
  expect(status()).toMatchObject({ state: "ready", tools: 2, warnings });
  expect((await codeCall.search({ queries: ["pid", "deep450"] })).tools).toHaveLength(2);
  expect((await codeCall.describe({ toolNames: ["s.deep450", "s.pid"] })).tools).toHaveLength(2);
  expect([(await invoke("s.pid")).status, (await invoke("s.deep450")).status]).toEqual(["ok", "ok"]);
  expect((await forgetful(refusal(404, ""), { deep: true })).status()).toMatchObject({ tools: 3, warnings });
});

describe("a command that has gone silent", () => {
  const limits = { connectTimeoutMs: 3000 };
  const leaving = () => ({ signal: AbortSignal.timeout(300) });

  test("is restarted, and the write that waited meanwhile goes to the new process", async () => {
    const { invoke, seen, logs } = await unruly([], limits);
    const { result: pid } = await invoke("s.pid");
    await invoke("s.stall", {}, leaving());
    const { result: next } = await invoke("s.write");
    expect([isAlive(pid), isAlive(next), seen("called")]).toEqual([false, true, ["pid", "stall", "write"]]);
    expect(logs.map(({ message }) => message).join()).toContain("it froze");
  });

  test.skipIf(process.platform === "win32")("while it was idle is sent no write", async () => {
    const { invoke, seen } = await unruly([], limits);
    const { result: pid } = await invoke("s.pid");
    process.kill(pid, "SIGSTOP");
    await sleep(limits.connectTimeoutMs / 2);
    expect([(await invoke("s.write")).status, seen("called"), isAlive(pid)]).toEqual(["ok", ["pid", "write"], false]);
  });

  test("is left to finish a long write whose caller has gone", async () => {
    const { invoke, seen } = await unruly([], limits);
    const { result: pid } = await invoke("s.pid");
    await invoke("s.write", { ms: limits.connectTimeoutMs * 2 }, leaving());
    expect([(await invoke("s.pid")).result, seen("finished")]).toEqual([pid, ["pid", "write", "pid"]]);
  });

  test("to pings alone is kept", async () => {
    const { invoke } = await unruly(["--deaf"], limits);
    const { result: pid } = await invoke("s.pid");
    await sleep(limits.connectTimeoutMs / 2);
    expect((await invoke("s.pid")).result).toBe(pid);
  });
});
