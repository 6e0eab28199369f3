import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { eventually, isAlive, mock, shared, start } from "./harness.js";

const textOf = (result) => result.content[0].text;

describe("servers that misbehave", () => {
  const gateway = shared(
    {
      startup_wait: "50s",
      enable_code_execution: true,
      mcpServers: {
        slow: mock("--slow"),
        paged: mock("--paged"),
        stuck: mock("--stuck"),
        noisy: mock("--noisy"),
        echoes: mock("--echoes"),
        malformed: mock("--malformed"),
        modern: { command: process.execPath, args: [join(import.meta.dirname, "modern-server.mjs")] },
        missing: { command: "no-such-program" },
        unset: { command: "node", env: { TOKEN: "${NOT_SET}" } },
      },
    },
    { environment: { CODECALL_API_KEY: "the-key", OTHER_SECRET: "hidden" } },
  );

  test("the first request waits for one that is still starting", async () => {
    expect(textOf(await (await gateway()).invoke("slow.ping"))).toBe("pong");
  });

  test("every page is read, and a repeated cursor ends the list with a warning", async () => {
    const { status, search } = await gateway();
    await search("anything");
    expect(status("paged")).toMatchObject({ state: "ready", tools: 7, warnings: [] });
    expect(status("stuck")).toMatchObject({ tools: 3, warnings: [expect.stringContaining("repeats a page cursor")] });
  });

  test("one that speaks only the new era is reached too", async () => {
    expect(textOf(await (await gateway()).invoke("modern.ping"))).toBe("pong");
  });

  test("a malformed tool costs no other", async () => {
    const { invoke, status } = await gateway();
    expect(textOf(await invoke("malformed.ping"))).toBe("pong");
    expect(status("malformed")).toMatchObject({ tools: 2, warnings: [expect.stringContaining("without a name")] });
  });

  test("one that prints the messages that it gets does not have them taken for its own", async () => {
    expect(textOf(await (await gateway()).invoke("echoes.work", { id: 1 }))).toBe('{"id":1}');
  });

  test.each([
    ['{"jsonrpc":"2.0","id":ID,"result":{"content":[]},"error":null}', undefined],
    ['{"jsonrpc":"2.0","id":ID,"result":{"content":[]},"took":3}', undefined],
    ['{"jsonrpc":"2.0","id":ID,"result":null,"error":{"code":1,"message":"no"}}', "UPSTREAM_ERROR"],
    ['{"jsonrpc":"2.0","id":ID,"result":{"content":[],"_meta":null}}', undefined],
    ['{"jsonrpc":"2.0","id":ID,"result":{"content":[],"structuredContent":null,"isError":null}}', undefined],
    ['{"jsonrpc":"2.0","id":ID,"result":{"content":[{"type":"text","text":"","annotations":null}]}}', undefined],
    ['{"jsonrpc":"2.0","id":ID,"error":{"code":-32001,"message":"deadline exceeded"}}', "REQUEST_TIMEOUT"],
    ['{"jsonrpc":"2.0","id":ID,"result":null}', "INVALID_RESULT"],
    ['{"jsonrpc":"2.0","id":ID,"error":"no"}', "INVALID_RESULT"],
    ['{"jsonrpc": "2.0", "id": ID, "result": {"structuredContent": {"mean": NaN}}}', "INVALID_RESULT"],
  ])("the answer %s ends its call at once", async (rawAnswer, code) => {
    expect((await (await gateway()).invoke("noisy.ping", { rawAnswer }))._meta?.code).toBe(code);
  });

  test("a null in a tool's own data is kept", async () => {
    const data = { a: null, content: [{ b: null }] };
    expect((await (await gateway()).invoke("noisy.echo", data)).structuredContent).toEqual(data);
  });

  test("a call to one that never started says so, however it is made", async () => {
    const { invoke, execute } = await gateway();
    const why = 'The server "missing" is unavailable: its command was not found';
    expect((await invoke("missing.ping")).content.at(-1).text).toContain(why);
    for (const script of ["missing.ping()", "callTool('missing.ping')"]) {
      expect((await execute(script)).error.hint).toContain(why);
    }
    expect((await execute("mising.ping()")).error.hint).not.toContain(why);
  });

  test("stray text on stdout is logged and skipped", async () => {
    const { invoke, logs } = await gateway();
    expect(textOf(await invoke("noisy.ping"))).toBe("pong");
    const skipped = logs.filter(({ logger }) => logger === "upstream:noisy").map(({ text }) => text);
    expect(skipped).toEqual(expect.arrayContaining(["ready!", '{"level":"info"}', "no line break "]));
  });

  test("one that cannot start is named by search and by a call, and stops no other", async () => {
    const { search, run } = await gateway();
    const { tools, warnings } = await search("close an issue");
    expect(tools.map(({ name }) => name)).toContain("paged.close_issue");
    expect(warnings.filter(({ type }) => type === "server_unavailable").map(({ message }) => message)).toEqual([
      expect.stringContaining('"missing" is unavailable: its command was not found'),
      expect.stringContaining('"unset" is unavailable: it is misconfigured'),
    ]);
    expect((await run("call_tool('missing', 'ping', {}).error")).value).toEqual({
      code: "UPSTREAM_ERROR",
      message: expect.stringContaining("its command was not found"),
    });
  });

  test("a server gets its own variables, and none of the gateway's secrets", async () => {
    const { execute } = await gateway();
    expect((await execute("return Object.keys((await slow.process({})).env).sort()")).result).toEqual([
      "CODECALL_PARENT_CONFIGS",
      "MOCK_LOG",
      "PATH",
    ]);
  });

  test("bad arguments name the field and the valid ones, and are not sent", async () => {
    const { invoke, seen } = await gateway();
    const refused = await invoke("slow.get_user", { user_name: "ada" });
    expect([refused.isError, textOf(refused)]).toEqual([true, expect.stringMatching(/user_name.*username/s)]);
    expect(seen("called")).not.toContain("get_user");
  });

  test("a server's own refusal is passed on as it is", async () => {
    expect(await (await gateway()).invoke("slow.refuse")).toEqual({
      isError: true,
      content: [{ type: "text", text: "month must look like 2026-01" }],
    });
  });

  test("a result of more than 10 MB reaches the script", async () => {
    expect((await (await gateway()).execute("return (await slow.big({ chars: 11e6 })).length")).result).toBe(11e6);
  });

  test("progress reaches the client", async () => {
    const { invoke } = await gateway();
    const cancel = new AbortController();
    const report = await new Promise((onprogress, reject) =>
      invoke("slow.hang", {}, { onprogress, signal: cancel.signal }).catch(reject),
    );
    cancel.abort();
    expect(report).toEqual({ progress: 1, total: 2, message: "halfway" });
  });

  test("a changed list of tools is taken in", async () => {
    const { invoke, call } = await gateway();
    const missing = async () =>
      (await call("codecall_describe", { toolNames: ["slow.get_user", "slow.get_team"] })).structuredContent.notFound;
    expect(await missing()).toEqual(["slow.get_team"]);
    await invoke("slow.swap");
    await eventually(async () => expect(await missing()).toEqual(["slow.get_user"]));
  });
});

describe("what a run knows of a write", () => {
  const gateway = shared({
    startup_wait: "50s",
    mcpServers: {
      a: mock("", { max_concurrent_requests: 1, queue_size: 1 }),
      hasty: mock("", { env: {}, call_tool_timeout: "20ms" }),
    },
  });
  const writesOf = async (script) =>
    (await (await gateway()).execute(script)).writes.map(({ status, code }) => code ?? status);

  test.each([
    ["is refused by the tool", "await a.refuse({})", ["EXECUTION"]],
    ["is refused by the server", "await a.throws({})", ["UPSTREAM_ERROR"]],
    ["gets an unreadable answer", "await a.garble({})", ["unknown"]],
    ["times out", "await hasty.hang({})", ["unknown"]],
    [
      "finds the queue full",
      "await Promise.allSettled([a.work({}), a.close_issue({}), a.work({})]); throw 1",
      ["done", "done", "queue_full"],
    ],
  ])("when it %s", async (_, script, writes) => {
    expect(await writesOf(script)).toEqual(writes);
  });

  test("when the server dies under it: it is unknown and is not sent again, and the server comes back", async () => {
    const { execute, seen, invoke } = await gateway();
    const ended = await execute("await a.crash({})");
    expect(ended).toMatchObject({ error: { code: "CONNECTION_CLOSED" }, writes: [{ status: "unknown" }] });
    expect(textOf(await invoke("a.ping"))).toBe("pong");
    expect((await execute(undefined, { resume: ended.runId })).error.code).toBe("WRITE_UNKNOWN");
    expect(seen("called").filter((name) => name === "crash")).toHaveLength(1);
    expect(seen("started").map(isAlive)).toEqual([false, true]);
  });
});

test("cancelling reaches the server, and the calls that were queued never start", async () => {
  const { call, seen, invoke } = await start({
    startup_wait: "50s",
    mcpServers: { a: mock("", { max_concurrent_requests: 1, queue_size: 5 }) },
  });
  const cancel = new AbortController();
  const running = call(
    "codecall_execute",
    { script: "await Promise.all([a.hang({}), a.close_issue({ id: 1 }), a.close_issue({ id: 2 })])" },
    { signal: cancel.signal },
  );
  await eventually(() => expect(seen("called")).toEqual(["hang"]));
  cancel.abort();
  await expect(running).rejects.toThrow();
  await invoke("a.ping");
  expect([seen("cancelled").length, seen("called")]).toEqual([1, ["hang", "ping"]]);
});

test("a server that keeps dying is started again ever more slowly, and one that never answers holds nothing up", async () => {
  const mcpServers = {
    dies: mock("--dies"),
    silent: mock("--silent", { env: {} }),
    brief: mock("--silent", { env: {}, init_timeout: "50ms" }),
  };
  const { search, status, seen } = await start({ startup_wait: "10ms", mcpServers });
  const since = performance.now();
  expect((await search("anything")).warnings).toContainEqual({
    type: "server_unavailable",
    message: expect.stringContaining('"silent" is unavailable: it is still starting'),
  });
  await eventually(() => expect(seen("started").length).toBeGreaterThanOrEqual(3));
  expect(performance.now() - since).toBeGreaterThan(250 + 500);
  expect(status("dies")).toMatchObject({
    state: "down",
    reason: "it exited with code 1",
    fix: expect.stringContaining("GITHUB_TOKEN is not set"),
  });
  await eventually(() => expect(status("brief").reason).toBe("it did not answer within 50 ms"));
});

test("the limit across all servers sheds what the servers' own would allow", async () => {
  const { execute } = await start({
    startup_wait: "50s",
    max_concurrent_requests: 1,
    mcpServers: { a: mock(), b: mock() },
  });
  const script =
    "return (await Promise.allSettled([a.work({}), b.work({})])).map(({ reason }) => reason?.code ?? 'ok')";
  expect((await execute(script)).result).toEqual(["ok", "queue_full"]);
});

test("closing ends a server that ignores signals, and what it started", async () => {
  const { gateway, host, seen } = await start({ mcpServers: { a: mock("--stubborn") } });
  await gateway.upstreams.connect();
  expect(seen("started").map(isAlive)).toEqual([true, true]);
  await host.dispose();
  await eventually(() => expect(seen("started").map(isAlive)).toEqual([false, false]));
});

test("the config's restrictions decide which tools exist, and which servers start", async () => {
  const { gateway, invoke, seen } = await start({
    read_only_mode: true,
    mcpServers: [
      { name: "some", ...mock(), enabled_tools: ["p*", "close_issue"], disabled_tools: ["peak", "pnig"] },
      { name: "held", ...mock(), quarantined: true },
      { name: "off", ...mock(), disabled: true },
      { name: "boxed", ...mock(), isolation: { enabled: true } },
    ],
  });
  await gateway.upstreams.connect();
  expect(gateway.scope.tools.list().flatMap(({ name, appId }) => (appId ? [name] : []))).toEqual([
    "some.ping",
    "some.process",
  ]);
  expect(gateway.upstreams.status().find(({ name }) => name === "some").warnings).toEqual([
    'The config names a tool "pnig" that it does not have',
  ]);
  expect((await invoke("some.close_issue")).isError).toBe(true);
  expect([seen("started").length, seen("called")]).toEqual([1, []]);
});
