// A record of what ran. It holds scripts and arguments, so only its owner can read it. It never fails a request.
import { chmod, mkdir, open, rename, constants } from "node:fs/promises";
import { dirname } from "node:path";
import type { ActivityRecord } from "codecall/core";
import type { Logger } from "codecall/host";
import { messageOf } from "./values.js";

const FORMAT_VERSION = 1;
const MAX_DATA_CHARS = 4000;

/** JSON lines in two files, `<file>` and the older `<file>.1`, which together stay within `maxBytes`. */
export class ActivityFile {
  #pending: string[] = [];
  #writing: Promise<void> | undefined;
  #failing = false;

  constructor(
    private readonly file: string,
    private readonly maxBytes: number,
    private readonly logger: Logger,
  ) {}

  append({ type, executionId, caller, ...fields }: ActivityRecord): void {
    if (this.maxBytes === 0) return;
    const head = { version: FORMAT_VERSION, type, time: new Date().toISOString(), executionId, caller };
    let line = `${JSON.stringify({ ...head, ...fields, input: shortened(fields.input) })}\n`;
    if (Buffer.byteLength(line) > this.maxBytes / 2)
      line = `${JSON.stringify({ ...head, ok: fields.ok, truncated: true })}\n`;
    this.#pending.push(line);
    this.#writing ??= this.#drain();
  }

  async flush(): Promise<void> {
    await this.#writing;
  }

  async #drain(): Promise<void> {
    while (this.#pending.length > 0) {
      try {
        await this.#append(this.#takeBatch());
        this.#failing = false;
      } catch (error) {
        if (!this.#failing) this.logger.warn("The activity record cannot be written", { error: messageOf(error) });
        this.#failing = true;
      }
    }
    this.#writing = undefined;
  }

  #takeBatch(): string {
    let bytes = 0;
    const over = this.#pending.findIndex((line) => (bytes += Buffer.byteLength(line)) > this.maxBytes / 8);
    return this.#pending.splice(0, over < 0 ? Infinity : Math.max(over, 1)).join("");
  }

  /** Opens the file each time, since another gateway may share it and may have rotated it. */
  async #append(text: string): Promise<void> {
    await mkdir(dirname(this.file), { recursive: true, mode: 0o700 });
    const flags = constants.O_WRONLY | constants.O_APPEND | constants.O_CREAT | (constants.O_NOFOLLOW ?? 0);
    const handle = await open(this.file, flags, 0o600);
    try {
      const { size, mode } = await handle.stat();
      if (mode & 0o077) await chmod(this.file, 0o600);
      if (size === 0 || size + Buffer.byteLength(text) <= this.maxBytes / 2) return void (await handle.write(text));
    } finally {
      await handle.close();
    }
    await rename(this.file, `${this.file}.1`);
    await this.#append(text);
  }
}

/** A large value is kept as the start of its JSON, which never ends in half of a surrogate pair. */
function shortened(value: unknown): unknown {
  const json = JSON.stringify(value) ?? "";
  return json.length <= MAX_DATA_CHARS ? value : `${json.slice(0, MAX_DATA_CHARS).replace(/[\ud800-\udbff]$/, "")}...`;
}
