import { rateLimited, type RequestOrigin } from "#core/plugin";
import type { FailedOutcome } from "#core/sources";
import type { Scope } from "codecall/host";
import { failureOfError } from "./failures.js";

/** Counts `vm.callsPerMinute` where the server's rate limits are counted, so that it holds across instances. */
export async function spendCall(
  { guards }: Scope,
  { caller }: RequestOrigin,
  perMinute: number,
): Promise<FailedOutcome | undefined> {
  const limit = { maxRequests: perMinute, windowMs: 60_000, partitionBy: (): string => caller.id ?? "anonymous" };
  try {
    const verdict = await guards.checkRateLimit("codecall:calls-per-minute", limit);
    return verdict.allowed ? undefined : rateLimited(verdict.retryAfterMs ?? verdict.resetMs);
  } catch (error) {
    return failureOfError(error);
  }
}
