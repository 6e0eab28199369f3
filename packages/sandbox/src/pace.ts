// What the pool has seen of its jobs lately, from which it guesses at the next ones.

/** A job is started only while this part of its deadline is left, at least and at most. */
const NEEDED_SHARE = { least: 0.5, most: 0.9 };
const MAX_RETRY_MS = 60_000;
/** Holding a child or worker through a shorter wait costs less than a replay. */
const LONG_WAIT_MS = 25;
/** A tool that answers at once has done so by then. */
const LEAST_IDLE_MS = 1;
const MAX_STARTS = 1000;

export class Pace {
  typicalReplyChars = 0;
  #typicalWaitMs = 2 * LONG_WAIT_MS;
  #longJobMs = 0;
  /** Jobs that have left the queue since `since`, while it has not been empty. */
  #queue: { since: number; starts: number } | undefined;

  get waitsAreLong(): boolean {
    return this.#typicalWaitMs >= LONG_WAIT_MS;
  }

  /** How long a job is left idle before it is parked. */
  get patienceMs(): number {
    return this.waitsAreLong ? LEAST_IDLE_MS : LONG_WAIT_MS;
  }

  noteWait(ms: number, replyChars: number): void {
    this.typicalReplyChars += (replyChars - this.typicalReplyChars) / 8;
    this.#typicalWaitMs += (Math.min(ms, 4 * LONG_WAIT_MS) - this.#typicalWaitMs) / 8;
  }

  noteJob(ms: number): void {
    this.#longJobMs = Math.max(ms, this.#longJobMs * 0.9);
  }

  /** Call it when the queue's length changes. */
  noteQueue(length: number, started: boolean): void {
    if (length === 0) return void (this.#queue = undefined);
    const now = performance.now();
    const queue = (this.#queue ??= { since: now, starts: 0 });
    if (started && ++queue.starts > MAX_STARTS)
      this.#queue = { since: (queue.since + now) / 2, starts: MAX_STARTS / 2 };
  }

  /** The longest that a job may stay in the queue. After that its deadline would be likely to cut it off midway. */
  mostQueuedMs(deadlineMs: number, byRecentJobs: boolean): number {
    const needed = byRecentJobs ? Math.min(1.1 * this.#longJobMs, NEEDED_SHARE.most * deadlineMs) : 0;
    return deadlineMs - Math.max(needed, NEEDED_SHARE.least * deadlineMs);
  }

  /** How long the queue will take, at the rate that it has moved. Undefined until `leastStarts` have shown one. */
  queueMs(length: number, leastStarts: number): number | undefined {
    const queue = this.#queue;
    return queue && queue.starts >= leastStarts
      ? (length * (performance.now() - queue.since)) / queue.starts
      : undefined;
  }

  retryAfterMs(length: number): number {
    return Math.ceil(Math.min(Math.max(this.queueMs(length, 1) ?? this.#longJobMs, 1000), MAX_RETRY_MS));
  }
}
