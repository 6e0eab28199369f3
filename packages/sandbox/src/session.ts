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

export class Session {
  readonly job: Job;
  /** The child or worker must not be used again. */
  breached = false;
  readonly #onEnd: (outcome: Outcome) => void;
  readonly #deadline: Timer;
  readonly #abort = (): void => this.end({ kind: "aborted" });
  #executor: Executor | undefined;
  #meter: CpuMeter | undefined;
  #replies = 0;
  #blocked = false;
  #idleCheckDue = false;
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

  start(executor: Executor): void {
    const { code, data, host, budgets } = this.job;
    const { timeoutMs, maxMessageBytes } = budgets;
    this.#executor = executor;
    if (executor.cpuMs) this.#meter = new CpuMeter(executor, timeoutMs, () => this.#breach({ kind: "timeout" }));
    const reportIdle = host.idle !== undefined || this.#meter?.needsIdleReports === true;
    executor.send({ type: "run", code, data, timeoutMs, maxMessageBytes, reportIdle });
  }

  receive(report: Report): void {
    if (this.#ended) return;
    try {
      this.#handle(report);
    } catch (error) {
      this.#hostFailed(error);
    }
  }

  end(outcome: Outcome): void {
    if (this.#ended) return;
    this.#ended = true;
    clearTimeout(this.#deadline);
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
        if (report.replies !== this.#replies) return;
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
    }
    let replied = false;
    this.job.host.request(op, payload, (text) => {
      if (replied || this.#ended) return;
      replied = true;
      this.#replies++;
      if (id === BLOCKING) this.#blocked = false;
      this.#executor?.send({ type: "reply", id, text });
      if (this.#blocked) this.#checkIdleSoon();
      else this.#meter?.resume();
    });
    if (this.#blocked) this.#checkIdleSoon();
  }

  /** A blocked guest reports nothing, since the server already knows that only one reply can move it. */
  #checkIdleSoon(): void {
    if (this.#idleCheckDue || !this.job.host.idle) return;
    this.#idleCheckDue = true;
    queueMicrotask(() => {
      this.#idleCheckDue = false;
      if (this.#blocked) this.receive({ type: "idle", replies: this.#replies });
    });
  }

  #hostFailed(error: unknown): void {
    this.end({ kind: "crashed", message: `The job's host threw: ${messageOf(error)}` });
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
