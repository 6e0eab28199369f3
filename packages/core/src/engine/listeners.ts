import { messageOf } from "../data/text.js";
import type { EngineEvent } from "../model/events.js";
import type { Logger } from "../model/logger.js";
import type { EngineRequest } from "../model/request.js";

/** Reads the stream of events, inside the request. `durationMs` is set for those that end something. */
export type EventListener = (event: EngineEvent, request: EngineRequest, durationMs: number | undefined) => void;

/** Calls an app's listener. A promise that it returns is not awaited, and its failure harms no call. */
export function notify<Value>(
  listener: (value: Value) => unknown,
  value: Value,
  logger: Logger,
  warning: string,
): void {
  const failed = (error: unknown): void => logger.warn(warning, { error: messageOf(error) });
  try {
    const returned = listener(value);
    if (returned instanceof Promise) returned.catch(failed);
  } catch (error) {
    failed(error);
  }
}
