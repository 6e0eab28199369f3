// What the pool has seen of its jobs lately, from which it guesses at the next ones.

const RETRY_MS = { least: 1000, most: 60_000 };
/** Holding a child or worker through a shorter wait costs less than a replay. */
const LONG_WAIT_MS = 25;
/** A tool that answers at once has done so by then. */
const LEAST_IDLE_MS = 1;
const MAX_STARTS = 1000;

export class Pace {
  typicalReplyChars = 0;
  #typicalWaitMs = 2 * LONG_WAIT_MS;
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

  /** Call it when the queue's length changes. */
  noteQueue(length: number, started: boolean): void {
    if (length === 0) return void (this.#queue = undefined);
    const now = performance.now();
    const queue = (this.#queue ??= { since: now, starts: 0 });
    if (started && ++queue.starts > MAX_STARTS)
      this.#queue = { since: (queue.since + now) / 2, starts: MAX_STARTS / 2 };
  }

  /** How long the queue will take, at the rate that it has moved. Undefined until `leastStarts` have shown one. */
  queueMs(length: number, leastStarts: number): number | undefined {
    const queue = this.#queue;
    return queue && queue.starts >= leastStarts
      ? (length * (performance.now() - queue.since)) / queue.starts
      : undefined;
  }

  /** Nothing that is in the queue now stays there for longer than `patienceMs`. */
  retryAfterMs(length: number, patienceMs: number): number {
    return Math.ceil(Math.max(Math.min(this.queueMs(length, 1) ?? 0, patienceMs, RETRY_MS.most), RETRY_MS.least));
  }
}
