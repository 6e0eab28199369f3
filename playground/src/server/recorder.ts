import { MAX_ACTIVITY, type Activity, type AppError, type LogLine, type TimelineEvent } from "./contract.ts";

const BATCH_MS = 50;
const MAX_LINE_LENGTH = 2000;

/** Sends the page events, errors and console output in bounded batches, so that no flood can stall it. */
export class Recorder {
  readonly #send: (activity: Activity) => unknown;
  readonly #events: TimelineEvent[] = [];
  readonly #logs: LogLine[] = [];
  readonly #errors: AppError[] = [];
  /** The page's request in which each execution began. */
  readonly #requestOf = new Map<string, number>();
  #request = 0;
  #loneCalls = 0;
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(send: (activity: Activity) => unknown) {
    this.#send = send;
    for (const level of ["debug", "log", "info", "warn", "error"] as const) {
      console[level] = (...values: unknown[]) => this.#log(level, values);
    }
  }

  /** From now on, the events of executions that began earlier are dropped. */
  begin(request: number): void {
    void this.flush();
    this.#request = request;
  }

  event(event: TimelineEvent): void {
    const request = this.#requestOf.get(event.executionId) ?? this.#request;
    this.#requestOf.set(event.executionId, request);
    if (request === this.#request && this.#events.length <= MAX_ACTIVITY) this.#events.push(event);
    this.#schedule();
  }

  /** Notes the start of a call that no script made. The function that it gives notes the end. */
  loneCall(toolName: string): (errorCode: string | undefined) => void {
    const [executionId, since] = [`lone_${++this.#loneCalls}`, performance.now()];
    const note = (step: "start" | "success" | "failure", errorCode?: string): void =>
      this.event({
        type: `codecall:tool:call:${step}`,
        timestamp: new Date().toISOString(),
        executionId,
        durationMs: step === "start" ? undefined : performance.now() - since,
        data: { toolName, errorCode },
        lone: true,
      });
    note("start");
    return (errorCode) => note(errorCode ? "failure" : "success", errorCode);
  }

  error(error: AppError): void {
    if (this.#errors.length <= MAX_ACTIVITY) this.#errors.push(error);
    this.#schedule();
  }

  async flush(): Promise<void> {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const [events, logs, errors] = [this.#events.splice(0), this.#logs.splice(0), this.#errors.splice(0)];
    await this.#send({ request: this.#request, events, logs, errors });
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
