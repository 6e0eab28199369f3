import { createHash } from "node:crypto";
import { AUDIT_EVENT_TYPES, AuditLoggerService } from "codecall";
import { DynamicPlugin, Plugin, Provider, PublicMcpError, ToolHook } from "codecall/host";
import { expect, test } from "vitest";
import { onBothEngines, shared, signedIn, start } from "./harness.js";
import { stub } from "./stubs.js";

const tools = [
  stub("ping"),
  stub("fails", {}, ({ card }, context) => context.fail(new PublicMcpError(`Card ${card} not found`))),
  stub("barred", { codecall: { enabledInCodeCall: false } }),
  stub("guarded", { authorities: { roles: { any: ["admin"] } } }),
  stub("unseen", { visibility: "hidden" }),
];

/** Each event as its type, its data, and whether it has a duration. */
const outline = (events) =>
  events.map(({ type, data, durationMs }) => [
    type.slice("codecall:".length),
    data,
    ...(durationMs >= 0 ? ["timed"] : []),
  ]);

const identity = (script) => ({
  scriptHash: `sh_${createHash("sha256").update(script).digest("hex").slice(0, 16)}`,
  scriptLength: script.length,
});

test("AUDIT_EVENT_TYPES names the events", () => {
  expect(AUDIT_EVENT_TYPES).toMatchObject({
    EXECUTION_START: "codecall:execution:start",
    EXECUTION_SUCCESS: "codecall:execution:success",
    EXECUTION_FAILURE: "codecall:execution:failure",
    EXECUTION_TIMEOUT: "codecall:execution:timeout",
    TOOL_CALL_START: "codecall:tool:call:start",
    TOOL_CALL_SUCCESS: "codecall:tool:call:success",
    TOOL_CALL_FAILURE: "codecall:tool:call:failure",
    SECURITY_SELF_REFERENCE: "codecall:security:self-reference",
    SECURITY_ACCESS_DENIED: "codecall:security:access-denied",
    SECURITY_AST_BLOCKED: "codecall:security:ast-blocked",
    SECURITY_SUSPICIOUS_PATTERN: "codecall:security:suspicious-pattern",
    SEARCH_PERFORMED: "codecall:search:performed",
    DESCRIBE_PERFORMED: "codecall:describe:performed",
    INVOKE_PERFORMED: "codecall:invoke:performed",
  });
});

onBothEngines("the audit events of a script", (engine) => {
  const desk = shared({ engine, tools, vm: { timeoutMs: 400 } });
  const eventsOf = async (script, caller?) => {
    const { execute, events } = await desk();
    // A result with NaN in it rejects, and its events are what is tested.
    await execute(script, {}, caller).catch(() => undefined);
    return events.splice(0);
  };

  test("are a start, a pair for each call, and an end, without arguments or results", async () => {
    const script =
      "await callTool('ping', { a: 1 }); await callTool('fails', { card: 4111 }, { throwOnError: false });";
    expect(outline(await eventsOf(script))).toEqual([
      ["execution:start", identity(script)],
      ["tool:call:start", { toolName: "ping", callDepth: 1 }],
      ["tool:call:success", { toolName: "ping", callDepth: 1 }, "timed"],
      ["tool:call:start", { toolName: "fails", callDepth: 2 }],
      ["tool:call:failure", { toolName: "fails", callDepth: 2, errorCode: "NOT_FOUND" }, "timed"],
      ["execution:success", { ...identity(script), toolCallCount: 2 }, "timed"],
    ]);
  });

  test("are frozen, share an id that no other script has, and name a signed-in caller", async () => {
    const [first, last] = await eventsOf("return 1;", signedIn("ann"));
    const [other] = await eventsOf("return 1;");
    expect(first).toMatchObject({ caller: "user:ann", executionId: expect.stringMatching(/^exec(_[\da-z]+){3}$/) });
    expect(new Date(first.timestamp).toISOString()).toBe(first.timestamp);
    expect([last, other].map(({ executionId }) => executionId === first.executionId)).toEqual([true, false]);
    expect(other).not.toHaveProperty("caller");
    expect([Object.isFrozen(first), Object.isFrozen(first.data)]).toEqual([true, true]);
  });

  test.each([
    ["const broken = ; return 1;", [], "Failed to parse AgentScript code: Unexpected token (1:15)"],
    ["throw 'Lost /var/lib/desk/a.db';", [], "Lost [path]"],
    ["throw 'x'.repeat(300) + '';", [], `${"x".repeat(200)}...`],
    ["return { ratio: 0 / 0 };", [], expect.stringContaining("non-finite-number")],
    [
      "await callTool('fails', { card: 4111 });",
      ["tool:call:start", "tool:call:failure"],
      'Tool "fails" failed: NOT_FOUND',
    ],
    [
      "await callTool('ping', { q: '*' });",
      ["security:suspicious-pattern"],
      expect.stringContaining("[BULK_OPERATION]"),
    ],
    ["return process.env.HOME;", ["security:ast-blocked"], expect.stringContaining("process is disabled")],
  ])("end with one failure for %s", async (script, between, error) => {
    const events = outline(await eventsOf(script));
    expect(events.map(([type]) => type)).toEqual(["execution:start", ...between, "execution:failure"]);
    expect(events.at(-1)).toEqual(["execution:failure", { ...identity(script), error }, "timed"]);
  });

  test("end with a timeout", async () => {
    const script = "const spin = (n) => n && spin(n - 1) + spin(n - 1); return spin(60);";
    expect(outline(await eventsOf(script)).slice(1)).toEqual([["execution:timeout", identity(script), "timed"]]);
  });

  test.each([
    ["barred", "access-denied", 'Tool "barred" sets enabledInCodeCall: false'],
    ["unseen", "access-denied", 'Tool "unseen" has visibility "hidden"'],
    ["nope", "access-denied", 'Tool "nope" does not exist'],
    ["guarded", "access-denied", `Tool "guarded" is denied by its authorities: roles.any: user has none of 'admin'`],
    ["codecall:search", "self-reference", `Tool "codecall:search" is one of CodeCall's own`],
  ])("give the real reason for refusing %s", async (blocked, type, reason) => {
    expect(outline(await eventsOf(`await callTool('${blocked}', {});`))[1]).toEqual([
      `security:${type}`,
      { blocked, reason },
    ]);
  });

  test("name the rule or the pattern that stopped it", async () => {
    expect((await eventsOf("return process.env.HOME;"))[1].data).toEqual({
      blocked: "DISALLOWED_IDENTIFIER",
      reason: "process is disabled by vm.disabledGlobals",
    });
    expect((await eventsOf("await callTool('ping', { q: '*' });"))[1].data).toEqual({
      pattern: "BULK_OPERATION",
      description: "Bulk/batch operation detected",
      toolName: "ping",
      blocked: true,
    });
  });
});

test("search, describe and invoke each have an event, which goes to the server's log at info", async () => {
  const lines: any[] = [];
  const ignore = () => undefined;
  const logger = {
    debug: ignore,
    warn: ignore,
    error: ignore,
    info: (message, fields) => lines.push({ message, ...fields }),
  };
  const { search, describe, invoke, events } = await start({
    engine: "quickjs",
    tools,
    server: { logging: { logger } },
  });
  const names = [..."abcdefghijkl"];
  await search(["ping", "zzz"]);
  await describe(names);
  for (const name of ["ping", "fails", "barred"]) await invoke(name);
  expect(outline(events)).toEqual([
    ["search:performed", { queryLength: 8, resultCount: 1 }, "timed"],
    ["describe:performed", { toolCount: 12, toolNames: names.slice(0, 10) }, "timed"],
    ["invoke:performed", { toolName: "ping", success: true }, "timed"],
    ["invoke:performed", { toolName: "fails", success: false }, "timed"],
    ["security:access-denied", { blocked: "barred", reason: 'Tool "barred" sets enabledInCodeCall: false' }],
    ["invoke:performed", { toolName: "barred", success: false }, "timed"],
  ]);
  expect(lines.filter((line) => line.logger === "codecall:audit")).toEqual(
    events.map((event) => ({ message: event.type, logger: "codecall:audit", ...event })),
  );
});

test("a plugin's hook, a tool and a provider get one service, whose listeners cannot harm a call", async () => {
  @Provider({ name: "Heard" })
  class Heard {
    order: string[] = [];
    stop = () => {};
  }
  @Plugin({ name: "listener", providers: [Heard], exports: [Heard] })
  class Listener extends DynamicPlugin<object> {
    @ToolHook.Will("execute", { filter: ({ state }) => state.tool?.name === "listen" })
    listen() {
      const [audit, heard] = [this.get(AuditLoggerService), this.get(Heard)];
      audit.subscribe(() => Promise.reject(new Error("queue down")));
      audit.subscribe(() => new Promise(() => undefined));
      audit.subscribe((event) => ((event.data as any).toolName = "changed"));
      heard.stop = audit.subscribe(({ data }) => heard.order.push(`hook ${data.toolName}`));
    }
  }
  const listen = stub("listen", {}, (_, context) => {
    context.get(AuditLoggerService).subscribe(({ data }) => context.get(Heard).order.push(`tool ${data.toolName}`));
  });
  const stop = stub("stop", {}, (_, context) => (context.get(Heard).stop(), context.get(Heard).order));
  const { invoke, events } = await start({ engine: "quickjs", tools: [listen, stop], app: { plugins: [Listener] } });
  expect((await invoke("listen")).isError).toBeUndefined();
  await invoke("stop");
  expect((await invoke("stop")).structuredContent.value.slice(0, 3)).toEqual([
    "hook listen",
    "tool listen",
    "tool stop",
  ]);
  expect(events).toHaveLength(3);
});
