// A script that is written for codecall_execute, run as code_execution.
import { expect, test } from "vitest";
import { eventually, mock, shared, start } from "./harness.js";

const config = { enable_code_execution: true, mcpServers: { hub: mock(), "my-lab": mock() } };
const gateway = shared(config);

test.each([
  [
    "namespaces",
    "const users = await parallel(['a', 'b'], (username) => hub.get_user({ username })); users.map((u) => u.name)",
  ],
  ["callTool", "return (await callTool('my-lab.refuse', {}, { throwOnError: false })).error.message"],
  ["a wrapper and types", "```ts\nasync function main(): Promise<string> { return my_lab.ping() }\n```"],
  [
    "timers and values that are not plain",
    "await new Promise((r) => setTimeout(r, 1)); return new Map([[await hub.ping(), new Date(0)]])",
  ],
  ["store and load", "store('k', await hub.ping()); return [load('k'), getTool('hub.ping').name]"],
])("a stored script with %s gives what it gave in execute", async (name, script) => {
  const { execute, call, write } = await gateway();
  const { status, result } = await execute(script);
  const stored = name.replaceAll(" ", "-");
  write(`.codecall/scripts/${stored}.js`, script);
  expect([status, (await call("code_execution", { script: stored })).structuredContent]).toEqual([
    "ok",
    { ok: true, value: result },
  ]);
});

test("the request's limits bind every way to call, and values pass between the two tools", async () => {
  const { run, execute } = await gateway();
  const codeOf = async (code, options) => (await run(code, { options })).error?.code;
  const allowed_servers = ["hub"];
  expect(await codeOf("try { await my_lab.ping() } catch {} 1", { allowed_servers })).toBe("SERVER_NOT_ALLOWED");
  expect(await codeOf("await callTool('my-lab:my-lab.ping')", { allowed_servers })).toBe("SERVER_NOT_ALLOWED");
  expect(await codeOf("call_tool('hub', 'ping', {}); await hub.ping()", { max_tool_calls: 1 })).toBe(
    "MAX_TOOL_CALLS_EXCEEDED",
  );
  expect(
    (await run("[await hub.ping(), getTool('my-lab.ping') ?? null]", { options: { allowed_servers } })).value,
  ).toEqual(["pong", null]);
  await execute("store('from', 'execute')");
  expect(await run("load('from')")).toEqual({ ok: true, value: "execute" });
  expect(await run("await hub.close_issue({ id: 1 }); return")).toEqual({ ok: true, value: null });
});

test("a script of call_tool keeps its own names, and the digits of a long id", async () => {
  const { run } = await gateway();
  expect((await run("var hub = 1; var x = 5; x; function main() { return 2 }")).value).toBe(5);
  const rawAnswer = String.raw`{"jsonrpc":"2.0","id":ID,"result":{"content":[{"type":"text","text":"{\"id\":9007199254740993}"}]}}`;
  expect((await run("call_tool('hub', 'ping', input).result.id", { input: { rawAnswer } })).value).toBe(
    "9007199254740993",
  );
});

test("a namespace's server is started for it, and no other", async () => {
  const { run, seen } = await start(config);
  expect([(await run("return my_lab.ping()")).value, seen("started").length]).toEqual(["pong", 1]);
  expect((await run("return hub.ping()", { options: { allowed_servers: ["my-lab"] } })).error.code).toBe(
    "SERVER_NOT_ALLOWED",
  );
  expect(seen("started")).toHaveLength(1);
});

test("more scripts than the pool has slots can block in call_tool at once", async () => {
  const { call, seen } = await start(config);
  const controller = new AbortController();
  const code = `call_tool("hub", "ping", {}); call_tool("hub", "hang", {})`;
  const running = Array.from({ length: 12 }, (_, n) =>
    call("code_execution", { code, input: { n } }, { signal: controller.signal }),
  );
  await eventually(() => expect(seen("called").sort()).toEqual([...Array(12).fill("hang"), ...Array(12).fill("ping")]));
  controller.abort();
  await Promise.allSettled(running);
});

test("a helper that the operator has disabled is refused here too", async () => {
  const { run } = await start({
    enable_code_execution: true,
    codecall: { vm: { disabledGlobals: ["store", "Math"] } },
  });
  expect([(await run("store('k', 1)")).error.code, (await run("Math.abs(-1)")).value]).toEqual(["SYNTAX_ERROR", 1]);
});

test("a pool size that is set also bounds the scripts that wait", async () => {
  const { run, invoke } = await start({ ...config, code_execution_pool_size: 1 });
  const work = (id) => run(`call_tool("hub", "work", { id: ${id}, ms: 100 }).result.id`);
  expect((await Promise.all([0, 1, 2].map(work))).map(({ value }) => value)).toEqual([0, 1, 2]);
  expect((await invoke("hub.peak")).content[0].text).toBe('{"peak":1}');
});
