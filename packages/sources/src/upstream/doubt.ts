// The signs by which an HTTP request that failed is known to have had no effect. Without one, it is in doubt.
import { systemCodeOf } from "./system-errors.js";

/** Statuses below 500 that may follow the work: "see other", and a proxy's timeouts. */
const AFTER_WORK = new Set([303, 408, 499]);
const NEVER_CONNECTED = new Set(["ECONNREFUSED", "ENOTFOUND", "EAI_AGAIN", "UND_ERR_CONNECT_TIMEOUT"]);

export function isRefusal(status: number): boolean {
  return status < 500 && !AFTER_WORK.has(status);
}

export function neverConnected(error: unknown): boolean {
  return NEVER_CONNECTED.has(systemCodeOf(error) ?? "");
}
