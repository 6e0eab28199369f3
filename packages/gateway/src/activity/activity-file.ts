// A record of what ran. It holds scripts and arguments, so only its owner can read it. It never fails a request.
import { mkdir } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import type { ActivityRecord } from "codecall/core";
import type { Logger } from "codecall/host";
import { appendLines } from "./append.js";
import { FileLock } from "../file-lock.js";
import { messageOf } from "../values.js";

const FORMAT_VERSION = 1;
const MAX_DATA_CHARS = 4000;
const MAX_WAITING_BYTES = 16 * 1024 * 1024;
const MAX_BATCH_BYTES = 1024 * 1024;
const REPORT_DROPPED_MS = 10_000;

/**
 * JSON lines in two files, `<file>` and the older `<file>.1`, which together stay within `maxBytes`. Several processes
 * may share them. A line that cannot be written, or finds too many waiting, is dropped and counted in the log.
 */
export class ActivityFile {
  readonly #lock: FileLock;
  readonly #waiting: string[] = [];
  #waitingBytes = 0;
  #writing: Promise<void> | undefined;
  #flushing = false;
  #failing = false;
  #dropped = 0;
  #reportTimer: NodeJS.Timeout | undefined;

  constructor(
    private readonly file: string,
    private readonly maxBytes: number,
    private readonly logger: Logger,
  ) {
    this.#lock = new FileLock(join(dirname(file), `.${basename(file)}.lock`), (error) =>
      logger.warn("The activity record cannot be locked here. Give each gateway a data_dir of its own", { error }),
    );
  }

  append({ type, executionId, caller, ...fields }: ActivityRecord): void {
    if (this.maxBytes === 0) return;
    const head = { version: FORMAT_VERSION, type, time: new Date().toISOString(), executionId, caller };
    let line = `${JSON.stringify({ ...head, ...fields, input: shortened(fields.input) })}\n`;
    if (Buffer.byteLength(line) > Math.min(this.maxBytes / 2, MAX_WAITING_BYTES))
      line = `${JSON.stringify({ ...head, ok: fields.ok, truncated: true })}\n`;
    const bytes = Buffer.byteLength(line);
    if (this.#waitingBytes + bytes > MAX_WAITING_BYTES) return this.#countDropped(1);
    this.#waiting.push(line);
    this.#waitingBytes += bytes;
    this.#writing ??= this.#drain();
  }

  /** Writes what waits. It gives up on a lock that another process keeps, so that this one can stop. */
  async flush(): Promise<void> {
    this.#flushing = true;
    await this.#writing;
    this.#flushing = false;
    this.#reportDropped();
  }

  async #drain(): Promise<void> {
    while (this.#waiting.length > 0) {
      const batch = this.#takeBatch();
      let unwritten = batch.length;
      try {
        await this.#write(Buffer.from(batch.join("")), (lineCount) => (unwritten -= lineCount));
        this.#failing = false;
      } catch (error) {
        this.#warnOnce(messageOf(error));
      }
      this.#countDropped(unwritten);
    }
    this.#writing = undefined;
  }

  async #write(lines: Buffer, onWritten: (lineCount: number) => void): Promise<void> {
    await mkdir(dirname(this.file), { recursive: true, mode: 0o700 });
    const append = (exclusive: boolean): Promise<void> =>
      appendLines(this.file, lines, { rotateAtBytes: this.maxBytes / 2, exclusive, onWritten });
    while (!(await this.#lock.hold(append))) {
      this.#warnOnce("Another process keeps its lock, and may be suspended");
      if (!this.#flushing) continue;
      this.#waitingBytes = 0;
      return this.#countDropped(this.#waiting.splice(0).length);
    }
  }

  #takeBatch(): string[] {
    const limit = Math.min(this.maxBytes / 8, MAX_BATCH_BYTES);
    let bytes = 0;
    const over = this.#waiting.findIndex((line) => (bytes += Buffer.byteLength(line)) > limit);
    const batch = this.#waiting.splice(0, over < 0 ? Infinity : Math.max(over, 1));
    for (const line of batch) this.#waitingBytes -= Buffer.byteLength(line);
    return batch;
  }

  #warnOnce(error: string): void {
    if (!this.#failing) this.logger.warn("The activity record cannot be written", { error });
    this.#failing = true;
  }

  /** Reports them together, so that a full disk does not flood the log. */
  #countDropped(lineCount: number): void {
    this.#dropped += lineCount;
    if (this.#dropped > 0) this.#reportTimer ??= setTimeout(() => this.#reportDropped(), REPORT_DROPPED_MS).unref();
  }

  #reportDropped(): void {
    clearTimeout(this.#reportTimer);
    this.#reportTimer = undefined;
    if (this.#dropped > 0) this.logger.warn("Lines of the activity record were dropped", { dropped: this.#dropped });
    this.#dropped = 0;
  }
}

/** A large value is kept as the start of its JSON, which never ends in half of a surrogate pair. */
function shortened(value: unknown): unknown {
  const json = JSON.stringify(value) ?? "";
  return json.length <= MAX_DATA_CHARS ? value : `${json.slice(0, MAX_DATA_CHARS).replace(/[\ud800-\udbff]$/, "")}...`;
}
