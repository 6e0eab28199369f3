// A meta-tool's span runs from where the host finds the tool to where it answers, so that a request which a guard
// refuses has one too.
import { failureOutcome, isRecord, startRequestSpan, type RequestSpan, type SpanOutcome } from "#core/plugin";
import { McpError, type FlowCtxOf, type ToolContext, type ToolEntry } from "codecall/host";

type CallState = FlowCtxOf<"tools:call-tool">["state"];

/** Each meta-tool call under way, by its flow's state and by its context. Empty while no SDK is registered. */
const spans = new WeakMap<CallState | ToolContext, RequestSpan>();

export function beginSpan(state: CallState, tool: ToolEntry): void {
  const span = startRequestSpan(tool.name);
  if (span) spans.set(state, span);
}

export function spanOf(call: CallState | ToolContext): RequestSpan | undefined {
  return spans.get(call);
}

export function executeInSpan(state: CallState, execute: () => Promise<void>): Promise<void> {
  const span = spans.get(state);
  if (!span || !state.toolContext) return execute();
  spans.set(state.toolContext, span);
  return span.operation.run(execute);
}

export function endSpan(state: CallState): void {
  const span = spans.get(state);
  const { error, rawOutput } = state;
  if (error) span?.operation.end(failureOutcome(error instanceof McpError ? error.code : "SERVER_ERROR"));
  else span?.operation.end(span.scriptOutcome ?? outcomeOfResult(rawOutput));
}

function outcomeOfResult(result: unknown): SpanOutcome {
  if (!isRecord(result)) return "ok";
  if (result.resultType === "input_required") return "paused";
  return result.isError === true ? failureOutcome(isRecord(result._meta) && result._meta.code) : "ok";
}
