// Stands in for a model, by sending what one would. For a real one, export a provider's model instead.
import { MockLanguageModelV4 } from "ai/test";

const script = `const damaged = (await callTool("list_orders")).filter(({ state }) => state === "damaged");
for (const { id, cents } of damaged) await callTool("refund_order", { id, cents });
return damaged.length;`;

function replyTo({ toolName, output }) {
  const call = (name, input) => ({ type: "tool-call", toolCallId: crypto.randomUUID(), toolName: name, input });
  if (!output) return call("codecall_search", JSON.stringify({ queries: ["list orders", "refund"] }));
  if (toolName === "codecall_search") return call("codecall_execute", JSON.stringify({ script }));
  const { status, error, result } = output.value ?? {};
  if (status === "paused") return call("codecall_ask_approval", error.message.slice(error.message.indexOf("{")));
  return { type: "text", text: status === "ok" ? `I refunded ${result} orders.` : "I refunded nothing." };
}

export const model = new MockLanguageModelV4({
  async doGenerate({ prompt }) {
    const reply = replyTo(prompt.at(-1).content.at(-1));
    const finishReason = { unified: reply.type === "text" ? "stop" : "tool-calls" };
    return { content: [reply], finishReason, usage: { inputTokens: {}, outputTokens: {} }, warnings: [] };
  },
});
