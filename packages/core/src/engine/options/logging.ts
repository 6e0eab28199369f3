import { LOG_LEVELS, type LogLevel, type LogSink, type Logger } from "../../model/logger.js";

export interface LoggingOptions {
  /** Default `"warn"`. At `"info"`, every audit event is logged too. */
  readonly level?: LogLevel | "off";
  /** Default: `console.error` for every level, which leaves stdout to the app. */
  readonly logger?: LogSink;
}

export function createLogger({ level = "warn", logger: sink }: LoggingOptions, name: string): Logger {
  const enabled = (at: LogLevel): boolean => LOG_LEVELS.indexOf(at) >= LOG_LEVELS.indexOf(level);
  const writer =
    (at: LogLevel): LogSink[LogLevel] =>
    (message, fields) => {
      if (!enabled(at)) return;
      try {
        if (sink) sink[at](message, { logger: name, ...fields });
        else console.error("%s", `${name} ${at}: ${message}`, ...(fields ? [fields] : []));
      } catch (error) {
        console.error("CodeCall's logger failed:", error);
      }
    };
  const child = (inner: string): Logger => createLogger({ level, logger: sink }, `${name}:${inner}`);
  return { debug: writer("debug"), info: writer("info"), warn: writer("warn"), error: writer("error"), enabled, child };
}
