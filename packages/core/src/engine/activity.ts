import type { EngineEvent, ScriptAnswer, ToolCall } from "../model/events.js";
import type { Logger } from "../model/logger.js";
import type { EngineRequest } from "../model/request.js";
import { notify, type EventListener } from "./listeners.js";

interface CallFields {
  /** The tool's app, if it has one. */
  readonly server: string | undefined;
  /** Its name, without `<server>.` in front. */
  readonly tool: string;
  readonly input: unknown;
  readonly ok: boolean;
  /** The failure's code. */
  readonly error?: string;
}

type Fields = ({ readonly type: "execution" } & ScriptAnswer) | ({ readonly type: "tool_call" } & CallFields);

/** A script or a tool call that has ended. Unlike an audit event, it holds the script's text and the arguments. */
export type ActivityRecord = Fields & {
  /** A UUID that the records of one request share. */
  readonly executionId: string;
  /** The same in every request of one run. A client's direct call of a listed tool has none. */
  readonly runId: string | undefined;
  readonly caller: string | undefined;
  readonly durationMs: number;
};

export type ActivityListener = (record: ActivityRecord) => unknown;

export function activityListener(logger: Logger, listener: ActivityListener): EventListener {
  const ids = new WeakMap<EngineRequest, string>();
  return (event, request, durationMs = 0) => {
    const fields = fieldsOf(event);
    if (!fields) return;
    const executionId = ids.get(request) ?? crypto.randomUUID();
    ids.set(request, executionId);
    const record = { executionId, caller: request.caller.name, ...fields, durationMs, runId: request.run?.id };
    notify(listener, record, logger, "An activity listener failed");
  };
}

function fieldsOf(event: EngineEvent): Fields | undefined {
  switch (event.type) {
    case "script:answered":
      return { type: "execution", ...event.answer };
    case "call:success":
      return callFields(event.call, undefined);
    case "call:failure":
      // A tool's own report may carry any code.
      return callFields(event.call, event.outcome.result ? "UPSTREAM_ERROR" : (event.outcome.code ?? event.code));
    case "call:refused":
      return {
        type: "tool_call",
        server: event.server,
        tool: event.tool,
        input: event.input,
        ok: false,
        error: event.code,
      };
    default:
      return undefined;
  }
}

function callFields({ tool: { name, appId }, input }: ToolCall, error: string | undefined): Fields {
  const tool = appId !== undefined && name.startsWith(`${appId}.`) ? name.slice(appId.length + 1) : name;
  return { type: "tool_call", server: appId, tool, input, ok: error === undefined, error };
}
