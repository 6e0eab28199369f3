import type { AuditEventListener } from "#core/plugin";

const subscriptions = new WeakMap<AuditLoggerService, Set<AuditEventListener>>();

/** A server's audit events. Get it with `this.get(AuditLoggerService)`, or inject it into a provider. */
export class AuditLoggerService {
  /**
   * Calls `listener` inside the request, for every event from now on. A promise that it returns is not awaited, and
   * its failure harms no call. Returns the function that unsubscribes.
   */
  subscribe(listener: AuditEventListener): () => void {
    const subscription: AuditEventListener = (event) => listener(event);
    listenersOf(this).add(subscription);
    return () => void listenersOf(this).delete(subscription);
  }
}

export function listenersOf(audit: AuditLoggerService): Set<AuditEventListener> {
  const listeners = subscriptions.get(audit) ?? new Set();
  subscriptions.set(audit, listeners);
  return listeners;
}
