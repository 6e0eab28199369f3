import type { Logger } from "codecall/host";
import { redactError } from "./redact.js";
import { messageOf } from "./text.js";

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
  /** Set when the caller is signed in. */
  readonly caller?: string;
  readonly durationMs?: number;
  readonly data: Readonly<Record<string, unknown>>;
}

export type AuditEventListener = (event: AuditEvent) => unknown;

/** Records one event of one request. `since` is the `performance.now()` from which its duration counts. */
export type Trail = (type: keyof typeof AUDIT_EVENT_TYPES, data: Record<string, unknown>, since?: number) => void;

const MAX_TEXT_LENGTH = 200;
const listeners = new WeakMap<AuditLoggerService, Set<{ listener: AuditEventListener }>>();
let executions = 0;

/** A server's audit events. Get it with `this.get(AuditLoggerService)`, or inject it into a provider. */
export class AuditLoggerService {
  constructor() {
    listeners.set(this, new Set());
  }

  /**
   * Calls `listener` inside the request, for every event from now on. A promise that it returns is not awaited, and
   * its failure harms no call. Returns the function that unsubscribes.
   */
  subscribe(listener: AuditEventListener): () => void {
    const subscription = { listener };
    listeners.get(this)?.add(subscription);
    return () => void listeners.get(this)?.delete(subscription);
  }
}

export function openTrail(audit: AuditLoggerService, logger: Logger, caller: string | undefined): Trail {
  const executionId = `exec_${Date.now().toString(36)}_${(++executions).toString(36)}_${Math.random().toString(36).slice(2, 10)}`;
  const subscriptions = listeners.get(audit) ?? new Set();
  const failed = (error: unknown): void => logger.warn("An audit listener failed", { error: messageOf(error) });

  return (type, data, since) => {
    const logs = logger.enabled("info");
    if (!logs && subscriptions.size === 0) return;
    const event: AuditEvent = Object.freeze({
      type: AUDIT_EVENT_TYPES[type],
      timestamp: new Date().toISOString(),
      executionId,
      ...(caller !== undefined && { caller }),
      ...(since !== undefined && { durationMs: Math.round(performance.now() - since) }),
      data: Object.freeze(Object.fromEntries(Object.entries(data).map(([key, value]) => [key, bounded(value)]))),
    });
    if (logs) logger.info(event.type, { ...event });
    for (const { listener } of subscriptions) {
      try {
        const returned = listener(event);
        if (returned instanceof Promise) returned.catch(failed);
      } catch (error) {
        failed(error);
      }
    }
  };
}

/** Names and reasons can come from a model, so each is cut to size. */
function bounded(value: unknown): unknown {
  if (Array.isArray(value)) return Object.freeze(value.map(bounded));
  return typeof value === "string" ? redactError(value, MAX_TEXT_LENGTH) : value;
}
