export const LOG_LEVELS = ["debug", "info", "warn", "error", "off"] as const;
export type LogLevel = Exclude<(typeof LOG_LEVELS)[number], "off">;

/** Where log lines go. `console` is one. */
export type LogSink = Record<LogLevel, (message: string, fields?: Record<string, unknown>) => void>;

export interface Logger extends LogSink {
  /** A logger whose lines carry `name` in their `logger` field. */
  child(name: string): Logger;
  enabled(level: LogLevel): boolean;
}
