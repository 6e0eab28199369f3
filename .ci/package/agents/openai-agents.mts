import { Agent, run, setTracingDisabled, tool, type RunContext } from "@openai/agents";
import { ScriptedModel, assistantMessage, functionCall } from "@openai/agents/testing";
import { createCodeCall } from "codecall/core";
import { heldCalls, toOpenAiAgents } from "codecall/openai-agents";
import { z } from "zod";

setTracingDisabled(true);
type User = { id: string };

const double = tool({
  name: "double",
  description: "Double a number",
  parameters: z.object({ n: z.number() }),
  execute: ({ n }, runContext?: RunContext<User>) => `${n * 2} ${runContext?.context.id}`,
});
const codeCall = await createCodeCall({
  tools: [double, { ...double, name: "read", annotations: { readOnlyHint: true } }],
});

export function typesAlone() {
  void createCodeCall({
    tools: { double, plain: { inputSchema: z.object({ n: z.number() }), execute: ({ n }) => n.toFixed() } },
  });
  // @ts-expect-error The run's context is typed.
  toOpenAiAgents<User>(codeCall, { caller: ({ context }) => context.name });
}

const model = new ScriptedModel([
  [functionCall("codecall_invoke", { tool: "double", input: '{"n":21}' }, { callId: "1" })],
  [assistantMessage("Done")],
]);
const tools = toOpenAiAgents<User>(codeCall, { caller: ({ context }) => context.id });
const result = await run(new Agent<User>({ name: "Desk", model, tools }), "Double 21", { context: { id: "ann" } });
for (const item of result.interruptions) console.log((await heldCalls(codeCall, item))?.message);
for (const item of result.newItems) if (item.type === "tool_call_output_item") console.log(item.output);
await codeCall.close();
