// Decides which jobs run, wait or are refused. The fleet finds a child or worker for those that run.
//
//   queued ──► active ──► ends          A job is parked when it only waits and another needs its place. Jobs that are
//               │  ▲                    woken go before those that have not started, so a crowd is let in no faster
//               ▼  │                    than it can be served.
//           parked ─► woken
import type { EngineName, Job, Outcome, Sandbox, SandboxOptions, SandboxStats } from "./contract.js";
import type { Fleet } from "./fleet.js";
import { Group, hasRoom } from "./groups.js";
import { Pace } from "./pace.js";
import { Session, type SessionListener } from "./session.js";
import { after, type Timer } from "./timers.js";

type Refusal = Extract<Outcome, { kind: "refused" }>["reason"];

/** For the scripts, data and transcripts of all jobs. Past it none is queued or parked. */
const MAX_HELD_CHARS = 128 * 1024 * 1024;
/** How often an idle job that cannot be parked yet is looked at again, while another needs its place. */
const REVIEW_MS = 25;

export class Pool implements Sandbox {
  readonly engine: EngineName;
  readonly engineReason: string;
  readonly canBlock: boolean;
  readonly #fleet: Fleet;
  readonly #maxQueued: number;
  readonly #queued = new Group();
  readonly #active = new Group();
  readonly #parked = new Group();
  readonly #woken = new Group();
  /** The active jobs that wait for a reply, longest first. */
  readonly #idle = new Set<Session>();
  readonly #pending = new Map<Session, { resolve(outcome: Outcome): void; refusal?: Timer }>();
  readonly #pace = new Pace();
  #maxActive = 1;
  #maxWaiting = 0;
  #heldChars = 0;
  #review: { timer: Timer; at: number } | undefined;
  #closed = false;

  constructor(engine: EngineName, engineReason: string, fleet: Fleet, options: SandboxOptions) {
    this.engine = engine;
    this.engineReason = engineReason;
    this.canBlock = engine !== "quickjs" || typeof SharedArrayBuffer === "function";
    this.#fleet = fleet;
    fleet.isBrief = (session, isFresh) => this.#isBrief(session, isFresh);
    this.#maxQueued = checkCount("maxQueued", options.maxQueued, 0);
    this.resize(options.maxActive, options.maxWaiting);
  }

  run(job: Job): Promise<Outcome> {
    if (job.signal?.aborted) return Promise.resolve({ kind: "aborted" });
    const runsNow = hasRoom(job.share, this.#maxActive, this.#active);
    const reason = this.#closed ? "closed" : runsNow ? undefined : this.#whyNotQueued(job);
    if (reason) return Promise.resolve(this.#refusal(job, reason));

    return new Promise((resolve) => {
      const session = new Session(job, this.#maxWaiting > 0, this.#listener);
      const refusal = runsNow ? undefined : after(patienceOf(job), () => session.end(this.#refusal(job, "overloaded")));
      this.#pending.set(session, { resolve, refusal });
      if (runsNow) this.#activate(session);
      // A job that another is waiting on is part of work that has begun.
      else (job.nested ? this.#woken : this.#queued).add(session);
      this.#pace.noteQueue(this.#queued.size, false);
      this.#makeWay();
    });
  }

  resize(maxActive: number, maxWaiting = 0): void {
    this.#maxActive = checkCount("maxActive", maxActive, 1);
    this.#maxWaiting = checkCount("maxWaiting", maxWaiting, 0);
    this.#fleet.resize(maxActive);
    this.#promote();
  }

  stats(): SandboxStats {
    const waiting = this.#parked.size + this.#woken.size;
    return { active: this.#active.size, queued: this.#queued.size, waiting, ...this.#fleet.stats() };
  }

  close(): Promise<void> {
    this.#closed = true;
    for (const session of this.#pending.keys())
      session.end(session.startedAt === undefined ? this.#refusal(session.job, "closed") : { kind: "aborted" });
    clearTimeout(this.#review?.timer);
    return this.#fleet.close();
  }

  readonly #listener: SessionListener = {
    isCrowded: () => this.#parked.size + this.#woken.size > 0 && this.#pace.waitsAreLong,
    idle: (session) => {
      this.#idle.add(session);
      this.#makeWay();
    },
    replied: (session, waitedMs, chars) => {
      this.#pace.noteWait(waitedMs, chars);
      this.#idle.delete(session);
      if (!this.#parked.delete(session)) return;
      this.#woken.add(session);
      this.#promote();
      this.#makeWay();
    },
    resized: (chars) => void (this.#heldChars += chars),
    ended: (session, outcome) => {
      const pending = this.#pending.get(session);
      this.#pending.delete(session);
      clearTimeout(pending?.refusal);
      pending?.resolve(outcome);
      if (this.#queued.delete(session)) this.#pace.noteQueue(this.#queued.size, false);
      else if (!this.#parked.delete(session) && !this.#woken.delete(session)) this.#deactivate(session, false);
    },
  };

  #whyNotQueued({ share, nested, budgets }: Job): Refusal | undefined {
    const places = this.#maxQueued + this.#maxWaiting;
    const waiting = [this.#queued, this.#parked, this.#woken];
    if (nested && this.#maxWaiting === 0) return "nested";
    if (!hasRoom(undefined, places, ...waiting) || this.#heldChars > MAX_HELD_CHARS) return "queue-full";
    if (!hasRoom(share, places, ...waiting)) return "share-full";
    // Shares take turns, so a job waits behind its own alone.
    const expectedMs = this.#pace.queueMs(this.#queued.countOf(share), this.#maxActive) ?? 0;
    return !nested && expectedMs > budgets.deadlineMs ? "overloaded" : undefined;
  }

  #refusal(job: Job, reason: Refusal): Outcome {
    return { kind: "refused", reason, retryAfterMs: this.#pace.retryAfterMs(this.#queued.size, patienceOf(job)) };
  }

  #activate(session: Session): void {
    clearTimeout(this.#pending.get(session)?.refusal);
    this.#active.add(session);
    this.#fleet.assign(session);
  }

  #deactivate(session: Session, parks: boolean): void {
    this.#idle.delete(session);
    if (!this.#active.delete(session)) return;
    this.#fleet.withdraw(session, parks);
    this.#promote();
  }

  #promote(): void {
    const fits = (share: string | undefined): boolean => hasRoom(share, this.#maxActive, this.#active);
    while (!this.#closed && this.#active.size < this.#maxActive) {
      const woken = this.#woken.take(fits);
      const session = woken ?? this.#queued.take(fits);
      if (!session) return;
      if (!woken) this.#pace.noteQueue(this.#queued.size, true);
      this.#activate(session);
    }
  }

  /** Parks idle jobs for as long as others need their places. */
  #makeWay(): void {
    if (this.#maxWaiting === 0 || this.#closed) return;
    const now = performance.now();
    let reviewInMs = Infinity;
    for (const session of this.#idle) {
      if (!this.#isWanted(session)) continue;
      // Half of what a replay would cost is first spent waiting, so that a dear one is not made for a short wait.
      const dueInMs = (session.idleSince ?? now) + Math.max(this.#pace.patienceMs, session.replayMs / 2) - now;
      if (dueInMs <= 0 && this.#canPark(session, now)) {
        session.park();
        this.#parked.add(session);
        this.#deactivate(session, true);
      } else if (dueInMs < Infinity) {
        reviewInMs = Math.min(reviewInMs, dueInMs > 0 ? dueInMs : REVIEW_MS);
      }
    }
    if (reviewInMs === Infinity || (this.#review && this.#review.at <= now + reviewInMs)) return;
    clearTimeout(this.#review?.timer);
    const timer = after(Math.ceil(reviewInMs), () => {
      this.#review = undefined;
      this.#makeWay();
    });
    this.#review = { timer, at: now + reviewInMs };
  }

  #isWanted({ job: { share } }: Session): boolean {
    if (this.#fleet.isShort) return true;
    // With slots to spare, a job waits only because its share has all that it may.
    if (this.#active.size < this.#maxActive) return this.#queued.countOf(share) + this.#woken.countOf(share) > 0;
    return this.#queued.size + this.#woken.size > 0;
  }

  #canPark(session: Session, now: number): boolean {
    const hasPlace = hasRoom(session.job.share, this.#maxWaiting, this.#parked, this.#woken);
    // The replies that parked jobs wait for will come, whether or not there is room for them.
    const dueChars = this.#parked.size * this.#pace.typicalReplyChars;
    return hasPlace && this.#heldChars + dueChars <= MAX_HELD_CHARS && session.canAffordReplay(now);
  }

  /** Whether the job's child or worker is likely to come free soon, by the job's end or by parking it. */
  #isBrief(session: Session, isFresh: boolean): boolean {
    if (isFresh && !session.awaitsReply) return true;
    return (isFresh || this.#idle.has(session)) && this.#pace.waitsAreLong && this.#canPark(session, performance.now());
  }
}

/** How long a job may stay in the queue. */
function patienceOf({ budgets }: Job): number {
  return budgets.deadlineMs / 2;
}

function checkCount(name: string, value: number, least: number): number {
  if (Number.isInteger(value) && value >= least) return value;
  throw new RangeError(`The sandbox's ${name} must be a whole number of at least ${least}, not ${value}.`);
}
