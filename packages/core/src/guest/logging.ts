import type { GuestRuntime } from "./runtime.js";

/** `mcpLog` and `mcpNotify`. */
export function logGlobals(runtime: GuestRuntime): void {
  const { stringify } = JSON;
  const StringClass = String;

  const show = (value: unknown): string => {
    if (typeof value !== "object" || value === null) return StringClass(value).slice(0, 4000);
    const limits = { rules: "converted", maxDepth: 20, maxProperties: null, maxChars: 4000 } as const;
    return runtime.unwatched(() => runtime.serialize(value, limits)).json ?? "[too large to log]";
  };

  runtime.define("mcpLog", (level: unknown, message?: unknown, metadata?: unknown): void => {
    const known = level === "debug" || level === "info" || level === "warn" || level === "error";
    // A lone argument is the message.
    const line = known ? [level, show(message)] : ["info", show(message ?? level)];
    runtime.bridge.notice("mcpLog", stringify(metadata === undefined ? line : [...line, show(metadata)]));
  });
  runtime.define("mcpNotify", (event: unknown, payload?: unknown): void => {
    runtime.bridge.notice("mcpNotify", stringify(["debug", show(event), show(payload)]));
  });
}

export function consoleGlobal(runtime: GuestRuntime): void {
  const { stringify } = JSON;
  const limits = { rules: "converted", maxDepth: 20, maxProperties: null, maxChars: 100_000 } as const;

  const show = (value: unknown): string => runtime.unwatched(() => format(value));
  const format = (value: unknown): string => {
    if (value instanceof Error) return `${value.name}: ${value.message}`;
    if (typeof value !== "object" || value === null) return String(value);
    if (value instanceof Promise) return "[a Promise that was not awaited]";
    const { json, problem } = runtime.serialize(value, limits);
    return json ?? (problem === "size" || problem === "depth" ? "[too large to log]" : `[holds ${problem}]`);
  };

  const writer =
    (level: string) =>
    (...values: unknown[]): void => {
      const rest = values.slice(1);
      const fill = (mark: string): string => (rest.length > 0 ? show(rest.shift()) : mark);
      const first = values
        .slice(0, 1)
        .map((value) => (typeof value === "string" ? value.replace(/%[sdifoOj]/g, fill) : show(value)));
      runtime.bridge.notice("console", stringify([level, [...first, ...rest.map(show)].join(" ").slice(0, 8001)]));
    };

  const [info, error] = [writer("info"), writer("error")];
  const ignore = (): void => undefined;
  runtime.define("console", {
    log: info,
    info,
    table: (rows: unknown) => info(rows),
    dir: (value: unknown) => info(value),
    group: info,
    debug: writer("debug"),
    trace: writer("debug"),
    warn: writer("warn"),
    error,
    assert: (passed: unknown, ...values: unknown[]) => (passed ? undefined : error("Assertion failed:", ...values)),
    groupEnd: ignore,
    time: ignore,
    timeEnd: ignore,
  });
}
