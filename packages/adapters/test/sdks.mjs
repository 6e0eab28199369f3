// Each real SDK behind one interface, with a mock model. A turn ends as an app's would: with what the model was told,
// what a person is asked, and the SDK's own state as text.
import { Agent, RunState, Runner, Usage, setTracingDisabled, tool as openAiTool } from "@openai/agents";
import { assistantMessage, functionCall } from "@openai/agents/testing";
import { generateText, stepCountIs, tool as aiTool } from "ai";
import { MockLanguageModelV4 } from "ai/test";
import { recordDenials, toAiSdk } from "codecall/ai-sdk";
import { heldCalls, recordDenial, toOpenAiAgents } from "codecall/openai-agents";

setTracingDisabled(true);

export const script = (source) => ({ name: "codecall_execute", input: { script: source } });
export const invoke = (tool, input) => ({ name: "codecall_invoke", input: { tool, input } });

/** The call that a paused result tells the model to make. */
export function askFor(result) {
  const [, name, json] = /Call (\S+) now, with exactly: (.*)$/.exec(result?.error?.message ?? "") ?? [];
  return name && { name, input: JSON.parse(json) };
}

/** Makes each of `steps` in turn: a call, several at once, or a function of the last result. Then it does as it is told. */
function mockMind(steps) {
  const left = [...steps];
  const told = [];
  const next = (last) => {
    if (last !== undefined) told.push(last);
    const step = left.shift() ?? askFor;
    return [(typeof step === "function" ? step(last) : step) ?? []]
      .flat()
      .map(({ id = crypto.randomUUID(), name, input }) => ({ id, name, input: JSON.stringify(input) }));
  };
  return { told, next };
}

export const USAGE = { inputTokens: { total: 1 }, outputTokens: { total: 1 } };

async function aiTurn(codeCall, messages, steps, { signal, settings, ...options } = {}) {
  const { told, next } = mockMind(steps);
  const model = new MockLanguageModelV4({
    async doGenerate({ prompt }) {
      const output = prompt.at(-1).role === "tool" ? prompt.at(-1).content.at(-1).output : undefined;
      const calls = next(output?.value ?? output);
      const content = calls.map(({ id, name, input }) => ({
        type: "tool-call",
        toolCallId: id,
        toolName: name,
        input,
      }));
      return calls.length > 0
        ? { content, finishReason: { unified: "tool-calls" }, usage: USAGE, warnings: [] }
        : { content: [{ type: "text", text: "Done" }], finishReason: { unified: "stop" }, usage: USAGE, warnings: [] };
    },
  });
  const tools = toAiSdk(codeCall, options);
  const result = await generateText({
    model,
    messages,
    tools,
    abortSignal: signal,
    stopWhen: stepCountIs(10),
    ...settings,
  });
  const requests = result.content.filter((part) => part.type === "tool-approval-request" && !part.isAutomatic);
  const state = { messages: [...messages, ...result.responseMessages], ids: requests.map((each) => each.approvalId) };
  return {
    told,
    asked: requests.map(({ toolCall }) => toolCall.input),
    state: JSON.stringify(state),
    warnings: result.warnings,
  };
}

export const aiSdk = {
  name: "the AI SDK",
  tool: (_name, { schema, needsApproval, ...rest }) => aiTool({ inputSchema: schema, needsApproval, ...rest }),
  start: (codeCall, steps, options) => aiTurn(codeCall, [{ role: "user", content: "Go" }], steps, options),
  async answer(codeCall, state, verdicts, steps = [], { records, ...options } = {}) {
    const { messages, ids } = JSON.parse(state);
    const content = ids.map((approvalId, index) => ({
      type: "tool-approval-response",
      approvalId,
      approved: [verdicts].flat()[index],
    }));
    messages.push({ role: "tool", content });
    if (records) await recordDenials(codeCall, messages);
    return aiTurn(codeCall, messages, steps, options);
  },
};

async function openAiTurn(codeCall, inputFor, steps, { signal, runContext, ...options } = {}) {
  const { told, next } = mockMind(steps);
  const model = {
    async getResponse({ input }) {
      const { output } = input.at(-1);
      const calls = next(output?.text?.startsWith("{") ? JSON.parse(output.text) : output);
      const items = calls.map(({ id, name, input }) => functionCall(name, input, { callId: id }));
      return { usage: new Usage(), output: items.length > 0 ? items : [assistantMessage("Done")] };
    },
  };
  const agent = new Agent({ name: "Desk", model, tools: toOpenAiAgents(codeCall, options) });
  const result = await new Runner({ tracingDisabled: true }).run(agent, await inputFor(agent), {
    signal,
    context: runContext,
  });
  const asked = await Promise.all(result.interruptions.map((item) => heldCalls(codeCall, item)));
  return { told, asked, state: result.state.toString() };
}

export const openAiAgents = {
  name: "OpenAI Agents",
  tool(name, { schema, needsApproval, annotations, execute, ...rest }) {
    const made = openAiTool({
      name,
      description: "",
      parameters: schema,
      needsApproval: typeof needsApproval === "function" ? async (_, input) => needsApproval(input) : needsApproval,
      execute: (input, runContext, details) => execute(input, { abortSignal: details.signal, runContext }),
      ...rest,
    });
    return annotations ? { ...made, annotations } : made;
  },
  start: (codeCall, steps, options) => openAiTurn(codeCall, () => "Go", steps, options),
  answer(codeCall, text, verdicts, steps = [], { alwaysApprove, records, ...options } = {}) {
    const restore = async (agent) => {
      const state = await RunState.fromString(agent, text);
      for (const [index, item] of state.getInterruptions().entries())
        if ([verdicts].flat()[index]) state.approve(item, { alwaysApprove });
        else {
          state.reject(item);
          if (records) await recordDenial(codeCall, item);
        }
      return state;
    };
    return openAiTurn(codeCall, restore, steps, options);
  },
};

export const SDKS = [aiSdk, openAiAgents];
