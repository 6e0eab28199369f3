import {
  ToolLoopAgent,
  dynamicTool,
  jsonSchema,
  tool,
  type ModelMessage,
  type ToolSet,
  type UIDataTypes,
  type UIMessage,
} from "ai";
import { MockLanguageModelV4 } from "ai/test";
import { recordDenials, toAiSdk, type ApprovalCard } from "codecall/ai-sdk";
import { createCodeCall } from "codecall/core";
import { z } from "zod";

const n = z.object({ n: z.number() });
const codeCall = await createCodeCall({
  tools: {
    double: tool({ inputSchema: n, needsApproval: ({ n }) => n > 100, execute: ({ n }) => n * 2 }),
    keyed: tool({
      inputSchema: jsonSchema<{ a: 1 }>({ type: "object" }),
      contextSchema: n,
      execute: (_, { context }) => context.n,
    }),
    dynamic: dynamicTool({ inputSchema: n, execute: () => 0 }),
    read: { ...tool({ inputSchema: n, execute: ({ n }) => n }), annotations: { readOnlyHint: true } },
    plain: {
      inputSchema: n,
      needsApproval: ({ n }) => n < 0,
      execute: ({ n }, { caller }) => `${n.toFixed()} ${caller}`,
    },
  },
});

export function typesAlone(tools: ToolSet) {
  void createCodeCall({ tools });
  // @ts-expect-error A plain function's input still has its schema's type.
  void createCodeCall({ tools: { t: { inputSchema: n, execute: ({ n }) => n.toUpperCase() } } });
  // @ts-expect-error A plain function still needs `execute`.
  void createCodeCall({ tools: { t: { inputSchema: n } } });
  // @ts-expect-error What the adapter gives is typed.
  toAiSdk(codeCall).codecall_search.nothing();
}

type Chat = UIMessage<unknown, UIDataTypes, { codecall_ask_approval: { input: ApprovalCard; output: unknown } }>;

export async function cardOf(part: Chat["parts"][number], messages: ModelMessage[]): Promise<string | undefined> {
  await recordDenials(codeCall, messages);
  if (part.type !== "tool-codecall_ask_approval" || part.state !== "approval-requested") return undefined;
  return part.input.summary + part.input.calls[0].tool;
}

const script = `return callTool("plain", { n: await callTool("double", { n: 21 }) })`;
const model = new MockLanguageModelV4({
  async doGenerate({ prompt }) {
    const [last] = prompt.flatMap((message) => (message.role === "tool" ? message.content : []));
    return {
      content: [
        last?.type === "tool-result"
          ? { type: "text", text: JSON.stringify(last.output) }
          : { type: "tool-call", toolCallId: "1", toolName: "codecall_execute", input: JSON.stringify({ script }) },
      ],
      finishReason: { unified: last ? "stop" : "tool-calls", raw: undefined },
      usage: {
        inputTokens: { total: 1, noCache: 1, cacheRead: 0, cacheWrite: 0 },
        outputTokens: { total: 1, text: 1, reasoning: 0 },
      },
      warnings: [],
    };
  },
});
const agent = new ToolLoopAgent({ model, tools: toAiSdk(codeCall, { caller: "ann" }) });
console.log(JSON.stringify(JSON.parse((await agent.generate({ prompt: "Double 21" })).text).value));
await codeCall.close();
