import { readFileSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { afterAll, beforeAll, expect, test } from "vitest";
import { eventually, isAlive, makeHome, mock } from "../../gateway/test/harness.js";
import { codecall, serving } from "./command.js";

const place = makeHome();
const config = {
  enable_code_execution: true,
  codecall: { sandbox: { maxActive: 1, maxQueued: 0 } },
  mcpServers: { a: mock() },
};
const keyFile = join(place.home, ".codecall/api_key");
let gateway, key;

async function post(body, signal?) {
  const response = await fetch(`${gateway.origin}/api/v1/code/exec`, {
    method: "POST",
    headers: { "x-api-key": key, "content-type": "application/json" },
    body: typeof body === "string" ? body : JSON.stringify(body),
    signal,
  });
  return [response.status, await response.json()];
}

beforeAll(async () => {
  place.configure(config);
  place.write(
    ".codecall/scripts/user.ts",
    "call_tool('a', 'get_user', { username: input.name as string }).result.name",
  );
  place.write(".codecall/scripts/empty.js", "");
  gateway = await serving(place, ["--log-level=debug"]);
  key = readFileSync(keyFile, "utf8").trim();
});

afterAll(async () => {
  await gateway.stop();
  place.remove();
});

test("makes a key on first start, in a file for its owner alone", () => {
  expect([key.length, statSync(keyFile).mode & 0o777]).toEqual([64, 0o600]);
});

test("gives a script the digits of a long integer in its input", async () => {
  const [, body] = await post('{"code":"input","input":{"id":9007199254740993},"options":{"timeout_ms":60000}}');
  expect(body.value).toEqual({ id: "9007199254740993" });
});

test("takes the key as a header, a bearer token or a parameter, and refuses anything else", async () => {
  const status = async (path, headers = {}) => (await fetch(gateway.origin + path, { headers })).status;
  const scripts = "/api/v1/code/scripts";
  const accepted = [
    status(scripts, { "x-api-key": key }),
    status(scripts, { authorization: `bearer ${key}` }),
    status(`${scripts}?apikey=${key}`),
  ];
  const refused = [
    status(scripts),
    status("/mcp"),
    status(scripts, { "x-api-key": key.slice(1) }),
    status("/mcp?apikey="),
    status("/api/v1/code/exec", { authorization: key }),
  ];
  expect(await Promise.all([...accepted, ...refused])).toEqual([200, 200, 200, 401, 401, 401, 401, 401]);
});

test.each(["legacy", "auto"])("serves /mcp (%s)", async (mode) => {
  const client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode } });
  await client.connect(new StreamableHTTPClientTransport(new URL(`${gateway.origin}/mcp?apikey=${key}`)));
  const result = await client.callTool({
    name: "code_execution",
    arguments: { script: "user", input: { name: "ada" } },
  });
  expect(result.structuredContent).toEqual({ ok: true, value: "ADA" });
  await client.close();
});

test("code exec prints the value once, and takes -l for the log's level", async () => {
  const { stdout, stderr } = await codecall(place, ["code", "exec", "--code", "1 + 1", "-l", "error"]);
  expect([JSON.parse(stdout), stderr]).toEqual([{ ok: true, value: 2 }, ""]);
});

test("POST /api/v1/code/exec answers 200 for any script that ran", async () => {
  expect(await post({ script: "user", code: null, input: { name: "ada" } })).toEqual([
    200,
    { ok: true, value: "ADA", result: "ADA", request_id: expect.any(String) },
  ]);
  expect(await post({ code: "null.x" })).toMatchObject([200, { ok: false, error: { code: "RUNTIME_ERROR" } }]);
});

test.each([
  [
    {},
    400,
    "INVALID_REQUEST",
    "Provide exactly one of 'code' (inline source) or 'script' (the name of a stored script)",
  ],
  [{ code: "1", script: "user" }, 400, "INVALID_REQUEST", "Provide exactly one"],
  ["{ not json", 400, "INVALID_REQUEST", "must be a JSON object"],
  [{ code: "1", options: { timeout_ms: 0 } }, 400, "INVALID_REQUEST", "options.timeout_ms"],
  [{ script: "none" }, 404, "SCRIPT_NOT_FOUND", "Available scripts (1): user"],
  [{ script: "../x" }, 400, "INVALID_SCRIPT_NAME", 'character "." is not allowed'],
  [{ script: "empty" }, 400, "SCRIPT_UNUSABLE", "is empty"],
  [{ script: "user", language: "javascript" }, 400, "INVALID_LANGUAGE", "is a .ts file"],
])("POST %j is a %i %s", async (body, status, code, message) => {
  expect(await post(body)).toEqual([
    status,
    { ok: false, error: { code, message: expect.stringContaining(message) }, request_id: expect.any(String) },
  ]);
});

test("a body that is too large is refused, and a wrong method too", async () => {
  const send = (init) =>
    fetch(`${gateway.origin}/api/v1/code/exec?apikey=${key}`, init).then(
      ({ status }) => status,
      () => 413,
    );
  expect(await send({ method: "POST", body: JSON.stringify({ code: "1", input: { text: "x".repeat(5e6) } }) })).toBe(
    413,
  );
  expect(await send({})).toBe(405);
});

test("a full pool is a 500, and a client that hangs up cancels its script's call", async () => {
  const hangUp = new AbortController();
  post({ code: "call_tool('a', 'hang', {})" }, hangUp.signal).catch(() => undefined);
  await eventually(() => expect(place.seen("called")).toContain("hang"));
  expect(await post({ code: "1" })).toMatchObject([500, { error: { code: "EXECUTION_FAILED" } }]);
  hangUp.abort();
  await eventually(() => expect(place.seen("cancelled")).toHaveLength(1));
});

test("the command goes through the running gateway, and lists what the route lists", async () => {
  const [ran, listed, refused, taken] = await Promise.all([
    codecall(place, ["code", "exec", "--code=call_tool('a', 'process', {}).result.pid"]),
    codecall(place, ["code", "scripts", "list", "-o", "json"]),
    codecall(place, ["code", "exec", "--code=1"], { CODECALL_API_KEY: "wrong" }),
    codecall(place, [
      "serve",
      "--config",
      place.write("self.json", { servers: { self: { url: `${gateway.origin}/mcp` } } }),
      "--listen",
      new URL(gateway.origin).host,
    ]),
  ]);
  expect(JSON.parse(ran.stdout)).toEqual({ ok: true, value: place.seen("started")[0] });
  expect(await (await fetch(`${gateway.origin}/api/v1/code/scripts?apikey=${key}`)).json()).toEqual({
    success: true,
    data: JSON.parse(listed.stdout),
  });
  expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining("refused the API key") });
  expect(taken).toMatchObject({ code: 2, stderr: expect.stringContaining("another program uses that port") });
  expect(taken.stderr).toContain("it points at the gateway itself");
});

test.each([
  [{ allowed_servers: ["b"] }, "allowed_servers: This has no effect here. Send it as options.allowed_servers"],
  [{ allowedServers: "b" }, "allowedServers: This has no effect here. Send it as options.allowed_servers"],
  [{ max_tool_calls: 1, options: { max_tool_calls: 5 } }, "options.max_tool_calls"],
  [{ timeout_ms: 100 }, "options.timeout_ms"],
  [{ option: { allowed_servers: ["b"] } }, "option.allowed_servers: This has no effect here"],
])("a misplaced option is refused: %j", async (fields, message) => {
  expect(await post({ code: "1", ...fields })).toMatchObject([
    400,
    { error: { code: "INVALID_REQUEST", message: expect.stringContaining(message) } },
  ]);
});

test.each([
  { note: "nightly", metadata: { timeout_ms: 5 } },
  { allowed_servers: [], max_tool_calls: 0, timeout_ms: null },
  { allowed_servers: ["a"], options: { allowed_servers: ["a"] } },
])("extra fields that restrict nothing more are ignored: %j", async (fields) => {
  expect(await post({ code: "1", ...fields })).toMatchObject([200, { ok: true, value: 1 }]);
});

test.each([
  ...["dry_run", "dryRun", "dry-run", "DRY", "dyr_run", "dryrn", "isDryRun", "whatIf"].map((name) => ({
    [name]: true,
  })),
  { dry_run: "true", options: { dry_run: false } },
  { optoins: { dry_run: true } },
  { options: { dryRun: true } },
  { options: { dry_run: "yes" } },
  { code: null, resume: "run_1", options: { dry_run: true } },
])("a dry run that is not asked for rightly runs nothing: %j", async (fields) => {
  const [status] = await post({ code: "call_tool('a', 'close_issue', { id: 'dry' }).ok", ...fields });
  expect(status).toBe(400);
});

test.each(["dry_run", "dryRun=1"])("nor does one in the query: ?%s", async (query) => {
  const init = { method: "POST", headers: { "x-api-key": key }, body: '{"code":"1"}' };
  expect((await fetch(`${gateway.origin}/api/v1/code/exec?${query}`, init)).status).toBe(400);
});

test("options.dry_run gives the plan, with no approvals in the config, and sends no write", async () => {
  const code = "call_tool('a', 'close_issue', { id: 'dry' }); 1";
  expect(await post({ code, options: { dry_run: true } })).toMatchObject([
    200,
    { ok: true, plan: { calls: [{ tool: "a.close_issue", input: { id: "dry" } }] } },
  ]);
  expect(place.lines("mock.log").filter(({ args }) => args?.id === "dry")).toEqual([]);
});

test("a restriction is not ignored in the query, or over MCP", async () => {
  const headers = { "x-api-key": key };
  const url = `${gateway.origin}/api/v1/code/exec?allowed_servers=b`;
  expect((await fetch(url, { method: "POST", headers, body: '{"code":"1"}' })).status).toBe(400);
  const client = new Client({ name: "test", version: "1" });
  await client.connect(
    new StreamableHTTPClientTransport(new URL("/mcp", gateway.origin), { requestInit: { headers } }),
  );
  const result = await client.callTool({ name: "code_execution", arguments: { code: "1", allowed_servers: ["b"] } });
  await client.close();
  expect(result).toMatchObject({
    isError: true,
    content: [{ text: expect.stringContaining("options.allowed_servers") }],
  });
});

test("input runs up to the limit of nesting, and is refused past it", async () => {
  const nested = (levels) => `{"code":"1","input":{"a":${"[".repeat(levels - 2)}${"]".repeat(levels - 2)}}}`;
  expect(await post(nested(1000))).toMatchObject([200, { ok: true }]);
  expect(await post(nested(100_000))).toMatchObject([400, { error: { message: expect.stringContaining("nested") } }]);
});

test("switching the feature off refuses before a script is looked for", async () => {
  place.configure({ ...config, enable_code_execution: false });
  await eventually(async () =>
    expect(await post({ script: "none" })).toMatchObject([403, { error: { code: "FEATURE_DISABLED" } }]),
  );
});

test("stops on SIGTERM, leaves nothing running, and has written the key nowhere else", async () => {
  expect(await gateway.stop()).toBe(0);
  expect(place.seen("started").map(isAlive)).toEqual([false]);
  expect(readdirSync(join(place.home, ".codecall/running"))).toEqual([]);
  expect(gateway.log() + JSON.stringify(place.lines(".codecall/activity.jsonl"))).not.toContain(key);
});
