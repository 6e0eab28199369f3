import { dynamicTool, jsonSchema, simulateReadableStream, stepCountIs, streamText, tool, zodSchema } from "ai";
import { MockLanguageModelV4 } from "ai/test";
import { toAiSdk } from "codecall/ai-sdk";
import { createCodeCall } from "codecall/core";
import { expect, test } from "vitest";
import { z } from "zod";
import { failureOf, start } from "../../core/test/harness.js";
import { USAGE, aiSdk, invoke, script } from "./sdks.mjs";

const COUNT = { type: "object", properties: { n: { type: "number" } }, required: ["n"] };
const PNG = "iVBORw0KGgo=";
const nothing = z.object({});

test.each([
  ["Zod", z.object({ n: z.number() })],
  ["zodSchema()", zodSchema(z.object({ n: z.number() }))],
  ["jsonSchema()", jsonSchema(COUNT)],
  ["jsonSchema() of a promise", jsonSchema(async () => COUNT)],
  ["a lazy schema", () => jsonSchema(COUNT)],
])("a tool with %s is described, and its input enforced", async (_, inputSchema) => {
  const double = tool({
    title: "Double",
    strict: true,
    inputExamples: [{ input: { n: 7 } }],
    inputSchema,
    execute: ({ n }) => n * 2,
  });
  const { codeCall, invoke } = await start({ tools: { double } });
  expect(JSON.stringify(await codeCall.describe({ toolNames: ["double"] }))).toContain("n: number");
  expect(await invoke("double", { n: 21 })).toEqual({ status: "ok", result: 42 });
  expect((await invoke("double", { n: "x" })).error).toMatchObject({ code: "INVALID_INPUT", effect: "none" });
});

test("a schema's own validate refuses and rewrites", async () => {
  const validate = ({ n }) =>
    n > 0 ? { success: true, value: { n: n + 1 } } : { success: false, error: new Error("Too low") };
  const { invoke } = await start({
    tools: { t: dynamicTool({ inputSchema: jsonSchema(COUNT, { validate }), execute: ({ n }) => n }) },
  });
  expect((await invoke("t", { n: 1 })).result).toBe(2);
  expect((await invoke("t", { n: 0 })).error.message).toContain("Too low");
});

test("a tool gets the SDK's options, its own context and the caller", async () => {
  const seen: any[] = [];
  const look = (more) => tool({ inputSchema: nothing, execute: (_, options) => seen.push(options), ...more });
  const contextSchema = z.object({ key: z.string(), region: z.string().default("eu") });
  const { codeCall } = await start({
    tools: { plain: look({}), typed: look({ contextSchema }), unfit: look({ contextSchema }) },
  });
  const options = { caller: "ann", context: { secret: "s3cret" }, toolsContext: { typed: { key: "k" } } };
  const { told } = await aiSdk.start(
    codeCall,
    [script(`for (const name of ["plain", "typed", "unfit"]) await callTool(name)`)],
    options,
  );
  const shared = { caller: "ann", messages: [{ role: "user", content: "Go" }], abortSignal: expect.any(AbortSignal) };
  expect(seen).toMatchObject([
    { ...shared, context: { secret: "s3cret" } },
    { ...shared, context: { key: "k", region: "eu" } },
  ]);
  expect(seen[0].toolCallId).not.toBe(seen[1].toolCallId);
  expect(told[0].error.message).toContain("contextSchema");
});

test("a streaming tool gives its last value, and a stream that breaks or holds bytes fails", async () => {
  const streaming = (...values) =>
    tool({
      inputSchema: nothing,
      async *execute() {
        for (const value of values) {
          if (value instanceof Error) throw value;
          yield value;
        }
      },
    });
  const tools = {
    whole: streaming("Loading", { n: 1 }),
    broken: streaming(1, new Error("Gone")),
    bytes: streaming(new Uint8Array(1)),
  };
  const { invoke } = await start({ tools });
  const reports: any[] = [];
  expect((await invoke("whole", {}, { onProgress: (report) => reports.push(report) })).result).toEqual({ n: 1 });
  expect(reports[0]).toMatchObject({ progress: 1, message: "Loading" });
  expect((await invoke("broken")).error.message).toBe("Gone");
  expect((await invoke("bytes")).error.code).toBe("INVALID_OUTPUT");
});

test.each([
  [
    { type: "json", value: { name: "Ann" } },
    { status: "ok", result: { name: "Ann" } },
  ],
  [
    { type: "text", value: "1.10" },
    { status: "ok", result: "1.10" },
  ],
  [{ type: "error-text", value: "No such user" }, { error: { message: "No such user", effect: "none" } }],
  [{ type: "error-json", value: { why: "timed out" } }, { error: { effect: "unknown" } }],
  [{ type: "execution-denied", reason: "Not today" }, { error: { message: "Not today" } }],
  [{ type: "other" }, { error: { code: "INVALID_OUTPUT", effect: "unknown" } }],
])("a script gets what toModelOutput gives, and nothing else: %j", async (output, expected) => {
  const user = tool({
    inputSchema: nothing,
    execute: () => ({ name: "Ann", hash: "hidden" }),
    toModelOutput: () => output,
  });
  const result = await (await start({ tools: { user } })).invoke("user");
  expect(result).toMatchObject(expected);
  expect(JSON.stringify(result)).not.toContain("hidden");
});

test.each([
  { type: "file", mediaType: "image/png", data: { type: "data", data: Buffer.from(PNG, "base64") } },
  { type: "image-data", mediaType: "image/png", data: PNG },
  { type: "image-url", url: `data:image/png;base64,${PNG}` },
])("a tool's $type reaches the model as a file, and never as text", async (part) => {
  const shot = tool({
    inputSchema: nothing,
    execute: () => 0,
    toModelOutput: () => ({ type: "content", value: [part] }),
  });
  const { codeCall } = await start({ tools: { shot } });
  const { told } = await aiSdk.start(codeCall, [script(`return { page: await callTool("shot") }`), invoke("shot", {})]);
  const file = { type: "file", mediaType: "image/png", data: { type: "data", data: PNG } };
  const text = { type: "text", text: expect.not.stringContaining(PNG) };
  expect(told).toMatchObject([
    [text, file],
    [text, file],
  ]);
});

test("a tool without execute stops the start, and is told where to go", async () => {
  const error = await failureOf(createCodeCall({ tools: { locate: tool({ inputSchema: nothing }) } }));
  expect(error.message).toMatch(/tools\.locate\.execute: .* to your SDK itself/);
});

test("a description that is a function is used", async () => {
  const { codeCall } = await start({
    tools: { t: tool({ description: () => "Forecast rain", inputSchema: nothing, execute: () => 0 }) },
  });
  expect((await codeCall.search({ queries: ["rain"] })).tools).toMatchObject([{ name: "t" }]);
});

test("aborting the turn aborts the call under way, and the script makes no other", async () => {
  const turn = new AbortController();
  const signals: AbortSignal[] = [];
  const wait = tool({
    inputSchema: nothing,
    execute: (_, { abortSignal }) => new Promise(() => (signals.push(abortSignal), turn.abort())),
  });
  const { codeCall } = await start({ tools: { wait } });
  const steps = [script(`for (;;) await callTool("wait").catch(() => 0)`)];
  await expect(aiSdk.start(codeCall, steps, { signal: turn.signal })).rejects.toThrow(/abort/i);
  expect(signals.map(({ aborted }) => aborted)).toEqual([true]);
});

test("streamText runs a script, and shows the held calls in its stream for a UI", async () => {
  const refund = tool({
    inputSchema: z.object({ id: z.number() }),
    needsApproval: true,
    execute: () => expect.unreachable(),
  });
  const { codeCall } = await start({ tools: { refund } });
  const model = new MockLanguageModelV4({
    async doStream({ prompt }) {
      const paused = prompt.at(-1).content[0].output?.value.error.message;
      const call = paused
        ? { toolName: "codecall_ask_approval", input: paused.split("exactly: ")[1] }
        : { toolName: "codecall_execute", input: JSON.stringify({ script: `await callTool("refund", { id: 1 })` }) };
      const finish = { type: "finish", finishReason: { unified: "tool-calls" }, usage: USAGE };
      return {
        stream: simulateReadableStream({ chunks: [{ type: "tool-call", toolCallId: call.toolName, ...call }, finish] }),
      };
    },
  });
  const result = streamText({ model, prompt: "Go", tools: toAiSdk(codeCall), stopWhen: stepCountIs(5) });
  const chunks = (await Array.fromAsync(result.toUIMessageStream())).filter(({ type }) => type.startsWith("tool-"));
  expect(chunks.slice(-2)).toMatchObject([
    { type: "tool-input-available", input: { calls: [{ tool: "refund", input: { id: 1 } }] } },
    { type: "tool-approval-request" },
  ]);
});

test("a misspelt option, or a CodeCall that was not awaited, is refused", async () => {
  const { codeCall } = await start({});
  expect(() => toAiSdk(codeCall, { calller: "ann" })).toThrow("did you mean caller");
  expect(() => toAiSdk(Promise.resolve(codeCall))).toThrow("await createCodeCall()");
});

test("an MCP server's failure that a tool passes on as content is a failure", async () => {
  const execute = () => ({ isError: true, content: [{ type: "text", text: "No such row" }] });
  const t = dynamicTool({
    inputSchema: nothing,
    execute,
    toModelOutput: ({ output }) => ({ type: "content", value: output.content }),
  });
  expect((await (await start({ tools: { t } })).invoke("t")).error.message).toBe("No such row");
});
