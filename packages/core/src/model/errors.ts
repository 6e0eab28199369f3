import { ERROR_TABLE, type ErrorCode, type ErrorEntry } from "./error-codes.js";
import type { Logger } from "./logger.js";

export type { ErrorCode };

/** The catalogue's entry for a code. A tool may give a code of its own, which has none. */
export function errorEntry(code: string): ErrorEntry | undefined {
  return Object.hasOwn(ERROR_TABLE, code) ? ERROR_TABLE[code as ErrorCode] : undefined;
}

/** A limit or a fault that ends the whole script. The script never sees it, so it cannot catch it. */
export class StopError extends Error {
  constructor(
    readonly code: ErrorCode,
    message: string,
    readonly retryAfterSeconds?: number,
  ) {
    super(message);
  }
}

export function unreadableRequest(): StopError {
  return new StopError("SANDBOX_CRASHED", "The sandbox sent an unreadable request.");
}

/** What was thrown while a script's request was handled. Anything unforeseen is for the operator's log alone. */
export function toStopError(error: unknown, logger: Logger): StopError {
  if (error instanceof StopError) return error;
  logger.error("A script's request could not be handled", { error });
  return new StopError("INTERNAL_ERROR", "The server could not handle one of the script's requests. Its log says why.");
}
