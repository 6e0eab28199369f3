// The span of a request to a server, as OpenTelemetry's conventions for MCP have it, and the trace context that goes
// with the request. A span holds no argument, URI or message.
import { InMemoryTransport, ProtocolError, type Client } from "@modelcontextprotocol/client";
import { SpanKind, SpanStatusCode, context, isSpanContextValid, trace } from "@opentelemetry/api";
import type { Attributes, SpanContext } from "@opentelemetry/api";
import type { CallOutcome } from "codecall/core";
import type { Address, Command } from "./options.js";

export interface TracedRequest {
  readonly method: string;
  readonly tool?: string;
  /** Default: the active span. */
  readonly parent: SpanContext | undefined;
  readonly target: Command | Address | undefined;
}

/**
 * `send` never rejects, and puts `meta` in the request's `_meta`. With no SDK registered, that is the parent's own
 * context, so a client's trace still reaches the server.
 */
export async function inClientSpan(
  client: Client,
  { method, tool, parent, target }: TracedRequest,
  send: (meta: Record<string, string>) => Promise<CallOutcome>,
): Promise<CallOutcome> {
  const outer = parent ? trace.setSpanContext(context.active(), parent) : context.active();
  // A server in this process is no remote peer, and its own spans nest under the call as a tool's do.
  if (client.transport instanceof InMemoryTransport) return send(metaOf(trace.getSpanContext(outer)));
  const attributes = {
    "mcp.method.name": method,
    "mcp.protocol.version": client.getNegotiatedProtocolVersion(),
    "gen_ai.tool.name": tool,
    ...(target && networkOf(target)),
  };
  const name = tool === undefined ? method : `${method} ${tool}`;
  const span = trace.getTracer("codecall").startSpan(name, { kind: SpanKind.CLIENT, attributes }, outer);
  const outcome = await context.with(trace.setSpan(outer, span), () => send(metaOf(span.spanContext())));
  if (outcome.kind === "failure") {
    const status = outcome.cause instanceof ProtocolError ? String(outcome.cause.code) : undefined;
    const type = outcome.result ? "tool_error" : (status ?? outcome.code);
    span.setAttributes({ "error.type": type, "rpc.response.status_code": status });
    span.setStatus({ code: SpanStatusCode.ERROR });
  }
  span.end();
  return outcome;
}

function metaOf(span: SpanContext | undefined): Record<string, string> {
  if (!span || !isSpanContextValid(span)) return {};
  const tracestate = span.traceState?.serialize();
  const flags = span.traceFlags.toString(16).padStart(2, "0");
  return { traceparent: `00-${span.traceId}-${span.spanId}-${flags}`, ...(tracestate && { tracestate }) };
}

function networkOf(target: Command | Address): Attributes {
  if (target.kind === "stdio") return { "network.transport": "pipe" };
  const { hostname, port, protocol } = target.url;
  return {
    "network.transport": "tcp",
    "network.protocol.name": "http",
    "server.address": hostname,
    "server.port": Number(port || (protocol === "https:" ? 443 : 80)),
  };
}
