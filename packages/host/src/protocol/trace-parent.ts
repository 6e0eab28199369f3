import { context, propagation, trace } from "@opentelemetry/api";
import type { ServerContext } from "@modelcontextprotocol/server";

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
