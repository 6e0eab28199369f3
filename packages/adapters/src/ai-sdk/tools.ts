import {
  checkToolsOptions,
  isRecord,
  sdkAccessOf,
  type ApprovalTool,
  type HeldCalls,
  type SdkRequest,
} from "#core/adapters";
import type { ModelMessage, Tool } from "ai";
import type { CodeCall, ToolsOptions } from "codecall/core";
import { z } from "zod";
import { partsOf } from "../result-parts.js";
import { deniedInputs, isApproved, type Message } from "./approved.js";

export interface AiSdkOptions extends ToolsOptions {
  /** The `context` of each tool by its name, as `generateText` takes it. A tool that is not named gets `context`. */
  readonly toolsContext?: Readonly<Record<string, unknown>>;
}

/**
 * The `input` of an approval request for `codecall_ask_approval`.
 *
 * @example
 * type Chat = UIMessage<unknown, UIDataTypes, { codecall_ask_approval: { input: ApprovalCard; output: unknown } }>;
 */
export interface ApprovalCard extends Omit<HeldCalls, "message"> {
  /** Names the question. It approves nothing. */
  readonly ticket: string;
}

interface CallOptions {
  readonly toolCallId: string;
  readonly messages: readonly Message[];
  readonly abortSignal?: AbortSignal;
}

const OWN_OPTIONS = { toolsContext: z.record(z.string(), z.unknown()).optional() };
const NOT_ASKED =
  "the app ran this tool without an approval request. Its toolApproval setting must give 'user-approval' for it.";

/**
 * The meta-tools as tools of the AI SDK, for one caller. Calls that need a person come as that SDK's approval request,
 * whose `input` is an {@link ApprovalCard}. Throws a `ZodError` for a wrong option.
 *
 * @example
 * await generateText({ model, prompt, tools: toAiSdk(codeCall, { caller: user.id }), stopWhen: stepCountIs(10) });
 */
export function toAiSdk(codeCall: CodeCall, options: AiSdkOptions = {}): Record<string, Tool<unknown, unknown>> {
  const { approval, tools } = sdkAccessOf(codeCall);
  const { strict = false, toolsContext, ...bound } = checkToolsOptions(options, OWN_OPTIONS);
  const requestOf = (call: CallOptions): SdkRequest => ({
    ...bound,
    signal: AbortSignal.any([bound.signal, call.abortSignal].filter((signal) => signal !== undefined)),
    sdk: { ai: { options: call, toolsContext } },
  });
  const entries = tools({ strict }).map(({ name, description, inputSchema, run }): [string, object] => [
    name,
    {
      description,
      // CodeCall checks the input itself, and forgives more.
      inputSchema: sdkSchema(inputSchema),
      strict,
      async execute(input: unknown, call: CallOptions) {
        // A store that is down has been logged. A request that needs it says so in its result, and a search goes on.
        await declineDenied(approval, call.messages ?? [], bound).catch(() => undefined);
        return run(input, requestOf(call));
      },
      toModelOutput,
    },
  ]);
  if (approval) entries.push([approval.name, { ...askingTool(approval, bound, requestOf), strict }]);
  return Object.fromEntries(entries);
}

/**
 * Closes each question that these messages deny, so that a later approval of it makes no call. The SDK tells a tool
 * nothing of a denial, so call this with the messages that you give the SDK. Rejects while the run store is down.
 *
 * @example
 * const messages = await convertToModelMessages(posted);
 * await recordDenials(codeCall, messages);
 */
export async function recordDenials(codeCall: CodeCall, messages: readonly ModelMessage[]): Promise<void> {
  await declineDenied(sdkAccessOf(codeCall).approval, messages);
}

async function declineDenied(
  approval: ApprovalTool | undefined,
  messages: readonly Message[],
  whose?: SdkRequest,
): Promise<void> {
  if (approval) await Promise.all(deniedInputs(messages, approval.name).map((input) => approval.decline(input, whose)));
}

function askingTool(approval: ApprovalTool, whose: SdkRequest, requestOf: (call: CallOptions) => SdkRequest): object {
  return {
    description: approval.description,
    // An approval request shows the parsed input, so that gets the real calls, and loses whatever a model made up. It
    // is changed in place: the SDK parses the original again after the answer, and refuses it if the two then differ.
    inputSchema: sdkSchema(approval.inputSchema, async (input) => {
      const held = await approval.heldFor(input, whose);
      if (!held || !isRecord(input)) return input;
      for (const key of Object.keys(input)) if (key !== "summary" && key !== "ticket") delete input[key];
      return Object.assign(input, { calls: held.calls, notes: held.notes });
    }),
    async needsApproval(input: unknown, { messages }: Pick<CallOptions, "messages">) {
      await declineDenied(approval, messages, whose);
      return (await approval.heldFor(input, whose)) !== undefined;
    },
    execute: (input: unknown, call: CallOptions) =>
      approval.run(input, requestOf(call), isApproved(call.messages, call.toolCallId, input) ? undefined : NOT_ASKED),
    toModelOutput,
  };
}

/** What the SDK's `jsonSchema()` makes. Its mark is a global symbol, so whichever copy of the SDK the app has takes it. */
function sdkSchema(jsonSchema: object, parse?: (input: unknown) => Promise<unknown>): object {
  const validate = parse && (async (input: unknown) => ({ success: true, value: await parse(input) }));
  return { [Symbol.for("vercel.ai.schema")]: true, jsonSchema, validate };
}

function toModelOutput({ output }: { output: unknown }): object {
  const parts = partsOf(output)?.map((part) =>
    part.type === "text" ? part : { ...part, data: { type: "data", data: part.data } },
  );
  return parts ? { type: "content", value: parts } : { type: "json", value: JSON.parse(JSON.stringify(output)) };
}
