// Function tools of OpenAI Agents as a source. What that SDK's runner does around a call is done here: `isEnabled`,
// `needsApproval` and the guardrails. The tools are known by their shape, so the SDK is not loaded.
import { compileValidator, isRecord, withDefaults } from "#schema";
import { LRUCache } from "lru-cache";
import type { JsonObject } from "../../data/json.js";
import { digest, messageOf, randomHex } from "../../data/text.js";
import type { RequestOrigin } from "../../model/request.js";
import type { SourceCallContext, CallOutcome, FailedOutcome, Source } from "../../model/source.js";
import type { JsonSchema, Tool } from "../../model/tool.js";
import { cancelledCall, failed, failureOfThrown, invalidInput } from "../failures.js";
import { invokeWatched, outcomeOfOutput, type Guardrail, type OpenAiTool } from "./openai-invoke.js";
import { relaxStrict } from "./openai-parameters.js";

type Origin = Pick<RequestOrigin, "context" | "sdk">;

interface Implementation {
  readonly declared: OpenAiTool;
  /** The arguments as a model in strict mode would have sent them, or what is wrong with them. */
  complete(given: JsonObject): JsonObject | string;
  /** Digests of the arguments that have turned out to need a person only as the tool's own schema parses them. */
  readonly needPerson: LRUCache<string, true>;
}

export interface OpenAiSource extends Source {
  /** Whether `isEnabled` may hide the tool from some request. */
  mayBeDisabled(tool: Tool): boolean;
  disabledFor(origin: Origin): Promise<Tool[]>;
}

export function isOpenAiTool(tool: unknown): tool is OpenAiTool {
  return isRecord(tool) && tool.type === "function" && typeof tool.invoke === "function" && isRecord(tool.parameters);
}

/** `toolNamespace()` leaves its name under a symbol. A script then calls `crm.lookup`. */
export function nameOfOpenAiTool(tool: OpenAiTool): string {
  const key = Object.getOwnPropertySymbols(tool).find(({ description }) => description === "functionToolNamespace");
  return key ? `${Reflect.get(tool, key)}.${tool.name}` : tool.name;
}

/** Throws a `TypeError` for a schema that cannot be enforced, and for a tool whose failures cannot be seen. */
export function fromOpenAiTools(declared: Readonly<Record<string, OpenAiTool>>): OpenAiSource {
  const implementations = new Map(Object.entries(declared).map(([name, tool]) => implement(name, tool)));
  const tools = [...implementations.keys()];
  // The engine passes only the tools that this source listed.
  const implementationOf = (tool: Tool): Implementation => implementations.get(tool) as Implementation;
  const conditional = new Set<Tool>();
  const isEnabled = async (tool: Tool, origin: Origin): Promise<boolean> => {
    try {
      return (
        (await implementationOf(tool).declared.isEnabled?.(runContextOf(origin), origin.sdk?.openAi?.agent)) ?? true
      );
    } catch {
      return false; // A rule that cannot decide refuses.
    }
  };
  return {
    async start() {
      for (const [tool, { declared }] of implementations)
        if (!isFixed(declared.isEnabled) || !(await isEnabled(tool, {}))) conditional.add(tool);
    },
    tools: () => tools,
    mayBeDisabled: (tool) => conditional.has(tool),
    async disabledFor(origin) {
      const candidates = [...conditional];
      const enabled = await Promise.all(candidates.map((tool) => isEnabled(tool, origin)));
      return candidates.filter((_, index) => !enabled[index]);
    },
    async checkInput(tool, given, origin) {
      const { declared, complete, needPerson } = implementationOf(tool);
      const input = complete(given);
      if (typeof input === "string") return invalidInput(tool.name, input);
      if (needPerson.has(digest(JSON.stringify(input), 32))) return { input };
      return { input, needsNobody: !(await needsApproval(declared, runContextOf(origin), structuredClone(input))) };
    },
    call: (tool, given, context) => call(tool.name, implementationOf(tool), given, context),
  };
}

/** Outside an agent's run there is no `RunContext`, and the request's `context` stands in for its one. */
function runContextOf({ sdk, context }: Origin): object {
  return sdk?.openAi?.runContext ?? { context };
}

/** The SDK wraps a plain `true` or `false` in an arrow function without parameters. */
function readsArguments(predicate: unknown): boolean {
  return predicate !== undefined && !/^(async\s*)?\(\)\s*=>/.test(String(predicate));
}

/** That wrapper reads the option back. An app's own function without parameters may still change its mind. */
function isFixed(isEnabled: unknown): boolean {
  return (
    isEnabled === undefined || (!readsArguments(isEnabled) && /\.isEnabled\s*===?\s*.boolean/.test(String(isEnabled)))
  );
}

/** The SDK records that in a private map. What shows is a wrapper around the server's own `customDataExtractor`. */
function isOfMcpServer({ customDataExtractor }: OpenAiTool): boolean {
  return /\.customDataExtractor\b[^]*\btoolOutput\b/.test(String(customDataExtractor));
}

async function needsApproval(tool: OpenAiTool, runContext: object, input: unknown, callId?: string): Promise<boolean> {
  try {
    return Boolean(await tool.needsApproval?.(runContext, input, callId ?? `call_${randomHex(32)}`));
  } catch {
    return true; // A rule that cannot decide leaves it to the person.
  }
}

function implement(name: string, declared: OpenAiTool): [Tool, Implementation] {
  if (isOfMcpServer(declared)) {
    throw new TypeError(
      `Tool "${name}" is an MCP server's, and OpenAI Agents gives its errors as results, so a script would take a ` +
        "failed call for done. Give CodeCall that server itself: sources: [fromMcpServers({ ... })], from codecall/mcp",
    );
  }
  const { description, annotations, tags, examples, strict } = declared;
  const parameters = declared.parameters as JsonSchema;
  const { listed, filling } = strict ? relaxStrict(parameters) : { listed: parameters, filling: undefined };
  let validate: ReturnType<typeof compileValidator>;
  try {
    validate = compileValidator(listed, "input");
  } catch (cause) {
    throw new TypeError(`The parameters of tool "${name}" cannot be used: ${messageOf(cause)}`, { cause });
  }
  const { $schema: _dialect, ...inputSchema } = listed;
  const outputSchema = declared.outputSchema as JsonSchema | undefined;
  return [
    { name, description, annotations, tags, examples, inputSchema, outputSchema, approval: "depends" },
    {
      declared,
      needPerson: new LRUCache({ max: 100 }),
      complete: (given) => validate(given) ?? (filling && withDefaults(filling, given)) ?? given,
    },
  ];
}

async function call(
  name: string,
  { declared, complete, needPerson }: Implementation,
  given: JsonObject,
  context: SourceCallContext,
): Promise<CallOutcome> {
  const { signal, setSent, sdk } = context;
  setSent(false);
  const input = complete(given);
  if (typeof input === "string") return invalidInput(name, input);
  const runContext = runContextOf(context);
  const callId = `call_${context.idempotencyKey ?? randomHex(32)}`;
  const toolCall = { type: "function_call", callId, name: declared.name, arguments: JSON.stringify(input) };
  const guard = async (side: "input" | "output", data?: object): Promise<FailedOutcome | undefined> => {
    const effect = side === "input" ? "none" : "unknown";
    const guardrails: readonly Guardrail[] = declared[`${side}Guardrails`] ?? [];
    for (const guardrail of guardrails) {
      let verdict;
      try {
        verdict = await guardrail.run({ context: runContext, agent: sdk?.openAi?.agent, toolCall, ...data });
      } catch (error) {
        return { ...failureOfThrown(error, signal), effect };
      }
      const { type = "allow", message = `The guardrail "${guardrail.name}" stopped "${name}".` } =
        verdict.behavior ?? {};
      if (type === "throwException") sdk?.openAi?.onTripwire(side, guardrail.name, verdict);
      if (type !== "allow") return { kind: "failure", effect, message };
    }
    return undefined;
  };

  const refusal = await guard("input");
  if (refusal) return refusal;
  // The gate has judged the JSON. If that needed nobody, a value that the tool's schema makes of it still might.
  const judgesParsed = !context.approved && readsArguments(declared.needsApproval);
  let parsed: unknown;
  const isAsJudged = (value: unknown): boolean => isSameJson((parsed = value), input);
  const send = async (mayRun?: typeof isAsJudged): ReturnType<typeof invokeWatched> => {
    setSent(true);
    return invokeWatched(declared, { runContext, toolCall, signal, mayRun });
  };
  let output;
  try {
    if (signal.aborted) return cancelledCall(name, "none");
    output = await send(judgesParsed ? isAsJudged : undefined);
    if (!output) {
      setSent(false);
      if (await needsApproval(declared, runContext, parsed, callId)) {
        needPerson.set(digest(toolCall.arguments, 32), true);
        return notAsked(name);
      }
      if (signal.aborted) return cancelledCall(name, "none");
      output = await send();
    }
  } catch (error) {
    return failureOfThrown(error, signal);
  }
  return (await guard("output", { output: output?.value })) ?? outcomeOfOutput(output?.value, declared);
}

/** A date or a `Set` is not the text or the list that it was made of, whatever its JSON says. */
function isSameJson(parsed: unknown, json: unknown): boolean {
  if (typeof parsed !== "object" || parsed === null || typeof json !== "object" || json === null)
    return parsed === json;
  if (Object.getPrototypeOf(parsed) !== Object.getPrototypeOf(json)) return false;
  const keys = new Set([...Object.keys(parsed), ...Object.keys(json)]);
  return [...keys].every((key) => isSameJson(Reflect.get(parsed, key), Reflect.get(json, key)));
}

function notAsked(name: string): FailedOutcome {
  const message =
    `Tool "${name}" needs a person's approval for these arguments, which only its own schema could show. The call ` +
    "was not made. Send it again, and the person is asked.";
  return failed("none", "APPROVAL_UNAVAILABLE", message);
}
