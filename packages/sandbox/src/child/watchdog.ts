import { join } from "node:path";
import { Worker } from "node:worker_threads";
import { LAST_WORDS, die } from "./last-words.js";

/** Indexes into the memory that the main thread shares with the watchdog. */
export const Slot = { busy: 0, ready: 1, cpuLimitMs: 2, rssLimitMb: 3 } as const;
/** In place of the CPU limit, once the watchdog has decided to kill. */
export const SPENT = -1;
const NO_LIMIT = 2 ** 31 - 1;
/** A job that used less CPU time than this cannot have taken much memory. */
const RSS_CHECK_CPU_MS = 5;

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
  #baselineMb = 0;
  /** What earlier scripts may leave resident. A script's own allowance comes on top, so they never cost it any. */
  #leftoverMb = 0;
  #checkedAtCpuMs = 0;

  constructor(directory: string, serverPid: number) {
    this.#set(Slot.cpuLimitMs, NO_LIMIT);
    this.#set(Slot.rssLimitMb, NO_LIMIT);
    const workerData: WatchdogData = { shared: this.#shared, serverPid };
    // With streams of its own, Node leaves the child's pipes in blocking mode.
    new Worker(join(directory, "watchdog.cjs"), { workerData, stdout: true, stderr: true });
  }

  /** No script may run before this returns. */
  awaitReady(): void {
    const waited = Atomics.wait(this.#shared, Slot.ready, 0, 20_000);
    if (waited === "timed-out") throw new Error("its watchdog did not start");
    this.#baselineMb = rssMb();
  }

  /** Resident memory holds the heap, its garbage, and copies of the messages on their way in and out. */
  limitMemory(heapMb: number): void {
    this.#leftoverMb = Math.max(this.#leftoverMb, 64 + heapMb / 2);
    this.#set(Slot.rssLimitMb, this.#baselineMb + this.#leftoverMb + heapMb * 2 + 32);
  }

  beginJob(cpuBudgetMs: number): void {
    this.#set(Slot.cpuLimitMs, cpuMs() + cpuBudgetMs);
  }

  /** Call it before the job's end is reported, so that a kill never falls on the next job. */
  endJob(): { worn: boolean } {
    if (Atomics.exchange(this.#shared, Slot.cpuLimitMs, NO_LIMIT) === SPENT) die(LAST_WORDS.timeout);
    const now = cpuMs();
    if (now - this.#checkedAtCpuMs < RSS_CHECK_CPU_MS) return { worn: false };
    this.#checkedAtCpuMs = now;
    return { worn: rssMb() > this.#baselineMb + this.#leftoverMb };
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
