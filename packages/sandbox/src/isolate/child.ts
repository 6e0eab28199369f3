// The child process. It runs one script at a time on its main thread, and talks to the server over blocking pipes, so
// its event loop never turns.
import { readSync, writeSync } from "node:fs";
import { Execution, type Link } from "../execution.js";
import { BLOCKING, messageOf, type Command, type Report } from "../protocol.js";
import { FrameReader, encode, toCommand } from "./frames.js";
import { LAST_WORDS, die } from "./last-words.js";
import type { IsolatedVm } from "./isolated-vm.js";
import { Realms } from "./realms.js";
import { Watchdog, rssMb } from "./watchdog.js";

const READ_BYTES = 64 * 1024;
/** Resident memory holds the heap, its garbage, and copies of the messages on their way in and out. */
const RSS_PER_HEAP = 2;
const RSS_SLACK_MB = 96;

class Pipes implements Link {
  readonly #reader = new FrameReader();
  readonly #watchdog: Watchdog;
  /** Commands that came during a blocking request. */
  readonly #held: Command[] = [];
  #buffer = Buffer.allocUnsafe(0);

  constructor(watchdog: Watchdog) {
    this.#watchdog = watchdog;
  }

  next(): Command {
    return this.#held.shift() ?? this.#read();
  }

  report(report: Report): void {
    const bytes = encode(report);
    for (let sent = 0; sent < bytes.length;) sent += blocking(() => writeSync(1, bytes, sent));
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
      if (frame) return toCommand(frame);
      if (this.#buffer.length < 1024) this.#buffer = Buffer.allocUnsafe(Math.max(READ_BYTES, this.#reader.missing));
      this.#watchdog.setBusy(false);
      const count = blocking(() => readSync(0, this.#buffer));
      if (count === 0) die();
      this.#watchdog.setBusy(true);
      this.#reader.push(this.#buffer.subarray(0, count));
      this.#buffer = this.#buffer.subarray(count);
    }
  }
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

function serve(addonPath: string, serverPid: number): never {
  const watchdog = new Watchdog(__dirname, serverPid);
  const addon: { ivm: IsolatedVm } = require(addonPath);
  const realms = new Realms(addon.ivm);
  const pipes = new Pipes(watchdog);
  watchdog.awaitReady();
  const baselineMb = rssMb();
  pipes.report({ type: "ready" });

  let execution: Execution | undefined;
  for (;;) {
    const command = pipes.next();
    if (command.type === "prepare") {
      watchdog.limitRss(baselineMb + command.memoryMb * RSS_PER_HEAP + RSS_SLACK_MB);
      realms.prepare(command);
    } else if (command.type === "run") {
      watchdog.limitCpu(command.timeoutMs);
      execution = new Execution(command, pipes);
      execution.start(realms.take());
    } else {
      execution?.obey(command);
    }
    if (execution?.ended) {
      execution = undefined;
      watchdog.limitCpu(Infinity);
      realms.prepare();
    }
  }
}

try {
  serve(process.argv[2]!, Number(process.argv[3]));
} catch (error) {
  die(LAST_WORDS.failure + messageOf(error));
}
