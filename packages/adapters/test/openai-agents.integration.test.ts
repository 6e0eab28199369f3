import {
  Agent,
  ToolOutputGuardrailTripwireTriggered,
  Usage,
  mcpToFunctionTool,
  tool,
  toolNamespace,
  webSearchTool,
} from "@openai/agents";
import { assistantMessage, functionCall } from "@openai/agents/testing";
import { createCodeCall } from "codecall/core";
import { toOpenAiAgents } from "codecall/openai-agents";
import { toStrictJsonSchema } from "openai/lib/transform";
import { expect, test } from "vitest";
import { z } from "zod";
import { failureOf, start } from "../../core/test/harness.js";
import { invoke, openAiAgents, script } from "./sdks.mjs";

const PNG = "iVBORw0KGgo=";
const make = (options) =>
  tool({ name: "t", description: "", parameters: z.object({}), execute: () => "done", ...options });

test("a list of tools is taken as it is, and a script may leave out what is optional", async () => {
  const parameters = z.object({
    q: z.string(),
    limit: z.number().optional(),
    rows: z.array(z.object({ note: z.string().nullable() })),
  });
  const echo = make({ name: "echo", parameters, execute: (input) => input });
  const crm = toolNamespace({ name: "crm", description: "Customers", tools: [make({ name: "echo" })] });
  const { codeCall, execute, invoke } = await start({ tools: [echo, ...crm] });
  expect(JSON.stringify(await codeCall.describe({ toolNames: ["echo"] }))).toContain("limit?:");
  const { result } = await execute(`return [await callTool("echo", { q: "a", rows: [{}] }), await crm.echo()]`);
  expect(result).toEqual([{ q: "a", rows: [{ note: null }] }, "done"]);
  expect((await invoke("echo", { rows: [] })).error).toMatchObject({ code: "INVALID_INPUT", effect: "none" });
});

test.each([
  [[webSearchTool()], "give a hosted tool to the agent itself"],
  [[make(), make()], 'Two of the tools are named "t"'],
  [[{ ...make(), annotations: { readonlyHint: true } }], "readOnlyHint"],
  [[mcpToFunctionTool({ name: "t", inputSchema: {} }, { name: "files" }, false)], "fromMcpServers"],
  [[{ ...mcpToFunctionTool({ name: "t", inputSchema: {} }, { name: "files" }, true) }], "fromMcpServers"],
])("a list that cannot be used stops the start: %#", async (tools, message) => {
  expect((await failureOf(createCodeCall({ tools }))).message).toContain(message);
});

test("a tool with a customDataExtractor of its own is not taken for an MCP server's", async () => {
  const { invoke } = await start({ tools: [make({ customDataExtractor: ({ output }) => ({ toolOutput: output }) })] });
  expect((await invoke("t", {})).result).toBe("done");
});

const fail = () => Promise.reject(new Error("Out of stock"));
const hang = () => new Promise(() => undefined);
test.each([
  ["the default error text", { execute: fail }, "An error occurred", "unknown"],
  [
    "an errorFunction",
    { execute: fail, errorFunction: (_, error) => `Sorry: ${error.message}` },
    "Sorry: Out of stock",
    "unknown",
  ],
  [
    "an errorFunction and a timeout",
    { execute: fail, errorFunction: () => "Sorry", timeoutMs: 60_000 },
    "Sorry",
    "unknown",
  ],
  ["no errorFunction", { execute: fail, errorFunction: null }, "Out of stock", "none"],
  ["a timeout", { execute: hang, timeoutMs: 5 }, "timed out", "unknown"],
  ["a timeoutErrorFunction", { execute: hang, timeoutMs: 5, timeoutErrorFunction: () => "Later" }, "Later", "unknown"],
  [
    "a timeout that raises",
    { execute: hang, timeoutMs: 5, timeoutBehavior: "raise_exception" },
    "timed out",
    "unknown",
  ],
])("a failure with %s is a failure, and not a result", async (_, options, message, effect) => {
  const { invoke } = await start({ tools: [make(options)] });
  expect((await invoke("t")).error).toMatchObject({ message: expect.stringContaining(message), effect });
});

test("a tool with an errorFunction and a timeout that succeeds gives its result", async () => {
  const { invoke } = await start({ tools: [make({ errorFunction: () => "Sorry", timeoutMs: 60_000 })] });
  expect(await invoke("t")).toEqual({ status: "ok", result: "done" });
});

test("isEnabled hides a tool from the listing, search, describe and scripts, run by run", async () => {
  const isEnabled = ({ runContext, agent }) => runContext.context.isAdmin && agent.name === "Desk";
  const tools = [
    make({ name: "wipe", isEnabled }),
    make({ name: "wipe_old", isEnabled: false }),
    make({ name: "look" }),
  ];
  const { codeCall } = await start({ tools });
  expect(toOpenAiAgents(codeCall)[0].description).toMatch(/Tools: look\.$/);
  const steps = [
    { name: "codecall_search", input: { queries: ["wipe"] } },
    { name: "codecall_describe", input: { toolNames: ["wipe"] } },
    script(`return callTool("wipe")`),
  ];
  const as = async (isAdmin) => (await openAiAgents.start(codeCall, steps, { runContext: { isAdmin } })).told;
  expect(await as(true)).toMatchObject([
    { tools: [{ name: "wipe" }] },
    { tools: [{ name: "wipe" }] },
    { result: "done" },
  ]);
  expect(await as(false)).toMatchObject([{ tools: [] }, { notFound: ["wipe"] }, { error: { code: "ACCESS_DENIED" } }]);
});

test("isEnabled still knows its agent when a stored run is approved", async () => {
  const { codeCall } = await start({
    tools: [make({ needsApproval: true, isEnabled: ({ agent }) => agent.name === "Desk" })],
  });
  const { state } = await openAiAgents.start(codeCall, [invoke("t", {})]);
  expect((await openAiAgents.answer(codeCall, state, true)).told).toMatchObject([{ result: "done" }]);
});

test("an input guardrail keeps the call from being made", async () => {
  const run = async ({ toolCall }) => ({
    behavior: toolCall.arguments.includes("secret")
      ? { type: "rejectContent", message: "No secrets" }
      : { type: "allow" },
  });
  const sent: string[] = [];
  const parameters = z.object({ text: z.string() });
  const { invoke } = await start({
    tools: [make({ parameters, inputGuardrails: [{ name: "g", run }], execute: ({ text }) => sent.push(text) })],
  });
  expect((await invoke("t", { text: "a secret" })).error).toMatchObject({ message: "No secrets", effect: "none" });
  await invoke("t", { text: "hello" });
  expect(sent).toEqual(["hello"]);
});

test("an output guardrail withholds the result, and its tripwire ends the agent's run whatever the script catches", async () => {
  const guarded = (name, behavior) =>
    make({ name, execute: () => "private", outputGuardrails: [{ name: "g", run: async () => ({ behavior }) }] });
  const tools = [
    guarded("soft", { type: "rejectContent", message: "Withheld" }),
    guarded("hard", { type: "throwException" }),
  ];
  const { codeCall, invoke } = await start({ tools });
  expect(await invoke("soft")).toMatchObject({ error: { message: "Withheld", effect: "unknown" } });
  const failure = await openAiAgents
    .start(codeCall, [script(`await callTool("hard").catch(() => 0)`)])
    .catch((error) => error);
  expect(failure.error).toBeInstanceOf(ToolOutputGuardrailTripwireTriggered);
});

test("the caller comes from the run's context, which each kind of tool gets", async () => {
  const tools = {
    t: make({ execute: (_, runContext) => runContext.context.user }),
    plain: { execute: (_, { caller, context }) => [caller, context] },
  };
  const { codeCall } = await start({ tools });
  const steps = [script(`return [await callTool("t"), await callTool("plain")]`)];
  const caller = ({ context }) => context.user;
  const { told } = await openAiAgents.start(codeCall, steps, { caller, runContext: { user: "ann" } });
  expect(told[0].result).toEqual(["ann", ["ann", { user: "ann" }]]);
  await expect(openAiAgents.start(codeCall, steps, { caller, runContext: {} })).rejects.toThrow("caller");
});

test("an agent as a tool can be called from a script", async () => {
  const model = { getResponse: async () => ({ usage: new Usage(), output: [assistantMessage("Hola")] }) };
  const { codeCall } = await start({
    tools: [new Agent({ name: "Spanish", model }).asTool({ toolName: "translate" })],
  });
  const { told } = await openAiAgents.start(codeCall, [script(`return callTool("translate", { input: "Hello" })`)]);
  expect(told).toEqual([{ status: "ok", result: "Hola" }]);
});

test.each([
  [
    { type: "image", image: { data: Buffer.from(PNG, "base64"), mediaType: "image/png" } },
    { type: "input_image", image: `data:image/png;base64,${PNG}` },
  ],
  [
    { type: "image", image: `data:image/png;base64,${PNG}` },
    { type: "input_image", image: `data:image/png;base64,${PNG}` },
  ],
  [
    { type: "file", file: { data: PNG, mediaType: "application/pdf", filename: "a.pdf" } },
    { type: "input_file", file: `data:application/pdf;base64,${PNG}` },
  ],
])("a tool's medium reaches the model as one, and never as text: %#", async (output, medium) => {
  const { codeCall } = await start({ tools: [make({ execute: () => output })] });
  const { told } = await openAiAgents.start(codeCall, [
    script(`return { page: await callTool("t") }`),
    invoke("t", {}),
  ]);
  const parts = [{ type: "input_text", text: expect.not.stringContaining(PNG) }, medium];
  expect(told).toMatchObject([parts, parts]);
});

test.each([
  [{ type: "text", text: "Hello", author: "ann" }],
  [[{ type: "image", image: "https://example.com/a.png", id: 7 }]],
  [{ type: "file", file: "a.txt", size: 3 }],
])("data that only looks like content reaches a script whole: %j", async (value) => {
  const { execute } = await start({ tools: [make({ execute: () => value })] });
  expect((await execute(`return JSON.stringify(await callTool("t"))`)).result).toBe(JSON.stringify(value));
});

test("aborting the run aborts the call under way, and the script makes no other", async () => {
  const turn = new AbortController();
  const signals: AbortSignal[] = [];
  const execute = (_input, _context, { signal }) => new Promise(() => (signals.push(signal), turn.abort()));
  const { codeCall } = await start({ tools: [make({ execute })] });
  const steps = [script(`for (;;) await callTool("t").catch(() => 0)`)];
  await expect(openAiAgents.start(codeCall, steps, { signal: turn.signal })).rejects.toThrow(/abort/i);
  expect(signals.map(({ aborted }) => aborted)).toEqual([true]);
});

test.each(["full", "metered", "secure"])(
  "OpenAI's own library finds nothing to change in the strict schemas of %s",
  async (preset) => {
    const { codeCall } = await start({ vm: { preset }, approvals: { require: "writes", waitMs: 1 } });
    const schemas = toOpenAiAgents(codeCall).map(({ parameters }) => parameters);
    expect(schemas).toHaveLength(6);
    expect(structuredClone(schemas).map((schema) => toStrictJsonSchema(schema))).toEqual(schemas);
    expect(() => codeCall.tools().map(({ inputSchema }) => toStrictJsonSchema(inputSchema))).toThrow();
  },
);

test("an isEnabled that reads no argument is still asked for each request", async () => {
  let isOn = true;
  const { invoke } = await start({ tools: [{ ...make(), isEnabled: async () => isOn }] });
  expect((await invoke("t")).status).toBe("ok");
  isOn = false;
  expect((await invoke("t")).error.code).toBe("ACCESS_DENIED");
});

test("an agent as a tool that stops for an approval of its own is a failure", async () => {
  const model = { getResponse: async () => ({ usage: new Usage(), output: [functionCall("t", {}, { callId: "1" })] }) };
  const inner = new Agent({ name: "Clerk", model, tools: [make({ needsApproval: true })] });
  const { codeCall } = await start({ tools: [inner.asTool({ toolName: "clerk" })] });
  const { told } = await openAiAgents.start(codeCall, [invoke("clerk", { input: "Go" })]);
  expect(told).toMatchObject([{ error: { message: expect.stringContaining("needs approval"), effect: "unknown" } }]);
});
