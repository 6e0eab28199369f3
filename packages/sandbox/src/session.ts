// The server's side of one job. It assumes nothing of the child or worker: the deadline and the size of every payload
// are checked here, and nothing reaches the job's host after the job has ended.
import type { Job, Outcome } from "./contract.js";
import { CpuMeter } from "./cpu-meter.js";
import {
  BLOCKING,
  MAX_DETAIL_LENGTH,
  exceedsBytes,
  messageOf,
  type Ending,
  type Executor,
  type Report,
} from "./protocol.js";
import { after, type Timer } from "./timers.js";

/** Most replies come sooner than this, and a guest that is about to get one need not say that it waits. */
const PROBE_AFTER_MS = 2;
const BRIEF_MS = 100;

export class Session {
  readonly job: Job;
  /** The child or worker must not be used again. */
  breached = false;
  readonly #onEnd: (outcome: Outcome) => void;
  readonly #deadline: Timer;
  readonly #abort = (): void => this.end({ kind: "aborted" });
  #executor: Executor | undefined;
  #meter: CpuMeter | undefined;
  #startedAt = 0;
  #requests = 0;
  #replies = 0;
  #blocked = false;
  /** The number of replies given when the host last heard that the guest was idle. */
  #idleAtReplies = -1;
  #probe: Timer | undefined;
  #ended = false;

  constructor(job: Job, onEnd: (outcome: Outcome) => void) {
    this.job = job;
    this.#onEnd = onEnd;
    this.#deadline = after(job.budgets.deadlineMs, () => this.end({ kind: "deadline" }));
    job.signal?.addEventListener("abort", this.#abort);
  }

  get started(): boolean {
    return this.#executor !== undefined;
  }

  /** Whether the job waits for nothing and has only just begun, and so is likely to end soon. */
  isBrief(): boolean {
    return this.#requests === this.#replies && performance.now() - this.#startedAt < BRIEF_MS;
  }

  start(executor: Executor): void {
    const { code, data, budgets } = this.job;
    const { timeoutMs, maxMessageBytes } = budgets;
    this.#executor = executor;
    this.#startedAt = performance.now();
    if (executor.cpuMs) this.#meter = new CpuMeter(executor, timeoutMs, () => this.#breach({ kind: "timeout" }));
    const reportIdle = this.#meter?.needsIdleReports === true;
    executor.send({ type: "run", code, data, timeoutMs, maxMessageBytes, reportIdle });
    this.#probeSoon();
  }

  receive(report: Report): void {
    if (this.#ended) return;
    try {
      this.#handle(report);
    } catch (error) {
      this.end({ kind: "crashed", message: `The job's host threw: ${messageOf(error)}` });
    }
  }

  end(outcome: Outcome): void {
    if (this.#ended) return;
    this.#ended = true;
    clearTimeout(this.#deadline);
    clearTimeout(this.#probe);
    this.#meter?.stop();
    this.job.signal?.removeEventListener("abort", this.#abort);
    this.#onEnd(outcome);
  }

  #handle(report: Report): void {
    const { host, budgets } = this.job;
    switch (report.type) {
      case "request":
      case "notice":
        if (exceedsBytes(report.text, budgets.maxMessageBytes)) this.#breach({ kind: "oversized", op: report.op });
        else if (report.type === "notice") host.notice(report.op, report.text);
        else this.#request(report.id, report.op, report.text);
        return;
      case "idle":
        // A reply still on its way makes the report stale.
        if (report.replies !== this.#replies || report.replies === this.#idleAtReplies) return;
        this.#idleAtReplies = report.replies;
        this.#meter?.pause();
        return host.idle?.();
      case "end":
        return this.end(outcomeOf(report.ending, report.text, budgets.maxMessageBytes));
      case "ready":
        return this.#breach({ kind: "crashed", message: "The sandbox broke the protocol: it started twice" });
    }
  }

  #request(id: number, op: string, payload: string): void {
    if (id === BLOCKING) {
      this.#blocked = true;
      this.#meter?.pause();
      this.#probeSoon();
    }
    this.#requests++;
    let replied = false;
    this.job.host.request(op, payload, (text) => {
      if (replied || this.#ended) return;
      replied = true;
      this.#replies++;
      if (id === BLOCKING) this.#blocked = false;
      this.#executor?.send({ type: "reply", id, text });
      if (!this.#blocked) this.#meter?.resume();
      this.#probeSoon();
    });
  }

  #probeSoon(): void {
    if (this.#probe !== undefined || !this.job.host.idle) return;
    const replies = this.#replies;
    this.#probe = after(PROBE_AFTER_MS, () => {
      this.#probe = undefined;
      if (replies !== this.#replies) this.#probeSoon();
      // A blocked guest cannot answer, and need not: only one reply can move it.
      else if (this.#blocked) this.receive({ type: "idle", replies });
      else this.#executor?.send({ type: "probe" });
    });
  }

  #breach(outcome: Outcome): void {
    this.breached = true;
    this.end(outcome);
  }
}

function outcomeOf(kind: Ending, text: string, maxMessageBytes: number): Outcome {
  switch (kind) {
    case "finished":
      return exceedsBytes(text, maxMessageBytes) ? { kind: "oversized", op: undefined } : { kind, text };
    case "oversized":
      return { kind, op: text.slice(0, MAX_DETAIL_LENGTH) || undefined };
    case "invalid":
    case "crashed":
      return { kind, message: text.slice(0, MAX_DETAIL_LENGTH) };
    default:
      return { kind };
  }
}
