// Runs each recipe of docs/agents.md as it is printed, with a mock model. .ci/docs checks their types.
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import Anthropic from "@anthropic-ai/sdk";
import { AIMessage } from "@langchain/core/messages";
import { Usage } from "@openai/agents";
import { assistantMessage, functionCall } from "@openai/agents/testing";
import { MockLanguageModelV4 } from "ai/test";
import { fakeModel } from "langchain";
import { expect, onTestFinished, test, vi } from "vitest";
import { start } from "../../core/test/harness.js";
import { USAGE, askFor } from "./sdks.mjs";

const root = join(import.meta.dirname, "../../..");
const input = { script: `return (await callTool("get_price", { sku: "tea" })).cents` };
const ANSWER = '{"status":"ok","result":400}';
const prices = () => start({ tools: { get_price: { execute: () => ({ cents: 400 }) } } });

async function recipe(heading) {
  const section = readFileSync(join(root, "docs/agents.md"), "utf8").split(`\n## ${heading}\n`)[1];
  mkdirSync(join(root, ".cache"), { recursive: true });
  const file = join(mkdtempSync(join(root, ".cache/recipe-")), "recipe.ts");
  writeFileSync(file, /```ts\n([^]*?)```/.exec(section)[1]);
  const { answer, codeCall } = await import(file).finally(() => rmSync(join(file, ".."), { recursive: true }));
  onTestFinished(() => codeCall?.close());
  return answer;
}

test("the AI SDK", async () => {
  const model = new MockLanguageModelV4({
    async doGenerate({ prompt }) {
      const { output } = prompt.at(-1).content[0];
      const part = output
        ? { type: "text", text: JSON.stringify(output.value) }
        : { type: "tool-call", toolCallId: "1", toolName: "codecall_execute", input: JSON.stringify(input) };
      return { content: [part], finishReason: { unified: output ? "stop" : "tool-calls" }, usage: USAGE, warnings: [] };
    },
  });
  expect(await (await recipe("AI SDK"))(model, "What does tea cost?", "ann")).toBe(ANSWER);
  expect(model.doGenerateCalls[0].prompt[0].content).toContain("codecall_search");
});

test("OpenAI Agents", async () => {
  const refund = { name: "codecall_execute", input: { script: input.script.replace("get_price", "refund") } };
  const model = {
    async getResponse(request) {
      const text = request.input.at(-1).output?.text;
      const call = text ? askFor(JSON.parse(text)) : refund;
      return {
        usage: new Usage(),
        output: [call ? functionCall(call.name, call.input, { callId: call.name }) : assistantMessage(text)],
      };
    },
  };
  const confirm = vi.fn(async () => true);
  expect(await (await recipe("OpenAI Agents"))(model, "Refund the tea", confirm)).toContain(ANSWER.slice(0, -1));
  expect(confirm.mock.calls).toEqual([[expect.stringContaining('1. refund {"sku":"tea"}')]]);
});

test("LangChain", async () => {
  for (const name of ["LANGSMITH_TRACING", "LANGCHAIN_TRACING_V2"]) vi.stubEnv(name, "false");
  const model = fakeModel()
    .respondWithTools([{ name: "codecall_invoke", args: { tool: "get_price", input: { sku: "tea" } } }])
    .respondWithTools([{ name: "codecall_execute", args: input }])
    .respond(
      (messages) =>
        new AIMessage(
          messages
            .filter(({ type }) => type === "tool")
            .map(({ text }) => text)
            .join(),
        ),
    );
  const answer = await (await recipe("LangChain"))((await prices()).codeCall, model, "What does tea cost?");
  expect(answer).toBe(`{"status":"ok","result":{"cents":400}},${ANSWER}`);
});

test("Anthropic's SDK", async () => {
  const bodies: any[] = [];
  const server = createServer(async (request, response) => {
    const { messages } = (bodies[bodies.length] = await json(request));
    const [{ content: text }] = messages.at(-1).content;
    const block = text ? { type: "text", text } : { type: "tool_use", id: "1", name: "codecall_execute", input };
    const reply = {
      id: "m",
      type: "message",
      role: "assistant",
      content: [block],
      stop_reason: text ? "end_turn" : "tool_use",
      usage: {},
    };
    response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(reply));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const client = new Anthropic({
    baseURL: `http://127.0.0.1:${server.address().port}`,
    apiKey: "unused",
    authToken: null,
    maxRetries: 0,
  });
  const message = await (
    await recipe("Anthropic's SDK")
  )((await prices()).codeCall, client, "mock", "What does tea cost?");
  expect(message.content).toEqual([{ type: "text", text: ANSWER }]);
  expect(bodies[0].tools).toContainEqual(
    expect.objectContaining({ name: "codecall_execute", input_schema: expect.objectContaining({ type: "object" }) }),
  );
});
