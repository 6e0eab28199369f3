import { writeLogLine } from "#host/platform";
import { McpError, errorIdOf, messageOf } from "./errors.js";

export const LOG_LEVELS = ["debug", "info", "warn", "error", "off"] as const;
export type LogLevel = Exclude<(typeof LOG_LEVELS)[number], "off">;
/** The values of `logging.level`, under FrontMCP's names. */
export const LogLevel = {
  Debug: "debug",
  Verbose: "debug",
  Info: "info",
  Warn: "warn",
  Error: "error",
  Off: "off",
} as const;
type Fields = Record<string, unknown>;

/** Where log lines go. `console` is one. */
export type LogSink = Record<LogLevel, (message: string, fields?: Fields) => void>;

export interface Logger extends LogSink {
  /** A logger whose lines carry `name` in their `logger` field. */
  child(name: string): Logger;
  enabled(level: LogLevel): boolean;
}

export interface LoggingOptions {
  /** Default `"info"`. */
  level?: LogLevel | "off";
  /** Default: one JSON object a line, on stderr. */
  logger?: LogSink;
  /**
   * Makes the line for stderr in place of the JSON, or none. Only the command uses it.
   * @internal
   */
  format?: (level: LogLevel, message: string, fields?: Fields) => string | undefined;
}

export function createLogger(options: LoggingOptions = {}, name?: string): Logger {
  const { level = "info", logger: sink, format = jsonLine } = options;
  const threshold = LOG_LEVELS.indexOf(level);
  const enabled = (at: LogLevel): boolean => LOG_LEVELS.indexOf(at) >= threshold;
  const writer = (at: LogLevel): LogSink[LogLevel] => {
    if (!enabled(at)) return () => {};
    return (message, given) => {
      const fields = name === undefined ? given : { logger: name, ...given };
      try {
        if (sink) return void sink[at](message, fields ?? {});
        const line = format(at, message, fields);
        if (line !== undefined) writeLogLine(line);
      } catch (error) {
        writeLogLine(jsonLine(at, message, { logger: name, loggingFailed: messageOf(error) }));
      }
    };
  };
  return {
    debug: writer("debug"),
    info: writer("info"),
    warn: writer("warn"),
    error: writer("error"),
    enabled,
    child: (child) => createLogger(options, name === undefined ? child : `${name}:${child}`),
  };
}

/** An internal failure is logged whole, under the id that the client gets. A public one is routine. */
export function logFailure(logger: Logger, message: string, error: Error, fields: Fields): void {
  if (error instanceof McpError && error.isPublic) logger.debug(message, { ...fields, code: error.code });
  else logger.error(message, { ...fields, errorId: errorIdOf(error), error });
}

function jsonLine(level: LogLevel, message: string, fields: Fields | undefined): string {
  const head = { time: new Date().toISOString(), level, message };
  // The head comes first in the line, and no field can overwrite it.
  return JSON.stringify(Object.assign({ ...head }, fields, head), loggable);
}

function loggable(_key: string, value: unknown): unknown {
  if (typeof value === "bigint") return String(value);
  if (!(value instanceof Error)) return value;
  return { name: value.name, message: value.message, stack: value.stack, cause: value.cause };
}
