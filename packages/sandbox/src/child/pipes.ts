import { readSync, writeSync } from "node:fs";
import type { Link } from "../execution.js";
import { BLOCKING, type Command, type Report } from "../protocol.js";
import { FrameReader, encode, toCommand } from "./frames.js";
import { die } from "./last-words.js";
import { cpuMs, type Watchdog } from "./watchdog.js";

const COLLECT_AFTER_LENGTH = 12 * 2 ** 20;

/** The child's end of its pipes. Reading and writing both block. */
export class Pipes implements Link {
  readonly #reader = new FrameReader();
  readonly #watchdog: Watchdog;
  /** Commands that came during a blocking request. */
  readonly #held: Command[] = [];
  readonly #collectGarbage: () => void;
  readonly cpuMs = cpuMs;
  #uncollected = 0;

  constructor(watchdog: Watchdog, collectGarbage: () => void) {
    this.#collectGarbage = collectGarbage;
    this.#watchdog = watchdog;
  }

  next(): Command {
    return this.#held.shift() ?? this.#read();
  }

  report(report: Report): void {
    const bytes = encode(report.type === "end" ? { ...report, ...this.#watchdog.endJob() } : report);
    for (let sent = 0; sent < bytes.length;) sent += blocking(() => writeSync(1, bytes, sent));
    this.#moved(bytes.length);
  }

  awaitReply(): string | undefined {
    for (;;) {
      const command = this.#read();
      if (command.type === "cancel") return undefined;
      if (command.type === "reply" && command.id === BLOCKING) return command.text;
      this.#held.push(command);
    }
  }

  #read(): Command {
    for (;;) {
      const frame = this.#reader.next();
      if (frame) {
        this.#moved(frame.head.length + frame.body.length);
        return toCommand(frame);
      }
      this.#watchdog.setBusy(false);
      this.#reader.fill(readInput);
      this.#watchdog.setBusy(true);
    }
  }

  /**
   * Messages are garbage outside the heap, which V8 collects in tasks that need the event loop. Left alone, they would
   * count against the script's memory.
   */
  #moved(length: number): void {
    if (this.#uncollected > COLLECT_AFTER_LENGTH) {
      this.#uncollected = 0;
      this.#collectGarbage();
    }
    this.#uncollected += length;
  }
}

function readInput(bytes: Buffer, offset: number): number {
  return blocking(() => readSync(0, bytes, offset, bytes.length - offset, null)) || die();
}

/** Where the system hands over a pipe that does not block, this waits for it instead. */
function blocking(transfer: () => number): number {
  for (;;) {
    try {
      return transfer();
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      if (code !== "EAGAIN" && code !== "EINTR") throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
    }
  }
}
