import { createCodeCall } from "codecall/core";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { aborted, deferred } from "../../host/test/support.js";
import { READ, failureOf, shared, start } from "./harness.js";

const PIXEL = { type: "image", data: "iVBORw0KGgo=", mimeType: "image/png" };
const closed: string[] = [];
const tools = {
  "desk.get_ticket": {
    ...READ,
    description: "Read a ticket",
    inputSchema: z.object({ id: z.string() }),
    execute: ({ id }) => ({ id }),
  },
  "desk.close_ticket": {
    description: "Close a ticket",
    inputSchema: z.object({ id: z.string() }),
    execute: ({ id }) => closed.push(id),
  },
  chart: { ...READ, execute: () => PIXEL },
  purge: { tags: ["admin"], execute: () => "purged" },
};

describe("the meta-tools", () => {
  const engine = shared({ tools, includeTools: ({ tags }) => !tags?.includes("admin") });

  test("search and describe give TypeScript, and the same answer from the cache", async () => {
    const { codeCall } = await engine();
    const found = await codeCall.search({ queries: ["close a ticket"] });
    expect(found).toMatchObject({ totalAvailableTools: 3 });
    expect(found.tools[0]).toMatchObject({
      name: "desk.close_ticket",
      signature: expect.stringContaining("id: string"),
    });
    expect(await codeCall.search({ queries: ["close a ticket"] })).toEqual(found);
    expect(await codeCall.describe({ toolNames: ["desk.get_ticket", "purge"] })).toMatchObject({
      tools: [{ name: "desk.get_ticket", declaration: expect.stringContaining("id: string") }],
      notFound: ["purge"],
    });
  });

  test("policy binds invoke and scripts, and the meta-tools cannot call themselves", async () => {
    const { invoke, execute } = await engine();
    const message = 'Tool "purge" is not available. Use codecall_search to discover available tools.';
    expect(await invoke("purge")).toEqual({
      status: "tool_error",
      error: { code: "ACCESS_DENIED", message, toolName: "purge", effect: "none" },
    });
    const codes = ["purge", "codecall_execute", "codecall:search"].map(
      async (name) => (await execute(`return callTool("${name}")`)).error.code,
    );
    expect(await Promise.all(codes)).toEqual(["ACCESS_DENIED", "SELF_REFERENCE", "SELF_REFERENCE"]);
  });

  test("media moves to content", async () => {
    expect(
      await (await engine()).execute(`return { chart: { ...await callTool("chart"), caption: "Sales" } }`),
    ).toEqual({
      status: "ok",
      result: { chart: { type: "image", mimeType: "image/png", caption: "Sales", contentIndex: 0 } },
      content: [PIXEL],
    });
  });

  test("a run belongs to its caller, and its audit events name them", async () => {
    const { execute, events } = await engine();
    const close = (ids) => `for (const id of ${ids}) await desk.close_ticket({ id }); return "done"`;
    const { runId: resume } = await execute(close('["T-1", 2]'), {}, { caller: "ann" });
    expect(events.at(-1)).toMatchObject({ type: "codecall:execution:failure", caller: "ann" });
    for (const stranger of [{ caller: "bob" }, {}])
      expect((await execute(close('["T-1"]'), { resume }, stranger)).error.code).toBe("RUN_NOT_FOUND");
    expect(events.at(-1)).not.toHaveProperty("caller");
    expect((await execute(close('["T-1", "T-2"]'), { resume }, { caller: "ann" })).result).toBe("done");
    expect(closed).toEqual(["T-1", "T-2"]);
    await expect(execute("return 1", {}, { caller: "" })).rejects.toThrow(
      "caller: Invalid input: expected a string that is not empty",
    );
  });

  test("wrong input rejects a method, and is a result for a model", async () => {
    const { codeCall } = await engine();
    await expect(codeCall.search({ query: "ticket" })).rejects.toThrow(/^Invalid input for search:\n {2}queries: /);
    const [search, , execute] = codeCall.tools();
    expect(await search.execute({ query: "ticket" })).toEqual({
      status: "invalid_input",
      error: {
        code: "INVALID_INPUT",
        message: expect.stringContaining('Missing required field "queries". Unknown field "query"'),
      },
    });
    expect(await execute.execute('{"script": "return 1", "resume": null}')).toEqual({ status: "ok", result: 1 });
  });

  test("a request option that is misspelt or misplaced is refused, not dropped", async () => {
    const { codeCall, execute } = await engine();
    await expect(execute("return 1", { caller: "ann" })).rejects.toThrow("`caller` goes in the second argument");
    await expect(execute("return 1", {}, { allowedTools: [] })).rejects.toThrow("It goes in the first argument");
    expect(() => codeCall.tools({ userId: "ann" })).toThrow('Unrecognized key: "userId"');
    expect(() => codeCall.tools("ann")).toThrow("expected object, received string");
  });

  test("invoke names a field that the tool does not have, and knows that a call cancelled ahead did nothing", async () => {
    const { invoke } = await engine();
    expect((await invoke("desk.get_ticket", { id: "T-1", ful: true })).hint).toContain('has no field "ful"');
    expect((await invoke("chart", {}, { signal: AbortSignal.abort() })).error).toMatchObject({
      code: "CANCELLED",
      effect: "none",
    });
  });

  test("tools() gives five plain definitions that the instructions name", async () => {
    const { codeCall } = await engine();
    const listed = JSON.parse(JSON.stringify(codeCall.tools()));
    expect(
      listed.map(({ name, inputSchema }) => [name, inputSchema.type, codeCall.instructions.includes(name)]),
    ).toEqual(["search", "describe", "execute", "invoke", "query"].map((name) => [`codecall_${name}`, "object", true]));
  });
});

test("a fan-out is one question for approvals.ask, and a declined call is not made", async () => {
  const [sent, questions] = [[] as unknown[], [] as unknown[]];
  const ask = ({ calls, caller }) => (questions.push([caller, calls.length]), calls.length > 1 ? "allow" : "decline");
  const { execute, invoke } = await start({
    tools: { pay: { execute: ({ n }) => sent.push(n) } },
    approvals: { require: "writes", ask },
  });
  expect((await execute(`return parallel([1, 2], (n) => callTool("pay", { n }))`, {}, { caller: "ann" })).status).toBe(
    "ok",
  );
  expect((await invoke("pay", { n: 3 })).error).toMatchObject({ code: "APPROVAL_DECLINED", effect: "none" });
  expect([sent, questions]).toEqual([
    [1, 2],
    [
      ["ann", 2],
      [undefined, 1],
    ],
  ]);
});

test("callsPerMinute is counted for each caller", async () => {
  const { execute } = await start({ tools, vm: { callsPerMinute: 2 } });
  const script = `for (const id of "ab") await desk.get_ticket({ id }); return 1`;
  const results = [];
  for (const caller of ["ann", "bob", "ann"]) results.push(await execute(script, {}, { caller }));
  expect(results.map(({ status }) => status)).toEqual(["ok", "ok", "tool_error"]);
  expect(results[2].error).toMatchObject({
    code: "RATE_LIMIT_EXCEEDED",
    details: { retryAfterSeconds: expect.any(Number) },
  });
});

test("a signal, and close, cancel a request and its call", async () => {
  let began = deferred();
  const hang = { execute: (_, { signal }) => (began.resolve(), aborted(signal)) };
  const { codeCall, execute, invoke } = await start({ tools: { hang } });
  const controller = new AbortController();
  const running = execute(`await callTool("hang")`, {}, { signal: controller.signal });
  await began.promise;
  controller.abort();
  expect(await running).toMatchObject({ error: { code: "CANCELLED" }, writes: [{ tool: "hang", status: "unknown" }] });

  began = deferred();
  const invoking = invoke("hang", { another: true });
  await began.promise;
  await codeCall.close();
  expect((await invoking).error).toMatchObject({ code: "CANCELLED", effect: "unknown" });
  await expect(execute("return 1")).rejects.toThrow("This CodeCall has been closed");
});

test("onActivity has each script and call, and a listener's failure harms neither", async () => {
  const records: any[] = [];
  const onActivity = (record) => {
    records.push(record);
    throw new Error("Disk full");
  };
  const { execute, logs } = await start({ tools, onActivity });
  const code = `return desk.get_ticket({ id: "T-1" })`;
  expect((await execute(code, {}, { caller: "ann" })).status).toBe("ok");
  expect(records).toMatchObject([
    { type: "tool_call", tool: "desk.get_ticket", input: { id: "T-1" }, ok: true, caller: "ann" },
    { type: "execution", tool: "codecall_execute", code, ok: true, executionId: records[0].executionId },
  ]);
  expect(logs).toMatchObject(Array(2).fill({ message: "An activity listener failed", error: "Disk full" }));
});

test.each([
  [{ preset: "full" }, 'Unrecognized key: "preset"; did you mean vm.preset?'],
  [{ mcpServers: {} }, "Give them as sources: [fromMcpServers"],
  [{ vm: "full" }, 'vm: Invalid input: expected object, received string; did you mean vm.preset: "full"?'],
  [{ vm: { preset: "ful" } }, 'did you mean "full"?'],
  [{ vm: { maxActive: 2 } }, "did you mean sandbox.maxActive?"],
  [{ runs: { ttl: 5 } }, 'runs: Unrecognized key: "ttl"; did you mean runs.ttlMs?'],
  [{ runs: { ttlMs: "5m" } }, "runs: ttlMs: Invalid input: expected number, received string"],
  [{ sandbox: { zzz: 1 } }, "The options here are engine, maxActive"],
  [
    { sources: [Promise.resolve({})] },
    "sources[0]: Invalid input: expected a source with tools and call. Await this promise",
  ],
])("a wrong option is a ZodError that says what was meant: %j", async (options: any, message) => {
  const error = await failureOf(createCodeCall(options));
  expect(error).toBeInstanceOf(z.ZodError);
  expect([error.message, error.stack]).toEqual([
    expect.stringContaining(message),
    expect.stringMatching(/^ZodError: Invalid CodeCall options:\n/),
  ]);
});
