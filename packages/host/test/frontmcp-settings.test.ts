import { LogLevel } from "codecall/host";
import { expect, test } from "vitest";
import { initialize, rpc } from "./mounts.js";
import { aborted, deferred, direct, fn, http, httpClient, recordingLogger } from "./support.js";

const call = { id: 1, method: "tools/call", params: { name: "t" } };
const onlyJson = { accept: "application/json" };

test.each([
  [{ auth: { mode: "public" }, transport: { protocol: { json: true, legacy: false, strictSession: false } } }, []],
  [{ transport: { protocol: { legacy: true } } }, [{ message: expect.stringContaining("there is no /sse endpoint") }]],
  [{ transport: { protocol: "full" } }, [{ fields: ["transport.protocol"] }]],
  [
    { auth: { mode: "public", sessionTtl: 60 }, transport: { persistence: {}, protocol: { sse: true } } },
    [{ fields: ["transport.persistence", "transport.protocol.sse", "auth.sessionTtl"] }],
  ],
])("%j starts, and the log names what does nothing", async (config, warnings) => {
  const { lines, logger } = recordingLogger();
  const server = await direct({ ...config, logging: { level: LogLevel.Warn, logger } });
  server.scope.logger.info("below the level");
  expect(lines).toMatchObject(warnings);
});

test.each([
  [{ auth: { mode: "transparent" } }, 'The only mode is "public"'],
  [{ auth: { mode: "public", issuer: "https://login.example.com" } }, "it cannot have issuer"],
  [{ auth: null }, "Expected { issuer, audience, jwks }"],
  [{ transport: { protocol: { json: "yes" } } }, "transport.protocol"],
])("%j is refused", async (config, message) => {
  await expect(direct(config)).rejects.toThrow(message);
});

test("the public mode serves an anonymous caller", async () => {
  const { url } = await http({ auth: { mode: "public" }, tools: [fn("t", (_input, { signedIn }) => ({ signedIn }))] });
  expect((await (await httpClient(url)).callTool({ name: "t" })).structuredContent).toEqual({ signedIn: false });
});

test("with json, a client that reads no event stream gets JSON, and cancels by hanging up", async () => {
  const [started, ended] = [deferred(), deferred()];
  const tools = [fn("t"), fn("wait", (_input, { signal }) => (started.resolve(), aborted(signal).then(ended.resolve)))];
  expect((await fetch((await http({ tools })).url, rpc(initialize, onlyJson))).status).toBe(406);
  const { url } = await http({ tools, transport: { protocol: { json: true } } });
  expect((await (await fetch(url, rpc(initialize, onlyJson))).json()).result.serverInfo.name).toBe("test");
  expect((await (await fetch(url, rpc(call, onlyJson))).json()).result.structuredContent).toEqual({ value: "t" });
  expect((await fetch(url, rpc(initialize))).headers.has("mcp-session-id")).toBe(true);

  const client = new AbortController();
  fetch(url, { ...rpc({ ...call, params: { name: "wait" } }, onlyJson), signal: client.signal }).catch(() => {});
  await started.promise;
  client.abort();
  await ended.promise;
});

test("without strictSession, a request needs no session, and a client still gets one", async () => {
  expect((await fetch((await http({})).url, rpc(call))).status).toBe(400);
  const { url } = await http({ tools: [fn("t")], transport: { protocol: { strictSession: false } } });
  expect(await (await fetch(url, rpc(call))).text()).toContain('"value":"t"');
  expect((await fetch(url, rpc(initialize))).headers.has("mcp-session-id")).toBe(true);
  expect((await fetch(url, rpc(call, { "mcp-session-id": "unknown" }))).status).toBe(404);
});
