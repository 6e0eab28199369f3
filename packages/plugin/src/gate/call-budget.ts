import { RateLimitError, type ToolContext } from "codecall/host";

/**
 * The function that takes one call from a caller's `vm.callsPerMinute`, or undefined if there is no such budget.
 * It counts where the server's rate limits do, so the budget holds across instances.
 */
export function callBudget({ scope, caller }: ToolContext, perMinute: number): (() => Promise<void>) | undefined {
  if (perMinute === Infinity) return undefined;
  const limit = { maxRequests: perMinute, windowMs: 60_000, partitionBy: (): string => caller ?? "anonymous" };
  return async () => {
    const verdict = await scope.guards.checkRateLimit("codecall:calls-per-minute", limit);
    if (!verdict.allowed) throw new RateLimitError(Math.ceil((verdict.retryAfterMs ?? verdict.resetMs) / 1000));
  };
}
