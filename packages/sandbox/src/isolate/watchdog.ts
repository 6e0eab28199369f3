import { join } from "node:path";
import { Worker } from "node:worker_threads";
import { messageOf } from "../protocol.js";
import { LAST_WORDS, die } from "./last-words.js";

/** Indexes into the memory that the main thread shares with the watchdog. */
export const Slot = { busy: 0, ready: 1, cpuLimitMs: 2, rssLimitMb: 3 } as const;
export const NO_LIMIT = 2 ** 31 - 1;

export interface WatchdogData {
  readonly shared: Int32Array;
  readonly serverPid: number;
}

export function cpuMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

export function rssMb(): number {
  return process.memoryUsage.rss() / 2 ** 20;
}

/** The main thread's handle on the thread that kills the child when it passes a limit or loses its server. */
export class Watchdog {
  readonly #shared = new Int32Array(new SharedArrayBuffer(16));

  constructor(directory: string, serverPid: number) {
    this.limitCpu(Infinity);
    this.limitRss(Infinity);
    const workerData: WatchdogData = { shared: this.#shared, serverPid };
    // With streams of its own, Node leaves the child's pipes in blocking mode.
    const thread = new Worker(join(directory, "watchdog.cjs"), { workerData, stdout: true, stderr: true });
    thread.on("error", (error) => die(LAST_WORDS.failure + messageOf(error)));
  }

  /** No script may run before this returns. */
  awaitReady(): void {
    if (Atomics.wait(this.#shared, Slot.ready, 0, 20_000) === "timed-out")
      throw new Error("its watchdog did not start");
  }

  /** Allows this much more CPU time from now. */
  limitCpu(budgetMs: number): void {
    this.#set(Slot.cpuLimitMs, budgetMs === Infinity ? NO_LIMIT : cpuMs() + budgetMs);
  }

  limitRss(megabytes: number): void {
    this.#set(Slot.rssLimitMb, megabytes);
  }

  /** The watchdog sleeps while the main thread waits for the server. */
  setBusy(busy: boolean): void {
    Atomics.store(this.#shared, Slot.busy, Number(busy));
    if (busy) Atomics.notify(this.#shared, Slot.busy);
  }

  #set(slot: number, limit: number): void {
    Atomics.store(this.#shared, slot, Math.min(Math.ceil(limit), NO_LIMIT));
  }
}
