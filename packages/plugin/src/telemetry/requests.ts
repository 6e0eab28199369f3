import { context as traceContext } from "@opentelemetry/api";
import type { FlowCtxOf, ToolContext, ToolEntry } from "codecall/host";
import { isRecord } from "../json.js";
import type { Ending } from "../runner/ending.js";
import { instruments } from "./instruments.js";
import { Operation, outcomeOfError, outcomeOfResult, type Outcome } from "./operation.js";

type CallState = FlowCtxOf<"tools:call-tool">["state"];

/** Each meta-tool call under way, by its flow's state and by its context. Empty while no SDK is registered. */
const requests = new WeakMap<CallState | ToolContext, { readonly operation: Operation; outcome?: Outcome }>();

const SCRIPT_ERRORS = {
  syntax: "SYNTAX_ERROR",
  refused: "ILLEGAL_ACCESS",
  tool: "TOOL_ERROR",
  threw: "SCRIPT_ERROR",
  unserializable: "UNSERIALIZABLE",
  timeout: "TIMEOUT",
} as const;

export function beginRequest(state: CallState, tool: ToolEntry): void {
  const operation = Operation.start(tool, traceContext.active(), instruments()?.requests);
  if (operation) requests.set(state, { operation });
}

export function isObserved(state: CallState): boolean {
  return requests.has(state);
}

export function executeInRequest(state: CallState, execute: () => Promise<void>): Promise<void> {
  const request = requests.get(state);
  if (!request || !state.toolContext) return execute();
  requests.set(state.toolContext, request);
  return request.operation.run(execute);
}

export function endRequest(state: CallState): void {
  const request = requests.get(state);
  const { error, rawOutput } = state;
  const asks = isRecord(rawOutput) && rawOutput.resultType === "input_required";
  request?.operation.end(
    error ? outcomeOfError(error) : (request.outcome ?? (asks ? "paused" : outcomeOfResult(rawOutput))),
  );
}

/** Its parent is named, since a script's requests arrive in the async context of whoever started its child. */
export function beginToolCall(context: ToolContext, tool: ToolEntry): Operation | undefined {
  const request = requests.get(context);
  return request && Operation.start(tool, request.operation.context, instruments()?.toolCalls);
}

/** A script's failure is a result of its meta-tool, so the flow cannot tell it from a success. */
export function noteScript(context: ToolContext, ending: Ending | "paused", calls = 0): void {
  const request = requests.get(context);
  if (!request) return;
  if (ending === "paused") return void (request.outcome = ending);
  request.operation.span.setAttribute("codecall.tool_calls", calls);
  if (ending.kind === "returned") return void (request.outcome = "ok");
  const error = ending.kind === "stopped" ? ending.breach.code : SCRIPT_ERRORS[ending.kind];
  request.outcome = { error };
  if (["stopped", "timeout", "refused"].includes(ending.kind) && error !== "CANCELLED") {
    instruments()?.breaches.add(1, { "error.type": error });
  }
}
