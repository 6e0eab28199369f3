// Follows the stream of events with a span for each tool call, below the span of its meta-tool.
import { context as traceContext, isSpanContextValid, type Attributes, type SpanContext } from "@opentelemetry/api";
import type { ToolCall } from "../../model/events.js";
import type { EngineRequest } from "../../model/request.js";
import { failureOfEnd, type ScriptEnd } from "../../model/script-end.js";
import type { EventListener } from "../listeners.js";
import { instruments } from "./instruments.js";
import { Operation, failureOutcome, type SpanOutcome } from "./operation.js";

/** The span of one meta-tool call. Whoever serves the call starts and ends it, so that it covers their own checks too. */
export interface RequestSpan {
  readonly operation: Operation;
  /** How its script ended. That is a result of the meta-tool, which its server cannot tell from a success. */
  scriptOutcome?: SpanOutcome;
}

// Both are empty while no SDK is registered.
const requests = new WeakMap<EngineRequest, RequestSpan>();
const calls = new WeakMap<ToolCall, Operation>();

/** Undefined when nothing would record it. */
export function startRequestSpan(toolName: string, served?: Attributes): RequestSpan | undefined {
  const operation = Operation.start(toolName, traceContext.active(), instruments()?.requests, served);
  return operation && { operation };
}

export function traceRequest(request: EngineRequest, span: RequestSpan): void {
  requests.set(request, span);
}

/** Makes the call's span the parent of whatever its tool traces. */
export function inCallSpan<Result>(call: ToolCall, send: (span?: SpanContext) => Result): Result {
  const operation = calls.get(call);
  if (!operation) return send();
  const span = operation.span.spanContext();
  return operation.run(() => send(isSpanContextValid(span) ? span : undefined));
}

export const telemetryListener: EventListener = (event, request) => {
  const span = requests.get(request);
  if (!span) return;
  switch (event.type) {
    case "call:start": {
      // Its parent is named, since a script's requests arrive in the async context of whoever started its child.
      const operation = Operation.start(event.call.tool.name, span.operation.context, instruments()?.toolCalls);
      return void (operation && calls.set(event.call, operation));
    }
    case "call:success":
      return calls.get(event.call)?.end("ok");
    case "call:failure":
      return calls.get(event.call)?.end(failureOutcome(event.outcome.code));
    case "script:paused":
      return void (span.scriptOutcome = "paused");
    case "script:end":
      span.operation.span.setAttribute("codecall.tool_calls", event.callCount);
      span.scriptOutcome = countScript(event.end);
  }
};

function countScript(end: ScriptEnd): SpanOutcome {
  if (end.kind === "returned") return "ok";
  const error = end.kind === "tool" ? "TOOL_ERROR" : failureOfEnd(end).code;
  if (["stopped", "timeout", "refused"].includes(end.kind) && error !== "CANCELLED") {
    instruments()?.breaches.add(1, { "error.type": error });
  }
  return { error };
}
