import { tryParse } from "../data/json.js";
import { clip } from "../data/text.js";
import type { Logger } from "../model/logger.js";

const LEVELS = ["debug", "info", "warn", "error"] as const;
const MAX_LINE_LENGTH = 8000;
const MAX_LOG_CHARS = 16_000;
/** A script must not be able to fill the operator's disk either. */
const MAX_SERVER_LOG_CHARS = 256 * 1024;

/** What one script has logged. */
export class ScriptLogs {
  readonly #lines: string[] = [];
  #chars = 0;
  #serverChars = 0;
  #dropped = 0;

  constructor(
    private readonly logger: Logger,
    private readonly consoleGoesTo: "result" | "server",
  ) {}

  /** Says so when lines were left out. */
  get lines(): string[] {
    return this.#dropped === 0 ? this.#lines : [...this.#lines, `[${this.#dropped} more log lines were dropped]`];
  }

  add(op: string, payload: string): void {
    const fields = payload.length <= 20 * MAX_LINE_LENGTH ? tryParse(payload) : undefined;
    if (!Array.isArray(fields)) return;
    const level = LEVELS.find((known) => known === fields[0]) ?? "info";
    const [text = "", detail] = fields.slice(1, 3).map((field) => clip(String(field), MAX_LINE_LENGTH));
    if (op === "console" && this.consoleGoesTo === "result")
      return this.#keep(level === "info" ? text : `[${level}] ${text}`);
    if (op !== "console") this.#keep(op === "mcpLog" ? `[mcp:${level}] ${text}` : `[notify] ${text}`);
    this.#serverChars += payload.length + 100;
    if (this.#serverChars <= MAX_SERVER_LOG_CHARS) this.logger[level]("A script logged", { source: op, text, detail });
  }

  #keep(line: string): void {
    this.#chars += line.length + 3;
    if (this.#chars <= MAX_LOG_CHARS) this.#lines.push(line);
    else this.#dropped++;
  }
}
