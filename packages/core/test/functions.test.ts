import { toStandardJsonSchema } from "@valibot/to-json-schema";
import { type } from "arktype";
import { createCodeCall } from "codecall/core";
import * as v from "valibot";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import * as mini from "zod/mini";
import { z as zodV3 } from "zod/v3";
import { z as z3 } from "zod3";
import { onBothEngines } from "../../plugin/test/harness.js";
import { READ, failureOf, shared, start } from "./harness.js";

const valibot = v.object({ id: v.string(), limit: v.optional(v.pipe(v.number(), v.maxValue(50))) });
const SCHEMAS = {
  zod4: z.object({ id: z.string(), limit: z.number().max(50).optional() }),
  zodMini: mini.object({ id: mini.string(), limit: mini.optional(mini.number().check(mini.maximum(50))) }),
  zod3Standard: zodV3.object({ id: zodV3.string(), limit: zodV3.number().max(50).optional() }),
  zod3: z3.object({ id: z3.string(), limit: z3.number().max(50).optional() }),
  arktype: type({ id: "string", "limit?": "number <= 50" }),
  valibot: toStandardJsonSchema(valibot),
  json: {
    type: "object",
    properties: { id: { type: "string" }, limit: { type: "number", maximum: 50 } },
    required: ["id"],
  },
};

describe("a schema", () => {
  const seen: unknown[] = [];
  const toolOf = (inputSchema) => ({
    inputSchema,
    outputSchema: inputSchema,
    execute: (input) => (seen.push(input), input.id === "bad" ? { id: 7 } : input),
  });
  const engine = shared({
    tools: {
      ...Object.fromEntries(Object.entries(SCHEMAS).map(([name, schema]) => [name, toolOf(schema)])),
      bare: toolOf(valibot),
      parsed: {
        inputSchema: z.object({ day: z.string().transform((text) => new Date(text)), n: z.number().default(3) }),
        execute: ({ day, n }) => [day.getUTCFullYear(), n],
      },
    },
  });

  test.each([...Object.keys(SCHEMAS), "bare"])("of %s is enforced on the way in and out", async (name) => {
    const { invoke } = await engine();
    seen.length = 0;
    expect(await invoke(name, { id: "T-1", limit: 5 })).toEqual({ status: "ok", result: { id: "T-1", limit: 5 } });
    for (const [input, field] of [
      [{ limit: 5 }, '"id"'],
      [{ id: "T-1", limit: 51 }, '"limit"'],
    ]) {
      const message = expect.stringContaining(field);
      expect((await invoke(name, input)).error).toEqual({
        code: "INVALID_INPUT",
        effect: "none",
        toolName: name,
        message,
      });
    }
    expect(seen).toHaveLength(1);
    expect((await invoke(name, { id: "bad" })).error).toMatchObject({
      code: "INVALID_OUTPUT",
      effect: "unknown",
      message: expect.stringContaining('Output field "id"'),
    });
  });

  test.each(Object.keys(SCHEMAS))("of %s is shown to the model", async (name) => {
    const { tools } = await (await engine()).codeCall.describe({ toolNames: [name], format: "json" });
    expect(tools[0].inputSchema).toMatchObject(SCHEMAS.json);
    expect(tools[0].outputSchema).toMatchObject(SCHEMAS.json);
  });

  test("that cannot describe itself is named at start", async () => {
    expect((await engine()).logs).toMatchObject([
      { message: expect.stringContaining("no JSON Schema"), names: ["bare"] },
    ]);
  });

  test("gives the function its parsed input", async () => {
    expect((await (await engine()).invoke("parsed", { day: "2026-01-02" })).result).toEqual([2026, 3]);
  });
});

onBothEngines("a function's value", (engine) => {
  const cyclic: any = {};
  cyclic.self = cyclic;
  const KEPT = [
    ["an array", [1, 2], [1, 2]],
    ["a number", 449, 449],
    ["text that looks like a number", "1.10", "1.10"],
    ["text that looks like JSON", '{"a":1}', '{"a":1}'],
    ["null", null, null],
    ["nothing", undefined, undefined],
    [
      "an object that looks like an MCP result",
      { content: [{ type: "text", text: "hi" }], isError: true },
      { content: [{ type: "text", text: "hi" }], isError: true },
    ],
    [
      "a date and a BigInt",
      { at: new Date(0), id: 9007199254740993n },
      { at: "1970-01-01T00:00:00.000Z", id: "9007199254740993" },
    ],
    ["maps and a set", [new Map([["a", 1]]), new Map([[1, 2]]), new Set([3])], [{ a: 1 }, [[1, 2]], [3]]],
  ] as const;
  const LOST = [
    ["NaN", { ratio: NaN }, '"ratio" is NaN'],
    ["an invalid date", { at: new Date("soon") }, '"at" is an invalid date'],
    [
      "an instance that shows nothing",
      new (class Money {
        get cents() {
          return 1;
        }
      })(),
      "a value of type Money",
    ],
    ["a cycle", cyclic, "circular"],
    ["a nested promise", { rows: Promise.resolve([]) }, '"rows" is a value of type Promise'],
    ["a function", () => 1, "it is a function"],
  ] as const;
  const values = Object.fromEntries([...KEPT, ...LOST].map(([title, value]) => [title, value]));
  let calls = 0;
  const opened = shared({ engine, tools: { give: { execute: ({ title }) => (calls++, values[title]) } } });

  test.each(KEPT)("reaches a script as it is, and again on resume: %s", async (title, _, expected) => {
    const { execute } = await opened();
    const call = `const value = await callTool("give", ${JSON.stringify({ title })});`;
    const { runId } = await execute(`${call} throw new Error("later")`);
    const before = calls;
    const wrapped = `${call} return [JSON.stringify(value) ?? "nothing"]`;
    const result = [JSON.stringify(expected) ?? "nothing"];
    expect(await execute(wrapped, { resume: runId })).toMatchObject({ status: "ok", result });
    expect(calls).toBe(before);
    expect(await execute(wrapped)).toEqual({ status: "ok", result });
  });

  test.each(LOST)("fails the call, rather than being lost: %s", async (title, _, words) => {
    const { error, writes } = await (await opened()).execute(`return callTool("give", ${JSON.stringify({ title })})`);
    expect(error).toMatchObject({ code: "INVALID_OUTPUT", message: expect.stringContaining(words) });
    expect(writes).toMatchObject([{ status: "unknown" }]);
  });
});

describe("what a function throws", () => {
  const ERRORS = {
    plain: [new Error("No such ticket"), "EXECUTION", "failed"],
    coded: [Object.assign(new Error("Closed"), { code: "TICKET_CLOSED" }), "TICKET_CLOSED", "failed"],
    text: ["Ticket not found", "NOT_FOUND", "failed"],
    timeout: [new DOMException("Gave up", "TimeoutError"), "EXECUTION", "unknown"],
    reset: [new Error("fetch failed", { cause: { code: "ECONNRESET" } }), "EXECUTION", "unknown"],
    halfway: [Object.assign(new Error("Half done"), { effect: "unknown" }), "EXECUTION", "unknown"],
    certain: [Object.assign(new Error("The lock timed out"), { effect: "none" }), "TIMEOUT", "failed"],
  } as const;
  const engine = shared({ tools: { fail: { execute: ({ kind }) => Promise.reject(ERRORS[kind][0]) } } });

  test.each(Object.keys(ERRORS))("tells the model and the journal: %s", async (kind) => {
    const [thrown, code, status] = ERRORS[kind];
    const { error, writes } = await (await engine()).execute(`await callTool("fail", { kind: "${kind}" })`);
    expect(error).toMatchObject({ code, message: thrown.message ?? thrown });
    expect(writes).toMatchObject([{ status }]);
  });
});

test("a function keeps its `this`, and gets the request's caller, context and progress", async () => {
  class Counter {
    #count = 0;
    annotations = READ.annotations;
    execute(_input, { caller, context, progress }) {
      progress(1, 2, "halfway");
      return [++this.#count, caller, context.token];
    }
  }
  const { execute } = await start({ tools: { count: new Counter() } });
  const reports: unknown[] = [];
  const request = { caller: "ann", context: { token: "t" }, onProgress: (report) => reports.push(report) };
  expect((await execute(`return callTool("count")`, {}, request)).result).toEqual([1, "ann", "t"]);
  expect(reports).toEqual([{ progress: 1, total: 2, message: "halfway" }]);
});

test.each([
  [{ t: { description: "No handler" } }, "tools.t.execute: A tool needs an execute function"],
  [{ t: { execute() {}, inputSchema: { id: z.string() } } }, "Wrap the fields, as in z.object({ ... })"],
  [{ t: { execute() {}, inputSchema: { id: z3.string() } } }, "Wrap the fields"],
  [{ t: { execute() {}, inputSchema: { id: { type: "string" } } } }, "neither a Standard Schema nor a JSON Schema"],
  [{ t: { execute() {}, inputschema: {} } }, 'Unrecognized key: "inputschema"; did you mean inputSchema?'],
  [{ t: { execute() {}, annotations: { readOnly: true } } }, "did you mean annotations.readOnlyHint?"],
  [
    { t: { execute() {}, inputSchema: z.string() } },
    `The inputSchema of tool "t" cannot be used: a tool's input is an object`,
  ],
  [{ t: { execute() {}, inputSchema: { $ref: "#/gone" } } }, 'The inputSchema of tool "t" cannot be used'],
  [{ codecall_search: { execute() {} } }, "tools.codecall_search: This name is reserved"],
])("a faulty tool stops the start: %j", async (tools: any, message) => {
  expect((await failureOf(createCodeCall({ tools }))).message).toContain(message);
});
