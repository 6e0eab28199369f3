import type { Logger } from "#core/sources";

const WINDOW_MS = 10_000;
const MAX_WINDOW_CHARS = 2 ** 20;
/** What the log adds to a line. */
const LINE_CHARS = 128;

/** Logs what a server prints, up to a rate, so that one that never stops cannot crowd the rest out of the log. */
export class OutputLog {
  #windowEnd = 0;
  #freeChars = 0;
  #dropped = 0;
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(private readonly logger: Logger) {}

  write(level: "info" | "warn", message: string, text: string): void {
    const now = performance.now();
    if (now >= this.#windowEnd) [this.#windowEnd, this.#freeChars] = [now + WINDOW_MS, MAX_WINDOW_CHARS];
    if ((this.#freeChars -= text.length + LINE_CHARS) >= 0) return this.logger[level](message, { text });
    if (this.#dropped++ === 0) this.#timer = setTimeout(() => this.reportDropped(), this.#windowEnd - now).unref();
  }

  reportDropped(): void {
    clearTimeout(this.#timer);
    if (this.#dropped > 0) this.logger.warn("The server prints too much to log it all", { dropped: this.#dropped });
    this.#dropped = 0;
  }
}
