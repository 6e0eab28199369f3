// A meta-tool's span runs from where the host finds the tool to where it answers, so that a request which a guard
// refuses has one too.
import { failureOutcome, isRecord, startRequestSpan, type RequestSpan, type SpanOutcome } from "#core/plugin";
import type { Attributes } from "@opentelemetry/api";
import { McpError, type FlowCtxOf, type ToolContext, type ToolEntry } from "codecall/host";

type CallState = FlowCtxOf<"tools:call-tool">["state"];

const MAX_ID_CHARS = 64;

/** Each meta-tool call under way, by its flow's state and by its context. Empty while no SDK is registered. */
const spans = new WeakMap<CallState | ToolContext, RequestSpan>();

export function beginSpan(state: CallState, tool: ToolEntry): void {
  const span = startRequestSpan(tool.name, state.rpc && attributesOf(state.rpc));
  if (span) spans.set(state, span);
}

/** OpenTelemetry's for MCP, less the session's id, which would let its reader use the session. */
function attributesOf({ id, protocolVersion, transport }: NonNullable<CallState["rpc"]>): Attributes {
  return {
    "mcp.method.name": "tools/call",
    "mcp.protocol.version": protocolVersion,
    "jsonrpc.request.id": String(id).slice(0, MAX_ID_CHARS),
    ...(transport === "stdio" && { "network.transport": "pipe" }),
    ...(transport === "http" && { "network.transport": "tcp", "network.protocol.name": "http" }),
  };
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
