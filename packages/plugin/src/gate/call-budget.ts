import { RateLimitError, createGuardManager, type GuardManager, type Scope, type ToolContext } from "codecall/host";

const ownGuards = new WeakMap<Scope, Promise<GuardManager>>();

/**
 * The function that takes one call from a caller's `vm.callsPerMinute`, or undefined if there is no such budget.
 * It counts in the server's `throttle.storage`, so the budget holds across instances.
 */
export function callBudget({ scope, caller }: ToolContext, perMinute: number): (() => Promise<void>) | undefined {
  if (perMinute === Infinity) return undefined;
  const limit = { maxRequests: perMinute, windowMs: 60_000, partitionBy: (): string => caller ?? "anonymous" };
  const take = (guards: GuardManager): ReturnType<GuardManager["checkRateLimit"]> =>
    guards.checkRateLimit("codecall:calls-per-minute", limit);
  return async () => {
    let verdict = await take(scope.guards);
    // The server's guards count nothing under `throttle: { enabled: false }`, which says nothing of this budget.
    if (verdict.remaining === Infinity) {
      const guards = ownGuards.get(scope) ?? createGuardManager({ config: {} });
      ownGuards.set(scope, guards);
      verdict = await take(await guards);
    }
    if (!verdict.allowed) throw new RateLimitError(Math.ceil((verdict.retryAfterMs ?? verdict.resetMs) / 1000));
  };
}
