import {
  context,
  createTraceState,
  isSpanContextValid,
  propagation,
  trace,
  type SpanContext,
} from "@opentelemetry/api";
import type { ServerContext } from "@modelcontextprotocol/server";

const TRACEPARENT = /^(?!ff)[\da-f]{2}-([\da-f]{32})-([\da-f]{16})-([\da-f]{2})(-|$)/;

/** The client's span. It is read here because without an SDK, `propagation` reads nothing. */
export function clientsSpan({ mcpReq, http }: ServerContext): SpanContext | undefined {
  const inMeta = typeof mcpReq._meta?.traceparent === "string";
  const field = (name: string): unknown => (inMeta ? mcpReq._meta?.[name] : http?.req?.headers.get(name));
  const [, traceId, spanId, flags] = TRACEPARENT.exec(String(field("traceparent"))) ?? [];
  if (!traceId || !spanId || !flags) return undefined;
  const state = field("tracestate");
  const traceState = typeof state === "string" ? createTraceState(state) : undefined;
  const span = { traceId, spanId, traceFlags: Number.parseInt(flags, 16), traceState, isRemote: true };
  return isSpanContextValid(span) ? span : undefined;
}

/** Runs `task` inside the client's trace: the one in the request's `_meta`, else the one in its HTTP headers. */
export function inClientsTrace<Result>({ mcpReq, http }: ServerContext, task: () => Result): Result {
  const { traceparent, tracestate } = mcpReq._meta ?? {};
  if (typeof traceparent === "string") return continueTrace(traceparent, tracestate, task);
  const headers = http?.req?.headers;
  const fromHeader = headers?.get("traceparent");
  // With a span active, the app's HTTP instrumentation has read the header already.
  if (!fromHeader || trace.getActiveSpan()) return task();
  return continueTrace(fromHeader, headers?.get("tracestate"), task);
}

function continueTrace<Result>(traceparent: string, tracestate: unknown, task: () => Result): Result {
  const carrier = { traceparent, ...(typeof tracestate === "string" && { tracestate }) };
  return context.with(propagation.extract(context.active(), carrier), task);
}
