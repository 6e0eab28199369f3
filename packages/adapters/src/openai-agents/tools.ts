import {
  checkRequestOptions,
  checkToolsOptions,
  sdkAccessOf,
  tryParse,
  type HeldCalls,
  type ListedTool,
  type SdkRequest,
} from "#core/adapters";
import {
  ToolInputGuardrailTripwireTriggered,
  ToolOutputGuardrailTripwireTriggered,
  type RunContext,
  type Tool,
} from "@openai/agents";
import type { CodeCall, RequestOptions } from "codecall/core";
import { z } from "zod";
import { partsOf, type ResultPart } from "../result-parts.js";
import { refusesRepeatedCallIds } from "./call-ids.js";

export interface OpenAiAgentsOptions<Context = unknown> extends Omit<RequestOptions, "caller"> {
  /** Who is asking. An agent that serves many users gives a function of the run's context, which must name one. */
  readonly caller?: string | ((runContext: RunContext<Context>) => string);
  /** What plain functions get as `context.context`. Default: the run's context. */
  readonly context?: unknown;
  /** Whether the schemas are in OpenAI's strict mode, as that SDK's own tools are. Default: true. */
  readonly strict?: boolean;
}

interface Details {
  readonly toolCall?: { readonly callId: string };
  readonly signal?: AbortSignal;
}

interface Interruption {
  readonly name: string | undefined;
  readonly arguments: string | undefined;
}

const OWN_OPTIONS = { caller: z.union([z.string().min(1), z.instanceof(Function)]).optional() };
const TRIPWIRES = { input: ToolInputGuardrailTripwireTriggered, output: ToolOutputGuardrailTripwireTriggered };
const NOT_ASKED = "the app ran this tool without an approval.";
const ALWAYS =
  "the app approved with alwaysApprove, which would cover every tool behind CodeCall. It must approve each request.";
const OLD_SDK =
  "the app's @openai/agents lets one approval cover later calls with the same id. It needs 0.15 or later.";
const CLOSED_NOTE = "This question has been answered or has expired. Going on approves no further call.";
const CLOSED: HeldCalls = { summary: "no call", calls: [], notes: [CLOSED_NOTE], message: `${CLOSED_NOTE} Go on?` };

/**
 * The meta-tools as function tools of OpenAI Agents. Calls that need a person come as an interruption of the run, which
 * {@link heldCalls} explains. Throws a `ZodError` for a wrong option.
 *
 * @example
 * new Agent({ name: "Desk", instructions: codeCall.instructions, tools: toOpenAiAgents(codeCall) });
 */
export function toOpenAiAgents<Context = unknown>(
  codeCall: CodeCall,
  options: OpenAiAgentsOptions<Context> = {},
): Tool<Context>[] {
  const { approval, tools } = sdkAccessOf(codeCall);
  const { strict = true, caller, ...bound } = checkToolsOptions(options, OWN_OPTIONS);
  // A context that lacks its user must not make that user the same as every other such one.
  const whose = (runContext: RunContext<Context>): RequestOptions =>
    typeof caller === "function" ? checkRequestOptions({ caller: caller(runContext) ?? "" }) : { caller };
  /** A tool is told its agent only when the runner asks whether it is enabled, which it does before each turn. */
  const agents = new WeakMap<object, unknown>();

  const functionTool = (
    { name, description, inputSchema }: Omit<ListedTool, "run">,
    run: (input: unknown, request: SdkRequest, runContext: RunContext<Context>, details?: Details) => Promise<object>,
  ): object => ({
    type: "function",
    name,
    description,
    parameters: inputSchema,
    strict,
    needsApproval: async () => false,
    isEnabled: async (runContext: object, agent: unknown) => Boolean(agents.set(runContext, agent)),
    async invoke(runContext: RunContext<Context>, json: string, details?: Details) {
      const tripped = new AbortController();
      const onTripwire = (side: keyof typeof TRIPWIRES, guardrail: string, output: object): void => {
        const result = { guardrail: { type: `tool_${side}`, name: guardrail }, output };
        tripped.abort(new TRIPWIRES[side](`Tool ${side} guardrail triggered: ${guardrail}`, result));
      };
      const request = {
        context: runContext.context,
        ...bound,
        ...whose(runContext),
        signal: AbortSignal.any([tripped.signal, bound.signal, details?.signal].filter((each) => each !== undefined)),
        sdk: { openAi: { runContext, agent: agents.get(runContext), onTripwire } },
      };
      const result = await run(tryParse(json), request, runContext, details);
      tripped.signal.throwIfAborted();
      return partsOf(result)?.map(outputOf) ?? JSON.stringify(result);
    },
  });

  const listed = tools({ strict }).map((tool) => functionTool(tool, tool.run));
  if (!approval) return listed;
  const asking = functionTool(approval, (input, request, runContext, details) => {
    const isApproved = (callId: string | undefined): boolean =>
      callId !== undefined && runContext.isToolApproved({ toolName: approval.name, callId }) === true;
    if (isApproved(crypto.randomUUID())) return approval.run(input, request, ALWAYS);
    if (!isApproved(details?.toolCall?.callId)) return approval.run(input, request, NOT_ASKED);
    return approval.run(input, request, refusesRepeatedCallIds() ? undefined : OLD_SDK);
  });
  // The person may be shown the model's arguments, so nobody is asked about a call that adds words of its own.
  const needsApproval = async (runContext: RunContext<Context>, input: unknown): Promise<boolean> =>
    (await approval.heldFor(input, whose(runContext))) !== undefined && Object.keys(Object(input)).length === 2;
  return [...listed, { ...asking, needsApproval }];
}

/**
 * The calls that an interruption asks about, from the run's own record. Undefined for another tool's interruption. A
 * question that has been answered or has expired has no calls, and approving it lets the run go on as it was decided.
 *
 * @example
 * for (const item of result.interruptions) console.log((await heldCalls(codeCall, item))?.message);
 */
export async function heldCalls(codeCall: CodeCall, interruption: Interruption): Promise<HeldCalls | undefined> {
  const { approval } = sdkAccessOf(codeCall);
  if (!approval || interruption.name !== approval.name) return undefined;
  return (await approval.heldFor(tryParse(interruption.arguments ?? ""))) ?? CLOSED;
}

/**
 * Closes an interruption's question, so that a later approval of it makes no call. The SDK does not tell a tool which
 * arguments were rejected, so call this beside `state.reject`. Does nothing for another tool's interruption. Rejects
 * while the run store is down.
 */
export async function recordDenial(codeCall: CodeCall, interruption: Interruption): Promise<void> {
  const { approval } = sdkAccessOf(codeCall);
  if (approval && interruption.name === approval.name) await approval.decline(tryParse(interruption.arguments ?? ""));
}

function outputOf(part: ResultPart): object {
  if (part.type === "text") return part;
  const { data, mediaType } = part;
  if (mediaType.startsWith("image/")) return { type: "image", image: { data, mediaType } };
  return { type: "file", file: { data, mediaType, filename: `result.${mediaType.replace(/^.*[/.+]/, "")}` } };
}
