// The server's side of one job. It assumes nothing of the child or worker: the deadline and the size of every payload
// are checked here, and nothing reaches the job's host after the job has ended, or a second time after it was parked.
import type { Job, Outcome } from "./contract.js";
import { CpuMeter } from "./cpu-meter.js";
import { BLOCKING, MAX_DETAIL_LENGTH, exceedsBytes, messageOf } from "./protocol.js";
import type { Ending, Executor, Message, Report } from "./protocol.js";
import { after, type Timer } from "./timers.js";
import { Transcript } from "./transcript.js";

/** Most replies come sooner than this, and a guest that is about to get one need not say that it waits. */
const PROBE_AFTER_MS = 2;
/** All of a job's replays together may cost this much, plus its own computing once, plus this part of its age. */
const REPLAY_ALLOWANCE = { ms: 20, ofAge: 0.03 };
const DIVERGED = "the script took another path when it was woken, and was stopped before it sent anything new";

export interface SessionListener {
  /** Whether a job that starts now is likely to be parked as soon as it is idle. */
  isCrowded(): boolean;
  /** The guest can do nothing until a reply comes. */
  idle(session: Session): void;
  /** A reply has come for a guest that was idle for this long, parked or not. */
  replied(session: Session, waitedMs: number, chars: number): void;
  /** What the server holds for the job has grown or shrunk by this much. */
  resized(chars: number): void;
  ended(session: Session, outcome: Outcome): void;
}

export class Session {
  readonly createdAt = performance.now();
  /** The child or worker must not be used again. */
  breached = false;
  /** When the job first had a child or worker. */
  startedAt: number | undefined;
  /** Set while the guest can do nothing until a reply comes. */
  idleSince: number | undefined;
  #deadline: Timer;
  /** Time spent ready to run with no child or worker, which the deadline leaves out. */
  #delayedMs = 0;
  #readySince: number | undefined = this.createdAt;
  readonly #abort = (): void => this.end({ kind: "aborted" });
  #executor: Executor | undefined;
  #meter: CpuMeter | undefined;
  /** Undefined when the job cannot be parked. */
  #transcript: Transcript | undefined;
  readonly #jobChars: number;
  #chars = 0;
  /** The script's computing since its first line, as the child or worker reports it. */
  #workMs = 0;
  #replayedMs = 0;
  #requests = 0;
  #replies = 0;
  #blocked = false;
  #reportsIdle = false;
  /** The number of replies given when the host last heard that the guest was idle. */
  #idleAtReplies = -1;
  #probe: Timer | undefined;
  #ended = false;

  constructor(
    readonly job: Job,
    parks: boolean,
    private readonly listener: SessionListener,
  ) {
    this.#transcript = parks && job.host.isRepeatable ? new Transcript() : undefined;
    this.#jobChars = job.code.length + job.data.length;
    this.#deadline = after(job.budgets.deadlineMs, () => this.#checkDeadline());
    job.signal?.addEventListener("abort", this.#abort);
    this.#measure();
  }

  get replayMs(): number {
    return this.#workMs + (this.#transcript?.replayMs ?? Infinity);
  }

  /** The allowance keeps the cost of all replays in proportion to the job's own cost and its length. */
  canAffordReplay(now: number): boolean {
    const age = now - this.createdAt;
    const { replayMs } = this;
    if (this.#replayedMs + replayMs > REPLAY_ALLOWANCE.ms + this.#workMs + age * REPLAY_ALLOWANCE.ofAge) return false;
    return replayMs * 4 < this.job.budgets.deadlineMs - age && this.job.host.isRepeatable?.() === true;
  }

  get awaitsReply(): boolean {
    return this.#requests > this.#replies;
  }

  /** Also wakes a job that was parked. */
  start(executor: Executor): void {
    const { code, data, budgets } = this.job;
    const { timeoutMs, maxMessageBytes } = budgets;
    this.#executor = executor;
    const now = performance.now();
    this.startedAt ??= now;
    this.#delayedMs += now - (this.#readySince ?? now);
    this.#readySince = undefined;
    // A replay does the same computing over again, so a whole budget is what the job has left and what it has used.
    if (executor.cpuMs) this.#meter = new CpuMeter(executor, timeoutMs, () => this.#breach({ kind: "timeout" }));
    const reportIdle =
      this.#meter?.needsIdleReports === true || (this.#transcript !== undefined && this.listener.isCrowded());
    this.#reportsIdle = reportIdle;
    this.#transcript?.rewind();
    const replies = this.#transcript?.replies ?? [];
    executor.send({ type: "run", code, data, timeoutMs, maxMessageBytes, reportIdle }, ...replies);
    this.#probeSoon();
  }

  /** For a job that is idle. Its child or worker is then to be withdrawn. */
  park(): void {
    this.#replayedMs += this.replayMs;
    this.#meter?.stop();
    this.#executor = this.#meter = undefined;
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
    this.listener.resized(-this.#chars);
    this.listener.ended(this, outcome);
  }

  #handle(report: Report): void {
    const { budgets } = this.job;
    const replaying = this.#transcript?.replaying === true;
    switch (report.type) {
      case "request":
      case "notice":
        if (exceedsBytes(report.text, budgets.maxMessageBytes))
          return this.#breach({ kind: "oversized", op: report.op });
        return replaying ? this.#repeat(report) : this.#pass(report);
      case "work":
        this.#workMs = report.ms;
        return;
      case "idle":
        // A reply still on its way makes the report stale.
        if (report.replies !== this.#replies) return;
        return replaying ? this.#breach({ kind: "crashed", message: DIVERGED }) : this.#idle();
      case "end":
        if (replaying && (report.ending === "finished" || report.ending === "stalled"))
          return this.end({ kind: "crashed", message: DIVERGED });
        return this.end(outcomeOf(report.ending, report.text, budgets.maxMessageBytes));
      case "ready":
        return this.#breach({ kind: "crashed", message: "The sandbox broke the protocol: it started twice" });
    }
  }

  #repeat(message: Message): void {
    if (!this.#transcript?.repeat(message)) return this.#breach({ kind: "crashed", message: DIVERGED });
    if (message.type !== "request" || message.id !== BLOCKING) return;
    // A job is woken only once the request that blocks it has its reply.
    this.#executor?.send({ type: "reply", id: BLOCKING, text: this.#transcript.nextBlockingReply() ?? "" });
  }

  #pass(message: Message): void {
    const { host } = this.job;
    this.#transcript?.addMessage(message);
    this.#measure();
    if (message.type === "notice") return host.notice(message.op, message.text);
    const { id, op, text: payload } = message;
    if (id === BLOCKING) {
      this.#blocked = true;
      this.#meter?.pause();
      this.#probeSoon();
    }
    this.#requests++;
    let replied = false;
    host.request(op, payload, (text) => {
      if (!replied && !this.#ended) this.#reply(id, text);
      replied = true;
    });
  }

  #reply(id: number, text: string): void {
    const reply = { type: "reply", id, text } as const;
    this.#replies++;
    if (id === BLOCKING) this.#blocked = false;
    this.#transcript?.addReply(reply);
    this.#measure();
    this.#executor?.send(reply);
    this.#probeSoon();
    if (this.#blocked) return;
    if (!this.#executor) this.#readySince ??= performance.now();
    this.#meter?.resume();
    const { idleSince } = this;
    this.idleSince = undefined;
    if (idleSince !== undefined) this.listener.replied(this, performance.now() - idleSince, text.length);
  }

  #idle(): void {
    if (this.#idleAtReplies === this.#replies) return;
    this.#idleAtReplies = this.#replies;
    this.#meter?.pause();
    const wasIdle = this.idleSince !== undefined;
    this.idleSince ??= performance.now();
    this.job.host.idle?.();
    // The host may have replied, or ended the job.
    if (!wasIdle && this.idleSince !== undefined && !this.#ended) this.listener.idle(this);
  }

  #measure(): void {
    const transcript = this.#transcript;
    if (transcript?.isFull && this.#executor && !transcript.replaying) this.#transcript = undefined;
    const chars = this.#jobChars + (this.#transcript?.chars ?? 0);
    this.listener.resized(chars - this.#chars);
    this.#chars = chars;
  }

  #probeSoon(): void {
    if (this.#reportsIdle && !this.#blocked) return;
    if (this.#probe !== undefined || !(this.job.host.idle || this.#transcript)) return;
    const replies = this.#replies;
    this.#probe = after(PROBE_AFTER_MS, () => {
      this.#probe = undefined;
      if (replies !== this.#replies) this.#probeSoon();
      // A blocked guest cannot answer, and need not: only one reply can move it.
      else if (this.#blocked) this.receive({ type: "idle", replies });
      else this.#executor?.send({ type: "probe" });
    });
  }

  #checkDeadline(): void {
    const { deadlineMs } = this.job.budgets;
    const now = performance.now();
    const delayedMs = Math.min(this.#delayedMs + now - (this.#readySince ?? now), deadlineMs);
    const leftMs = this.createdAt + deadlineMs + delayedMs - now;
    if (leftMs >= 1) this.#deadline = after(leftMs, () => this.#checkDeadline());
    else this.end({ kind: "deadline" });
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
