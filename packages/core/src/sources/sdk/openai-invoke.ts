// One call of a function tool of OpenAI Agents. Its `invoke` keeps the parser and the error handler to itself, and turns
// a throw or a timeout into a result. A script must not take that for success, so the call is watched from outside.
import { isRecord } from "#schema";
import { messageOf } from "../../data/text.js";
import type { CallOutcome } from "../../model/source.js";
import type { ContentBlock, Tool } from "../../model/tool.js";
import { blockOfMedia } from "./media.js";

/** The result of the SDK's `tool()`, as far as it is used here. It may be spread, to add `annotations`. */
export interface OpenAiTool extends Pick<Tool, "annotations" | "tags" | "examples"> {
  readonly type: "function";
  readonly name: string;
  readonly description?: string;
  readonly parameters: object;
  readonly strict?: boolean;
  readonly outputSchema?: object;
  readonly timeoutMs?: number;
  readonly inputGuardrails?: readonly Guardrail[];
  readonly outputGuardrails?: readonly Guardrail[];
  readonly customDataExtractor?: unknown;
  invoke(runContext: object, input: string, details?: object): Promise<unknown>;
  needsApproval?(runContext: object, input: unknown, callId?: string): Promise<boolean>;
  isEnabled?(runContext: object, agent: unknown): Promise<boolean>;
}

export interface Guardrail {
  readonly name: string;
  run(data: object): Promise<{ readonly behavior?: { readonly type: string; readonly message?: string } }>;
}

// The SDK looks these two symbols up in a call's details: just before `execute`, and just before an `errorFunction` of
// the app's own. Neither is public. A release without them is judged by its JSON arguments and its default wording.
const PARSED_INPUT = "openai.agents.functionToolParsedInputCallback";
const HANDLING_ERROR = "functionToolTraceIncludeSensitiveData";
const DEFAULT_ERROR = "An error occurred while running the tool. Please try again.";

const CONTENT_FIELDS = new Set(
  "type text image file data imageUrl fileId mediaType mimeType detail providerData".split(" "),
);

export interface Invocation {
  readonly runContext: object;
  readonly toolCall: { readonly arguments: string };
  readonly signal: AbortSignal;
  /** Gets what `execute` is about to get. If it gives false, `execute` does not run. */
  mayRun?(parsed: unknown): boolean;
}

/** Rejects where the SDK would have told the model of a failure. Undefined when `mayRun` has stopped the call. */
export async function invokeWatched(
  tool: OpenAiTool,
  { runContext, toolCall, signal, mayRun }: Invocation,
): Promise<{ value: unknown } | undefined> {
  let [stopped, threw] = [false, false];
  const onParsed = (parsed: unknown): void => {
    stopped = mayRun?.(parsed) === false;
    if (stopped) throw new Error("The call waits for its needsApproval");
  };
  // As their prototype, it outlasts the copy that the SDK makes of the details.
  const watcher = new Proxy(
    {},
    {
      get(target, key, receiver) {
        const name = typeof key === "symbol" ? key.description : undefined;
        threw ||= name === HANDLING_ERROR;
        return name === PARSED_INPUT ? onParsed : Reflect.get(target, key, receiver);
      },
    },
  );
  // It is set before the SDK's own timer, so it fires first.
  let timedOut = false;
  const timer = tool.timeoutMs === undefined ? undefined : setTimeout(() => (timedOut = true), tool.timeoutMs);
  let value: unknown;
  try {
    const details: object = Object.assign(Object.create(watcher), { toolCall, signal });
    value = await tool.invoke(runContext, toolCall.arguments, details);
  } catch (error) {
    if (!stopped) throw error;
  } finally {
    clearTimeout(timer);
  }
  if (stopped) return undefined;
  // Only what `Agent.asTool()` makes has `on`. Its run, when that is interrupted, is kept where only the SDK can reach it.
  if (value === "" && "on" in tool) {
    const message = "The agent gave no answer. If one of its tools needs approval, it cannot be asked for from here";
    throw Object.assign(new Error(message), { effect: "unknown" });
  }
  const hasFailed = timedOut || threw || (typeof value === "string" && value.startsWith(DEFAULT_ERROR));
  if (!hasFailed) return { value };
  // The error itself is gone, and may have been a lost connection.
  throw Object.assign(new Error(isRecord(value) ? JSON.stringify(value) : messageOf(value)), { effect: "unknown" });
}

/** The SDK takes `{ type: "text" | "image" | "file" }`, or a list of them, for content and not for data. */
export function outcomeOfOutput(value: unknown, { outputSchema }: OpenAiTool): CallOutcome {
  const content = (Array.isArray(value) ? value : [value]).map(blockOfOutput);
  if (outputSchema || content.length === 0 || !content.every((block) => block !== undefined))
    return { kind: "value", value };
  return { kind: "result", result: { content } };
}

function blockOfOutput(item: unknown): ContentBlock | undefined {
  // A row that has other fields too is data, of which nothing may be dropped.
  if (!isRecord(item) || !Object.keys(item).every((field) => CONTENT_FIELDS.has(field))) return undefined;
  const { type, text } = item;
  if (type === "text") return typeof text === "string" ? { type, text } : undefined;
  if (type !== "image" && type !== "file") return undefined;
  const inner = item[type];
  const { data, url, imageUrl, fileId, id, mediaType, mimeType, filename } = { ...item, ...(isRecord(inner) && inner) };
  const held = fileId ?? (isRecord(inner) ? id : undefined);
  const given =
    typeof inner === "string"
      ? inner
      : isRecord(inner)
        ? (data ?? url)
        : (imageUrl ?? (type === "image" ? data : undefined));
  const source = given ?? (held && { id: held });
  return source ? blockOfMedia({ source, mediaType: mediaType ?? mimeType, filename }) : undefined;
}
