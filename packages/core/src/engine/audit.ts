import { redactError } from "../data/redact.js";
import { digest, messageOf } from "../data/text.js";
import type { EngineEvent, ToolCall } from "../model/events.js";
import type { Logger } from "../model/logger.js";
import type { EngineRequest } from "../model/request.js";
import type { ScriptEnd } from "../model/script-end.js";
import { notify, type EventListener } from "./listeners.js";

/** The values that the `type` of an audit event can have. */
export const AUDIT_EVENT_TYPES = Object.freeze({
  EXECUTION_START: "codecall:execution:start",
  EXECUTION_SUCCESS: "codecall:execution:success",
  EXECUTION_FAILURE: "codecall:execution:failure",
  EXECUTION_TIMEOUT: "codecall:execution:timeout",
  EXECUTION_PAUSED: "codecall:execution:paused",
  TOOL_CALL_START: "codecall:tool:call:start",
  TOOL_CALL_SUCCESS: "codecall:tool:call:success",
  TOOL_CALL_FAILURE: "codecall:tool:call:failure",
  TOOL_CALL_REPLAYED: "codecall:tool:call:replayed",
  SECURITY_SELF_REFERENCE: "codecall:security:self-reference",
  SECURITY_ACCESS_DENIED: "codecall:security:access-denied",
  SECURITY_AST_BLOCKED: "codecall:security:ast-blocked",
  SECURITY_SUSPICIOUS_PATTERN: "codecall:security:suspicious-pattern",
  SEARCH_PERFORMED: "codecall:search:performed",
  DESCRIBE_PERFORMED: "codecall:describe:performed",
  INVOKE_PERFORMED: "codecall:invoke:performed",
  APPROVAL_REQUESTED: "codecall:approval:requested",
  APPROVAL_GRANTED: "codecall:approval:granted",
  APPROVAL_DECLINED: "codecall:approval:declined",
  APPROVAL_UNAVAILABLE: "codecall:approval:unavailable",
  RUN_SAVED: "codecall:run:saved",
  RUN_RESUMED: "codecall:run:resumed",
} as const);

export type AuditEventType = (typeof AUDIT_EVENT_TYPES)[keyof typeof AUDIT_EVENT_TYPES];

/** Never holds a script's text, or a tool's arguments or result. */
export interface AuditEvent {
  readonly type: AuditEventType;
  /** ISO 8601. */
  readonly timestamp: string;
  /** Shared by the events of one request. */
  readonly executionId: string;
  /**
   * Set when the caller is signed in: `user:<subject>`, with `#<issuer>` if its token has one, or `key:<hash of the API
   * key>`. For `createCodeCall`, the request's `caller`.
   */
  readonly caller?: string;
  readonly durationMs?: number;
  readonly data: Readonly<Record<string, unknown>>;
}

export type AuditEventListener = (event: AuditEvent) => unknown;

const MAX_TEXT_LENGTH = 200;
const MAX_NAMES = 10;
/** Holds no path and no stack, and fits. */
const PLAIN_NAME = /^[\w.:-]{0,200}$/;

type Entry = readonly [type: keyof typeof AUDIT_EVENT_TYPES, data: Record<string, unknown>];

/** Turns the stream into audit events, which go to the log and to each of `listeners` as it is at the time. */
export function auditListener(logger: Logger, listeners: ReadonlySet<AuditEventListener>): EventListener {
  const scripts = new WeakMap<EngineRequest, { readonly text: string; fields?: Entry[1] }>();
  /** Hashed once, and only when somebody listens. */
  const fieldsOfScript = (request: EngineRequest): Entry[1] => {
    const script = scripts.get(request);
    if (!script) return {};
    return (script.fields ??= { scriptHash: `sh_${digest(script.text, 16)}`, scriptLength: script.text.length });
  };
  return (event, request, durationMs) => {
    if (event.type === "script:start") scripts.set(request, { text: event.script });
    const logs = logger.enabled("info");
    const entry = logs || listeners.size > 0 ? entryOf(event, request, fieldsOfScript(request)) : undefined;
    if (!entry) return;
    const [type, data] = entry;
    const fields: { -readonly [Name in keyof AuditEvent]?: AuditEvent[Name] } = {
      type: AUDIT_EVENT_TYPES[type],
      timestamp: timestamp(),
      executionId: request.id,
    };
    if (request.caller.signedIn) fields.caller = request.caller.name;
    if (durationMs !== undefined) fields.durationMs = durationMs;
    const shown: Entry[1] = {};
    for (const key in data) shown[key] = bounded(data[key]);
    fields.data = Object.freeze(shown);
    // Each field that an event must have has been set.
    const audited = Object.freeze(fields as AuditEvent);
    if (logs) logger.info(audited.type, { ...audited });
    for (const listener of listeners) notify(listener, audited, logger, "An audit listener failed");
  };
}

function entryOf(event: EngineEvent, request: EngineRequest, script: Entry[1]): Entry | undefined {
  const [run, readOnly] = [request.run?.key, request.readOnly];
  switch (event.type) {
    case "search":
      return ["SEARCH_PERFORMED", { queryLength: event.queries.join(" ").length, resultCount: event.resultCount }];
    case "describe":
      return [
        "DESCRIBE_PERFORMED",
        { toolCount: event.toolNames.length, toolNames: event.toolNames.slice(0, MAX_NAMES) },
      ];
    case "invoke":
      return ["INVOKE_PERFORMED", { toolName: event.toolName, success: event.success }];
    case "script:start":
      return ["EXECUTION_START", readOnly ? { ...script, readOnly } : script];
    case "script:end": {
      const [type, data] = closingEntry(event.end, event.callCount);
      return [type, { ...script, ...data }];
    }
    case "script:paused":
      return ["EXECUTION_PAUSED", script];
    case "script:error":
      return ["EXECUTION_FAILURE", { ...script, error: messageOf(event.error) }];
    case "script:refused":
      return ["SECURITY_AST_BLOCKED", { blocked: event.code, reason: event.reason }];
    case "call:start":
      return callEntry("TOOL_CALL_START", event.call);
    case "call:success":
      return callEntry("TOOL_CALL_SUCCESS", event.call);
    case "call:failure":
      return callEntry("TOOL_CALL_FAILURE", event.call, event.code);
    case "call:replayed":
      return callEntry("TOOL_CALL_REPLAYED", event.call, event.code);
    case "access:refused":
      return [
        event.code === "SELF_REFERENCE" ? "SECURITY_SELF_REFERENCE" : "SECURITY_ACCESS_DENIED",
        { blocked: event.name, reason: event.reason },
      ];
    case "pattern": {
      const { type: _, ...data } = event;
      return ["SECURITY_SUSPICIOUS_PATTERN", data];
    }
    case "approval": {
      const { step, toolNames } = event;
      const data = { run, callCount: toolNames.length, toolNames: [...new Set(toolNames)].slice(0, MAX_NAMES) };
      if (step === "allow" || step === "allow-tool") return ["APPROVAL_GRANTED", { ...data, answer: step }];
      return [
        step === "decline" ? "APPROVAL_DECLINED" : step === "requested" ? "APPROVAL_REQUESTED" : "APPROVAL_UNAVAILABLE",
        data,
      ];
    }
    case "run:saved":
      return ["RUN_SAVED", { run }];
    case "run:resumed":
      return ["RUN_RESUMED", { run, edited: event.edited }];
    case "run:start":
    case "run:end":
    case "script:answered":
    case "call:refused":
      return undefined;
  }
}

function closingEntry(end: ScriptEnd, toolCallCount: number): Entry {
  if (end.kind === "returned") return ["EXECUTION_SUCCESS", { toolCallCount }];
  if (end.kind === "timeout") return ["EXECUTION_TIMEOUT", {}];
  if (end.kind === "stopped") return ["EXECUTION_FAILURE", { error: end.error.message }];
  if (end.kind === "unserializable" && end.nonFinite)
    return ["EXECUTION_FAILURE", { error: `Tool output validation failed (${end.nonFinite})` }];
  // A tool's own explanation may quote its arguments, which no event holds.
  const error = end.kind === "tool" ? `Tool "${end.error.toolName}" failed: ${end.error.code}` : end.message;
  return ["EXECUTION_FAILURE", { error }];
}

/** A lone call has no audit event but its meta-tool's. */
function callEntry(type: Entry[0], { name, ordinal }: ToolCall, errorCode?: string): Entry | undefined {
  return ordinal === undefined
    ? undefined
    : [type, { toolName: name, callDepth: ordinal, ...(errorCode && { errorCode }) }];
}

/** Names and reasons can come from a model, so each is cut to size. */
function bounded(value: unknown): unknown {
  if (Array.isArray(value)) return Object.freeze(value.map(bounded));
  return typeof value !== "string" || PLAIN_NAME.test(value) ? value : redactError(value, MAX_TEXT_LENGTH);
}

let latest = { second: NaN, text: "" };

/** Formatting a date costs more than the rest of an event, and many fall in one second. */
function timestamp(): string {
  const now = Date.now();
  const second = Math.floor(now / 1000);
  if (latest.second !== second) latest = { second, text: new Date(now).toISOString().slice(0, -"000Z".length) };
  return `${latest.text}${String(now - second * 1000).padStart(3, "0")}Z`;
}
