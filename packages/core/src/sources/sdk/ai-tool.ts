// What a tool of the AI SDK has beyond a plain function. One without those fields cannot be told from a plain function,
// so every function gets that SDK's options too.
import { isRecord } from "#schema";
import { randomHex } from "../../data/text.js";
import type { SdkCall } from "../../model/agent-sdk.js";
import type { CallOutcome, ToolCallContext } from "../../model/source.js";
import type { ContentBlock } from "../../model/tool.js";
import { reportedFailure } from "../failures.js";
import { blockOfMedia, isBytes } from "./media.js";

/** The second argument of such a tool's functions. */
export interface AiToolOptions {
  readonly toolCallId: string;
  readonly messages: readonly unknown[];
  readonly abortSignal: AbortSignal;
  readonly context: unknown;
}

export type ModelOutput =
  | { readonly type: "text" | "json" | "error-text" | "error-json"; readonly value: unknown }
  | { readonly type: "execution-denied"; readonly reason?: string }
  | { readonly type: "content"; readonly value: readonly ContentBlock[] };

/** Each call has an id of its own, and a write's is the same on every resume. */
export function aiOptionsOf(
  name: string,
  { signal, context, idempotencyKey }: Pick<ToolCallContext, "signal" | "context" | "idempotencyKey">,
  { ai }: SdkCall = {},
): AiToolOptions {
  const { options, toolsContext = {} } = ai ?? {};
  return {
    messages: [],
    ...options,
    toolCallId: `call_${idempotencyKey ?? randomHex(32)}`,
    abortSignal: signal,
    context: Object.hasOwn(toolsContext, name) ? toolsContext[name] : context,
  };
}

export function isAsyncIterable(value: unknown): value is AsyncIterable<unknown> {
  return typeof value === "object" && value !== null && Symbol.asyncIterator in value;
}

/** Each value replaces the one before it, as in the SDK. */
export async function lastOf(values: AsyncIterable<unknown>, { signal, progress }: ToolCallContext): Promise<unknown> {
  let last: unknown;
  let count = 0;
  for await (last of values) {
    signal.throwIfAborted();
    if (isBytes(last)) {
      const message = "The tool ran, but gave a stream of bytes, of which only the last chunk would be its result";
      throw Object.assign(new TypeError(message), { code: "INVALID_OUTPUT", effect: "unknown" });
    }
    progress(++count, undefined, typeof last === "string" ? last : undefined);
  }
  return last;
}

/** A script can pass on whatever it gets, so it gets what the tool's author lets a model see. */
export function outcomeOfModelOutput(output: ModelOutput, value: unknown): CallOutcome {
  switch (output.type) {
    case "text":
    case "json":
      return { kind: "value", value: output.value };
    case "content": {
      const result = { content: output.value.map(blockOfPart) };
      // The tools of the SDK's MCP client pass a server's failure on as content.
      return isRecord(value) && value.isError === true ? reportedFailure(result) : { kind: "result", result };
    }
    case "error-text":
    case "error-json":
    case "execution-denied": {
      const why = "value" in output ? output.value : (output.reason ?? "The tool refused the call");
      const text = typeof why === "string" ? why : JSON.stringify(why);
      return reportedFailure({ content: [{ type: "text", text }], ...(isRecord(why) && { structuredContent: why }) });
    }
    default:
      throw new TypeError("its toModelOutput gave none of the AI SDK's kinds of output");
  }
}

function blockOfPart(part: ContentBlock): ContentBlock {
  const { type, text, data, url, filename } = part;
  if (type === "text") return { type, text };
  const tagged = isRecord(data) && "type" in data ? data : undefined;
  if (tagged?.type === "text") return { type: "text", text: tagged.text };
  const source = tagged ? (tagged.data ?? tagged.url ?? tagged) : (data ?? url ?? part);
  return blockOfMedia({ source, mediaType: part.mediaType, filename });
}
