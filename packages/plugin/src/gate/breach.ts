import type { Logger } from "codecall/host";

/** A limit or a fault that ends the whole script. The script never sees it, so it cannot catch it. */
export class Breach extends Error {
  constructor(
    readonly code: string,
    message: string,
    /** The error's name in a result, where it has one of its own. */
    readonly shownName?: string,
  ) {
    super(message);
  }
}

export function unreadableRequest(): Breach {
  return new Breach("SANDBOX_CRASHED", "The sandbox sent an unreadable request.");
}

/** What was thrown while a script's request was handled. Anything unforeseen is for the operator's log alone. */
export function toBreach(error: unknown, logger: Logger): Breach {
  if (error instanceof Breach) return error;
  logger.error("A script's request could not be handled", { error });
  return new Breach("INTERNAL_ERROR", "The server could not handle one of the script's requests. Its log says why.");
}
