import { describe, expect, test } from "vitest";
import { onBothEngines } from "../../plugin/test/harness.js";
import { eventually, mock, shared, start } from "./harness.js";

const failed = (code, message, stack = "") => ({ ok: false, error: { code, message, stack } });
const NOT_JSON = "Result contains non-JSON-serializable values (functions, circular references, etc.)";
const batch = (count, server, tool) =>
  `Array.from({ length: ${count} }, (_, id) => ({ server: "${server}", tool: "${tool}", args: { id } }))`;
const OUTCOMES = ".map((slot) => slot.ok || slot.error.code)";

onBothEngines("code_execution", (engine) => {
  const gateway = shared({
    enable_code_execution: true,
    codecall: { sandbox: { engine } },
    mcpServers: { github: mock(), gitlab: mock() },
  });
  const run = async (code, rest?) => (await gateway()).run(code, rest);

  test.each([
    ["a final expression and input", "({ result: input.value * 2 })", { input: { value: 21 } }, { result: 42 }],
    ["input that was left out", "input", {}, {}],
    [
      "null for what is not set",
      "input",
      { script: null, input: { a: null }, options: { timeout_ms: null } },
      { a: null },
    ],
    ["null", "null", {}, null],
    ["a return ahead of the end", "if (true) return 1; 2", {}, 1],
    ["the value of a branch", "if (input.big) { 'big' } else { 'small' }", {}, "small"],
    [
      "TypeScript",
      "enum Size { S = 1 }\nconst n: number = Size.S; ({ n } as const)",
      { language: "typescript" },
      { n: 1 },
    ],
    ["modern syntax", "class A { #n = 2; get n() { return this.#n } }; [new A()?.n ?? 0, ...new Set([3])]", {}, [2, 3]],
    [
      "the helpers",
      "[CSV.parse('a\\n1'), YAML.parse('a: 1'), parseLiteral('(None,)'), new DOMParser().parseFromString('<p>a', 'text/html').body, Buffer.from(await crypto.subtle.digest('SHA-1', '')).toString('hex', 0, 4)]",
      {},
      [[{ a: "1" }], { a: 1 }, [null], "<body><p>a</p></body>", "da39a3ee"],
    ],
    [
      "a timeout without timers",
      "const signal = AbortSignal.any([AbortSignal.timeout(1)]); while (!signal.aborted); [signal.reason.name, AbortSignal.timeout(1e9).aborted]",
      {},
      ["TimeoutError", false],
    ],
    ["await before a call", "(await call_tool('github', 'ping', {})).ok", {}, true],
    [
      "a call's MCP result",
      "call_tool('github', 'ping', {})",
      {},
      { ok: true, result: { content: [{ type: "text", text: "pong" }] } },
    ],
    [
      "a payload read either way",
      "const { result } = call_tool('github', 'get_user', { username: input.user }); [result.name, JSON.parse(result.content[0].text).public_repos, Object.keys(result)]",
      {
        input: { user: "ada" },
        options: { timeout_ms: 30_000, max_tool_calls: 10, allowed_servers: ["github", "gitlab"] },
      },
      ["ADA", 8, ["content"]],
    ],
    [
      "MCP's own fields ahead of the payload's",
      "const { result } = call_tool('github', 'echo', { content: 1, isError: true, n: 2 }); [result.content[0].text, result.isError ?? null, result.n]",
      {},
      ["prose", null, 2],
    ],
    [
      "an empty batch, which costs nothing",
      "[call_tools([]), call_tool('github', 'ping', {}).ok]",
      { options: { max_tool_calls: 1 } },
      [[], true],
    ],
    [
      "no way out of the realm",
      "[typeof require, typeof process, typeof fetch, typeof setTimeout, typeof setInterval, typeof setImmediate].filter((type) => type !== 'undefined')",
      {},
      [],
    ],
  ])("gives %s", async (_, code, rest, value) => {
    expect(await run(code, rest)).toEqual({ ok: true, value });
  });

  test.each(["var x = { missing bracket", "const n: number = 1; n", "import fs from 'fs'; 1", "export default 1"])(
    "%s is a SYNTAX_ERROR",
    async (code) => {
      expect(await run(code)).toEqual(failed("SYNTAX_ERROR", expect.stringMatching(/^SyntaxError: /)));
    },
  );

  test.each([
    ["var x = null;\nx.property", "TypeError: ", 2],
    ["throw new Error('Test error')", "Error: Test error", 1],
    ["require('fs')", "ReferenceError: ", 1],
  ])("%j is a RUNTIME_ERROR with the script's own frames", async (code, start, line) => {
    const { error } = await run(code);
    expect([error.code, error.message.slice(0, start.length)]).toEqual(["RUNTIME_ERROR", start]);
    expect(error.stack.split("\n")).toEqual([error.message, expect.stringMatching(`^    at <eval>:${line}:\\d+$`)]);
  });

  test.each([
    "({ fn() {} })",
    "(function () { return 1 })",
    "var a = {}; a.self = a; return a",
    "new Date()",
    "({ r: /x/ })",
    "1n",
  ])("%s is a SERIALIZATION_ERROR", async (code) => {
    expect(await run(code)).toEqual(failed("SERIALIZATION_ERROR", NOT_JSON));
  });

  test.each(["undefined", "var a = 1;", "return"])("%s says that there is no value", async (code) => {
    expect(await run(code)).toEqual(failed("SERIALIZATION_ERROR", expect.stringContaining("has no value")));
  });

  test("call_tools takes null for what is not set", async () => {
    const calls = `[{ server: "github", tool: "get_user", args: { username: "a" } }]`;
    const code = `[call_tools(${calls}, null)[0].ok, call_tools(${calls}, { max_parallel: null })[0].ok]`;
    expect(await run(code)).toEqual({ ok: true, value: [true, true] });
  });

  test.each([
    ["namespace Tax { export const rate = 2 }\nTax.rate", "SYNTAX_ERROR"],
    ["module A.B { call_tool('a', 'b', {}) }\n1", "SYNTAX_ERROR"],
    ["namespace Api { export interface User { id: number }; export type Id = string }\n1", undefined],
    ["declare namespace Api { const version: number }\n1", undefined],
    ["const text: string = 'namespace A { x }'; // module B { y }\n1", undefined],
  ])("a TypeScript namespace is refused, not dropped, if it holds values: %s", async (code, expected) => {
    const { error } = await run(code, { language: "typescript" });
    expect([error?.code, error?.message]).toEqual([expected, expected && expect.stringContaining("only types")]);
  });

  test("stops a busy loop, and a batch whose calls hang", async () => {
    const timedOut = failed("TIMEOUT", "JavaScript execution timed out");
    expect(await run("while (true) {}", { options: { timeout_ms: 200 } })).toEqual(timedOut);
    expect(await run(`call_tools(${batch(2, "github", "hang")})`, { options: { timeout_ms: 200 } })).toEqual({
      ...timedOut,
      writes: [0, 1].map((id) => ({ tool: "github.hang", input: { id }, status: "unknown" })),
    });
  });

  test("answers another client while a script spins", async () => {
    const { call, connect, gateway: inner } = await gateway();
    const cancel = new AbortController();
    const spinning = call("code_execution", { code: "for (;;) {}" }, { signal: cancel.signal });
    await eventually(() => expect(inner.runtime.sandbox.stats().active).toBe(1));
    expect(await (await connect()).ping()).toEqual({});
    cancel.abort();
    await expect(spinning).rejects.toThrow();
  });

  test("a lone call over the budget, or to another server, ends the script whatever it catches", async () => {
    const loop = "for (var i = 0; i < 10; i++) { try { call_tool('github', 'close_issue', { id: i }) } catch {} }";
    expect(await run(loop, { options: { max_tool_calls: 5 } })).toEqual({
      ...failed("MAX_TOOL_CALLS_EXCEEDED", "Exceeded maximum tool calls limit (5)"),
      writes: [0, 1, 2, 3, 4].map((id) => ({ tool: "github.close_issue", input: { id }, status: "done" })),
    });
    expect(
      await run("try { call_tool('gitlab', 'close_issue', {}) } catch {} 1", {
        options: { allowed_servers: ["github"] },
      }),
    ).toEqual(failed("SERVER_NOT_ALLOWED", "Server 'gitlab' is not in the allowed servers list"));
    expect((await gateway()).seen("called").filter((name) => name === "close_issue")).toHaveLength(5);
  });

  test("in a batch, each refusal and failure fills its own slot", async () => {
    const calls = ["github ping", "gitlab ping", "github refuse", "github nothing", "github ping", "github ping"]
      .map((call) => call.split(" "))
      .map(([server, tool]) => ({ server, tool }));
    const { value } = await run(`call_tools(input.calls, { other: 1 })${OUTCOMES}`, {
      input: { calls },
      options: { max_tool_calls: 5, allowed_servers: ["github"] },
    });
    expect(value).toEqual([
      true,
      "SERVER_NOT_ALLOWED",
      "UPSTREAM_ERROR",
      "ACCESS_DENIED",
      true,
      "MAX_TOOL_CALLS_EXCEEDED",
    ]);
  });

  test.each([
    ["'github', 'refuse', {}", "UPSTREAM_ERROR", "month must look like 2026-01"],
    ["'github', 'throws', {}", "UPSTREAM_ERROR", "no such repository"],
    ["'github', 'get_user', { user: 'a' }", "UPSTREAM_ERROR", "username"],
    ["'nowhere', 'ping', {}", "ACCESS_DENIED", 'Access denied for tool "nowhere.ping"'],
    ["'codecall:', 'execute', {}", "ACCESS_DENIED", "Self-reference"],
    ["'github', 'ping'", "INVALID_ARGS", "call_tool requires 3 arguments"],
    ["'github', 7, {}", "INVALID_ARGS", "tool must be a non-empty string"],
    ["'github', 'ping', []", "INVALID_ARGS", "args must be an object"],
  ])("call_tool(%s) gives %s", async (args, code, message) => {
    expect((await run(`call_tool(${args})`)).value).toEqual({
      ok: false,
      error: { code, message: expect.stringContaining(message) },
    });
  });

  test.each([
    ["{}", "requests must be an array"],
    ["[ok, null]", "element 1: must be an object"],
    ["[ok, ok, { server: '', tool: 'a' }, 3]", "element 2: server must be"],
    ["[{ ...ok, args: 'text' }]", "element 0: args must be an object"],
    ["[ok, , ok]", "element 1: is a hole"],
    ["[ok], 4", "options must be an object"],
    ["[ok], { max_parallel: 0 }", "max_parallel must be an integer between 1 and 32"],
    ["[ok], { max_parallel: 33 }", "max_parallel"],
    ["[ok], { max_parallel: 1.5 }", "max_parallel"],
    ["Array(101).fill(ok)", "element 100: a batch holds at most 100"],
  ])("call_tools(%s) is one INVALID_ARGS, and spends nothing", async (args, message) => {
    const code = `const ok = { server: 'github', tool: 'ping' }; [call_tools(${args}), call_tool('github', 'ping', {}).ok]`;
    expect((await run(code, { options: { max_tool_calls: 1 } })).value).toEqual([
      { ok: false, error: { code: "INVALID_ARGS", message: expect.stringContaining(`call_tools: ${message}`) } },
      true,
    ]);
  });

  test.each([
    ["", 8],
    [", { max_parallel: 3 }", 3],
    [", { max_parallel: 12 }", 12],
  ])("a batch%s keeps its order and runs %i at once", async (options, most) => {
    const code = `call_tool('gitlab', 'peak', {});
      const ids = call_tools(${batch(12, "gitlab", "work")}${options}).map((slot) => slot.result.id);
      [ids, call_tool('gitlab', 'peak', {}).result.peak]`;
    const [ids, peak] = (await run(code)).value;
    expect(ids).toEqual([...Array(12).keys()]);
    expect(peak).toBeGreaterThan(1);
    expect(peak).toBeLessThanOrEqual(most);
  });

  test("console goes to the server's log", async () => {
    expect(await run("console.log('seen', { n: 1 }); 1")).toEqual({ ok: true, value: 1 });
    expect((await gateway()).logs).toContainEqual(expect.objectContaining({ source: "console", text: 'seen {"n":1}' }));
  });
});

describe("the request", () => {
  const gateway = shared({
    enable_code_execution: true,
    code_execution_max_tool_calls: 1,
    code_execution_max_parallel: 1,
    mcpServers: { a: mock(), "a.b": mock(), off: mock("", { enabled: false }) },
  });

  test("has the documented schema", async () => {
    const { tools } = await (await gateway()).client.listTools();
    const { inputSchema } = tools.find(({ name }) => name === "code_execution");
    expect(Object.keys(inputSchema.properties)).toEqual(["code", "script", "language", "input", "options", "resume"]);
    expect(inputSchema.required).toBeUndefined();
    expect(inputSchema.properties).toMatchObject({
      language: { type: "string", enum: ["javascript", "typescript"], default: "javascript" },
      input: { type: "object", default: {} },
      options: {
        properties: {
          timeout_ms: { type: "number", minimum: 1, maximum: 600_000 },
          max_tool_calls: { type: "number", minimum: 0 },
          allowed_servers: { type: "array", items: { type: "string" } },
        },
      },
    });
  });

  test.each([
    [{}, "Provide exactly one of 'code' (inline source) or 'script'"],
    [{ code: "1", script: "a" }, "not both, not neither"],
    [{ code: 1 }, "expected string"],
    [{ code: "1", language: "python" }, "language"],
    [{ code: "1", input: [] }, "input"],
    [{ code: "1", options: { timeout_ms: 600_001 } }, "timeout_ms"],
    [{ code: "1", options: { max_tool_calls: -1 } }, "max_tool_calls"],
    [{ code: "1", options: { allowed_servers: "a" } }, "allowed_servers"],
    [{ code: "1", options: { allowedServers: ["a"] } }, "allowedServers"],
    [{ code: `'${"é".repeat(131_072)}'` }, "limited to 262144 bytes"],
  ])("is refused when malformed (%#)", async (request, message) => {
    expect(await (await gateway()).call("code_execution", request)).toMatchObject({
      isError: true,
      content: [{ text: expect.stringContaining(message) }],
    });
  });

  test("overrides the config's defaults", async () => {
    const { run } = await gateway();
    const code = `[call_tools(${batch(3, "a", "work")})${OUTCOMES}, call_tools([{ server: "a", tool: "peak" }])[0].result?.peak ?? null]`;
    expect((await run(code)).value).toEqual([[true, "MAX_TOOL_CALLS_EXCEEDED", "MAX_TOOL_CALLS_EXCEEDED"], null]);
    expect((await run(code, { options: { max_tool_calls: 0 } })).value).toEqual([[true, true, true], 1]);
  });

  test("cannot reach another server by moving the dot, or a disabled one by allowing it", async () => {
    const { run } = await gateway();
    expect((await run("call_tool('a.b', 'ping', {}).ok")).value).toBe(true);
    expect((await run("call_tool('a', 'b.ping', {}).error.code", { options: { allowed_servers: ["a"] } })).value).toBe(
      "ACCESS_DENIED",
    );
    expect(
      (await run("call_tool('off', 'ping', {}).error.code", { options: { allowed_servers: ["off"] } })).value,
    ).toBe("ACCESS_DENIED");
  });

  test("is for a meta-tool, which no other reaches", async () => {
    const { search, invoke, execute } = await gateway();
    expect((await search("code_execution")).tools.map((tool) => tool.name)).not.toContain("code_execution");
    expect((await invoke("code_execution", { code: "1" })).isError).toBe(true);
    expect((await execute("await callTool('code_execution', { code: '1' })")).error.code).toBe("SELF_REFERENCE");
  });
});

test("a server's limits hold inside a batch: its queue serialises, and without one it sheds", async () => {
  const { run } = await start({
    enable_code_execution: true,
    server_concurrency_defaults: { max_concurrent_requests: 1 },
    mcpServers: {
      queued: mock("", { queue_size: 9 }),
      bare: mock(),
      hasty: mock("", { queue_size: 1, queue_timeout: "1ms" }),
    },
  });
  const { value } = await run(`[
    call_tools(${batch(10, "queued", "work")}, { max_parallel: 10 })${OUTCOMES},
    call_tool("queued", "peak", {}).result.peak,
    call_tools(${batch(10, "bare", "work")}, { max_parallel: 10 })${OUTCOMES},
    call_tools(Array(2).fill({ server: "hasty", tool: "work", args: { ms: 200 } }))${OUTCOMES},
  ]`);
  expect(value).toEqual([Array(10).fill(true), 1, [true, ...Array(9).fill("queue_full")], [true, "queue_timeout"]]);
});

test("the operator's patterns and budget bind it as they bind codecall_execute", async () => {
  const { run } = await start({
    enable_code_execution: true,
    codecall: { vm: { patterns: "block", callsPerMinute: 2 } },
    mcpServers: { a: mock() },
  });
  expect((await run("call_tool('a', 'echo', { match: '*' })")).error.message).toContain("BULK_OPERATION");
  expect((await run("[1, 2, 3].map(() => call_tool('a', 'ping', {}).ok)")).value).toEqual([true, true, false]);
});

test("follows the config's switch and limits while it runs, and nothing else in it", async () => {
  const { configure, listed, call, run, client, logs, gateway } = await start(
    { mcpServers: { a: mock() } },
    { oneShot: false },
  );
  let changes = 0;
  client.setNotificationHandler("notifications/tools/list_changed", () => void changes++);
  const runners = async () => (await listed()).filter((name) => /execut/.test(name));
  expect(await runners()).toEqual(["codecall_execute"]);
  expect((await call("code_execution", { code: "1" }))._meta.code).toBe("FEATURE_DISABLED");

  const limits = { code_execution_max_tool_calls: 1, code_execution_pool_size: 1 };
  configure({ enable_code_execution: true, ...limits, mcpServers: { a: mock(), b: mock() } });
  await eventually(async () => expect(await runners()).toEqual(["codecall_execute", "code_execution"]));
  expect((await run(`call_tools(${batch(2, "a", "ping")})${OUTCOMES}`)).value).toEqual([
    true,
    "MAX_TOOL_CALLS_EXCEEDED",
  ]);
  expect((await run("call_tool('b', 'ping', {}).error.code")).value).toBe("ACCESS_DENIED");
  expect(logs.map(({ message }) => message)).toContain("The config has changes that take a restart");

  const cancel = new AbortController();
  const hanging = [1, 2].map(() =>
    call("code_execution", { code: "call_tool('a', 'hang', {})" }, { signal: cancel.signal }),
  );
  await eventually(() => expect(gateway.runtime.sandbox.stats()).toMatchObject({ active: 1, queued: 1 }));
  cancel.abort();
  await Promise.allSettled(hanging);

  configure("{ half written");
  await eventually(() =>
    expect(logs.map(({ message }) => message)).toContain("The config cannot be read, so its last settings stay"),
  );
  expect(await runners()).toHaveLength(2);

  const before = changes;
  configure({ enable_code_execution: false });
  await eventually(async () => expect(await runners()).toEqual([]));
  expect(changes).toBeGreaterThan(before);
  expect(JSON.stringify(await client.listTools())).not.toContain("execute");
  for (const name of ["codecall_execute", "codecall:execute"])
    expect((await call(name, { script: "return 1" }))._meta.code).toBe("FEATURE_DISABLED");
});

describe("approvals", () => {
  const gateway = shared({
    enable_code_execution: true,
    codecall: { approvals: { require: "writes" } },
    mcpServers: { a: mock() },
  });
  const closed = async (id) =>
    (await gateway()).lines("mock.log").filter(({ args }) => String(args?.id).startsWith(id)).length;
  async function person(decision, mode = "legacy") {
    const client = await (await gateway()).connect({ capabilities: { elicitation: {} }, versionNegotiation: { mode } });
    const questions: string[] = [];
    client.setRequestHandler("elicitation/create", async ({ params }) => {
      questions.push(params.message);
      return { action: "accept", content: { decision } };
    });
    return {
      questions,
      run: async (args): Promise<any> =>
        (await client.callTool({ name: "code_execution", arguments: args })).structuredContent,
    };
  }

  test.each(["legacy", "auto"])(
    "a stored script's batch is one question, and each write is made once (%s)",
    async (mode) => {
      (await gateway()).write(
        ".codecall/scripts/close.js",
        `call_tools([1, 2, 3].map((n) => ({ server: "a", tool: "close_issue", args: { id: input.id + n } })))${OUTCOMES}`,
      );
      const { run, questions } = await person("allow", mode);
      expect(await run({ script: "close", input: { id: mode }, options: { max_tool_calls: 3 } })).toEqual({
        ok: true,
        value: [true, true, true],
      });
      expect(questions).toEqual([expect.stringContaining(`a.close_issue {"id":"${mode}3"}`)]);
      expect(await closed(mode)).toBe(3);
    },
  );

  test("a call that is declined, or that nobody can be asked about, is not made", async () => {
    const code = "call_tool('a', 'close_issue', { id: 'never' }).error.code";
    expect((await (await person("decline")).run({ code })).value).toBe("APPROVAL_DECLINED");
    expect((await (await gateway()).run(code)).value).toBe("APPROVAL_UNAVAILABLE");
    expect(await closed("never")).toBe(0);
  });

  test("a run that outlasts the client's rounds pauses, and goes on from its runId", async () => {
    const { run } = await person("allow");
    const paused = await run({
      code: "for (let n = 0; n < input.count; n++) call_tool('a', 'close_issue', { id: 'long' + n }); 'done'",
      input: { count: 9 },
    });
    expect(paused).toMatchObject({ ok: false, error: { code: "APPROVAL_PENDING" }, runId: expect.any(String) });
    expect(await closed("long")).toBe(8);
    expect(await run({ resume: paused.runId })).toEqual({ ok: true, value: "done", replayed: 8 });
    expect(await closed("long")).toBe(9);
    expect((await run({ resume: "run_unknown" })).error.code).toBe("RUN_NOT_FOUND");
  });
});
