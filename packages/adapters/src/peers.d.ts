// The little that the adapters use of their optional peers, so that a clone builds without them. It is not published:
// the built declarations name the real packages, and .ci/package/agents.test.ts checks them against those.

declare module "ai" {
  export type Tool<_Input, _Output> = object;
  export type ModelMessage = { readonly role: string; readonly content: string | Record<string, unknown>[] };
}

declare module "@openai/agents" {
  export class RunContext<Context = unknown> {
    readonly context: Context;
    isToolApproved(call: { toolName: string; callId: string }): boolean | undefined;
    approveTool(item: object): void;
  }
  export type Tool<_Context> = object;
  export const ToolInputGuardrailTripwireTriggered: new (message: string, result: object) => Error;
  export const ToolOutputGuardrailTripwireTriggered: new (message: string, result: object) => Error;
}
