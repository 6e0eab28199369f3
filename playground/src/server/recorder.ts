import type { AuditEvent } from "codecall";
import { MAX_ACTIVITY, type Activity, type LogLine } from "./contract.ts";

const BATCH_MS = 50;
const MAX_LINE_LENGTH = 2000;

/** Sends the page audit events and console output in bounded batches, so that no flood can stall it. */
export class Recorder {
  readonly #send: (activity: Activity) => unknown;
  #events: AuditEvent[] = [];
  #logs: LogLine[] = [];
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(send: (activity: Activity) => unknown) {
    this.#send = send;
    for (const level of ["debug", "log", "info", "warn", "error"] as const) {
      console[level] = (...values: unknown[]) => this.#log(level, values);
    }
  }

  event(event: AuditEvent): void {
    if (this.#events.length <= MAX_ACTIVITY) this.#events.push(event);
    this.#schedule();
  }

  async flush(): Promise<void> {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    await this.#send({ events: this.#events.splice(0), logs: this.#logs.splice(0) });
  }

  #log(method: string, values: unknown[]): void {
    if (this.#logs.length > MAX_ACTIVITY) return;
    const text = values.map(show).join(" ");
    const line = method === "debug" ? readHostLine(text) : undefined;
    // The timeline shows these.
    if (line?.logger === "codecall:audit") return;
    const level = line?.level ?? (method === "log" ? "info" : method);
    this.#logs.push({ level, text: (line?.text ?? text).slice(0, MAX_LINE_LENGTH) });
    this.#schedule();
  }

  #schedule(): void {
    this.#timer ??= setTimeout(() => void this.flush(), BATCH_MS);
  }
}

function show(value: unknown): string {
  try {
    return typeof value === "object" && !(value instanceof Error) ? JSON.stringify(value) : String(value);
  } catch {
    return "[a value with no JSON form]";
  }
}

/** In a browser, the host's logger writes a line of JSON to `console.debug`. */
function readHostLine(json: string): (LogLine & { logger: unknown }) | undefined {
  try {
    const { time, level, message, logger, ...fields } = JSON.parse(json) as Record<string, unknown>;
    if (typeof time !== "string" || typeof level !== "string") return undefined;
    const details = JSON.stringify(fields, (key, value: unknown) => (key === "stack" ? undefined : value));
    return { level, logger, text: details === "{}" ? String(message) : `${String(message)} ${details}` };
  } catch {
    return undefined; // The app's own output.
  }
}
