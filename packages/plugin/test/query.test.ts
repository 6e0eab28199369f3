import { createCodeCall } from "codecall/core";
import { tool, z } from "codecall/host";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { beforeEach, describe, expect, onTestFinished, test } from "vitest";
import { shared, start } from "./harness.js";

const READ = { readOnlyHint: true };
const sent: string[] = [];
const activity: any[] = [];
const noted = (name, more = {}) =>
  tool({ name, description: name, inputSchema: {}, ...more })(() => (sent.push(name), { name }));
const tools = [
  noted("db.read", { annotations: READ }),
  noted("db.drop"),
  noted("db.touch", { annotations: { readOnlyHint: false, destructiveHint: false, idempotentHint: true } }),
  noted("db.secret", { codecall: { enabledInCodeCall: false } }),
  tool({ name: "relay", inputSchema: { name: z.string(), args: z.any() }, annotations: READ })(
    async ({ name, args }, context) => ({ got: JSON.stringify(await context.callTool(name, args)) }),
  ),
];
const setup = { engine: "quickjs", tools, query: true, vm: { preset: "full" } };
const queryOn = async ({ call }, args) => (await call("query", args)).structuredContent;

beforeEach(() => void (sent.length = 0));

describe("codecall:query", () => {
  const desk = shared({ ...setup, onActivity: (record) => activity.push(record) });
  const query = async (script, args = {}) => queryOn(await desk(), { script, ...args });

  test("runs a script that only reads, and says in the records that it was a query", async () => {
    expect(await query("return (await db.read({})).name")).toEqual({ status: "ok", result: "db.read" });
    expect(activity.at(-1)).toMatchObject({ type: "execution", tool: "codecall_query", ok: true });
    const started = (await desk()).events.findLast(({ type }) => type === "codecall:execution:start");
    expect(started.data.readOnly).toBe(true);
  });

  test.each(["db.drop({})", "callTool('db.touch', {})", "callTool('desk:db.drop', {})"])(
    "refuses %s before any call, and points to execute",
    async (write) => {
      expect(await query(`await db.read({});\nawait ${write}`)).toEqual({
        status: "tool_error",
        error: expect.objectContaining({
          code: "NOT_READ_ONLY",
          line: 2,
          hint: "Send the script to codecall:execute, without `resume`.",
        }),
      });
      expect(sent).toEqual([]);
      const refusal = (await desk()).events.findLast(({ type }) => type === "codecall:security:access-denied");
      expect(refusal.data.reason).toContain("is not read-only");
    },
  );

  test("refuses a computed write at the call", async () => {
    const { error } = await query("for (const name of ['read', 'drop']) await db[name]({})");
    expect(error).toMatchObject({ code: "NOT_READ_ONLY", toolName: "db.drop" });
    expect(sent).toEqual(["db.read"]);
  });

  test("says the same of a hidden write as of a missing tool", async () => {
    const errorFor = async (name) =>
      JSON.stringify((await query(`await callTool("db." + "${name}", {})`)).error).replaceAll(name, "");
    expect(await errorFor("secret")).toBe(await errorFor("secrez"));
    expect(await errorFor("secret")).toContain("ACCESS_DENIED");
  });

  test("neither continues nor stops a run of execute", async () => {
    const { execute } = await desk();
    const failed = await execute("await db.read({}); throw new Error('no')");
    const resumed = await query("await db.drop({})", { resume: failed.runId });
    expect(resumed.error.code).toBe("RUN_NOT_FOUND");

    const script = "await new Promise((done) => setTimeout(done, 600)); await db.drop({}); return 1";
    const { runId } = await execute(script, { background: true });
    expect((await query(undefined, { resume: runId, cancel: true })).error.code).toBe("RUN_BUSY");
    expect(await execute(undefined, { resume: runId })).toMatchObject({ status: "ok", result: 1 });
    expect(sent).toEqual(["db.read", "db.drop"]);
  });

  test("goes on in the background, and gives its own result", async () => {
    const { runId } = await query("await new Promise((done) => setTimeout(done, 400)); return 2", { background: true });
    expect(await query(undefined, { resume: runId })).toMatchObject({ status: "ok", result: 2 });
  });

  test.each([
    ["codecall:execute", { script: "await db.drop({})" }],
    ["codecall:invoke", { tool: "db.drop", input: {} }],
  ])("lets no tool that it calls write through %s", async (name, args) => {
    const { result } = await query(`return callTool("relay", ${JSON.stringify({ name, args })})`);
    expect(result.got).toContain("is not marked read-only");
    expect(sent).toEqual([]);
  });

  test.each(["codecall:query", "codecall_query"])("takes %s for a self-reference", async (name) => {
    const { error } = await (await desk()).execute(`await callTool("${name}", {})`);
    expect(error.code).toBe("SELF_REFERENCE");
  });
});

test("under the AgentScript presets too, a literal write is refused before any call", async () => {
  const desk = await start({ ...setup, vm: { preset: "secure" } });
  const { error } = await queryOn(desk, { script: "await callTool('db.read', {}); await callTool('db.drop', {});" });
  expect(error.message).toBe(
    'Tool "db.drop" is not marked read-only, so it needs execute instead of query. The call was not made.',
  );
  expect(sent).toEqual([]);
});

test.each(["full", "metered", "secure"])("under %s it is listed as read-only, in under 100 tokens", async (preset) => {
  const { server } = await start({ ...setup, vm: { preset }, approvals: { require: "writes" } });
  const { tools: listed } = await server.listTools();
  const others = listed.filter(({ name }) => name !== "codecall:query");
  expect(listed.find((each) => !others.includes(each))?.annotations?.readOnlyHint).toBe(true);
  expect(countTokens(JSON.stringify(listed)) - countTokens(JSON.stringify(others))).toBeLessThan(100);
});

test("it is off in the plugin, where an app keeps its own codecall_query", async () => {
  const desk = await start({ ...setup, query: undefined, tools: [noted("codecall_query")] });
  expect(await desk.listed()).not.toContain("codecall:query");
  expect((await desk.execute("return callTool('codecall_query', {})")).result).toEqual({ name: "codecall_query" });
});

describe("in createCodeCall", () => {
  async function create(options) {
    const codeCall = await createCodeCall({ sandbox: { engine: "quickjs" }, ...options });
    onTestFinished(() => codeCall.close());
    return codeCall;
  }

  test("it is a method and the last of the agent's tools", async () => {
    const codeCall = await create({ tools: { get: { annotations: READ, execute: () => 7 }, put: { execute() {} } } });
    expect(await codeCall.query({ script: "return callTool('get', {})" })).toEqual({ status: "ok", result: 7 });
    const last = codeCall.tools().at(-1)!;
    expect(last).toMatchObject({ name: "codecall_query", annotations: READ });
    expect(await last.execute({ script: "await callTool('put', {})" })).toMatchObject({
      error: { code: "NOT_READ_ONLY", hint: expect.stringContaining("codecall_execute") },
    });
    expect((await codeCall.invoke({ tool: "codecall_query", input: {} })).error.code).toBe("SELF_REFERENCE");
  });

  test("it gives way to an app's own codecall_query, unless it is asked for", async () => {
    const own = { codecall_query: { execute: () => "mine" } };
    const codeCall = await create({ tools: own });
    expect(await codeCall.invoke({ tool: "codecall_query", input: {} })).toEqual({ status: "ok", result: "mine" });
    expect(codeCall.tools()).toHaveLength(4);
    await expect(codeCall.query({ script: "return 1" })).rejects.toThrow("needs the option `query`");
    await expect(create({ tools: own, query: true })).rejects.toThrow("This name is reserved");
  });
});
