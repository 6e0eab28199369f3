import type { Outcome } from "./contract.js";
import { messageOf, type Engine, type Executor, type RealmSpec, type Report } from "./protocol.js";
import type { Session } from "./session.js";
import { after, inBackground, type Timer } from "./timers.js";

const START_TIMEOUT_MS = 30_000;
/** How long a cancelled script has to stop before its child or worker is killed. One that only waits stops at once. */
const CANCEL_GRACE_MS = 100;
/** One that is parked is known to be waiting, so only a busy machine can make it late. */
const PARK_GRACE_MS = 5000;
const IDLE_TIMEOUT_MS = 30_000;
/** Two, so that one can prepare its next realm while the other runs a script. */
const KEPT_IDLE = 2;
/** About how long a realm takes to prepare. */
const PREPARING_MS = 3;
/** With this many brief jobs for each core, another member would only take time from them. */
const BRIEF_PER_CORE = 2;
const REGROW_MS = 10;
/** A job is fresh for this long, and for this many rounds of growing: a server that is busy has not heard from it yet. */
const FRESH = { ms: 100, rounds: 3 };
/** While jobs are being parked the cores are busy, and a pause is more likely the machine's than the script's. */
const FRESH_IN_CROWD_MS = 1000;

/** One child or worker, and what the server knows of it. */
interface Member {
  readonly executor: Executor;
  state: "starting" | "idle" | "running" | "cancelling" | "dying";
  realm: RealmSpec | undefined;
  session?: Session | undefined;
  idleSince: number;
  freshUntil?: { readonly at: number; readonly round: number };
  timer?: Timer;
}

/** Starts, reuses and retires the children or workers of one engine. */
export class Fleet {
  /** Whether a job is likely to give its member back soon. The pool knows, and sets it. */
  isBrief: (session: Session, isFresh: boolean) => boolean = () => false;
  readonly #members = new Set<Member>();
  /** The most recently used comes last. */
  readonly #idle: Member[] = [];
  /** Jobs that hold a slot and take the first member to come free. */
  readonly #waiting = new Set<Session>();
  readonly #gone = deferred();
  readonly #opened = deferred();
  #engine: Engine | undefined;
  #likelyRealm: RealmSpec | undefined;
  #capacity = 1;
  #assigned = 0;
  #round = 0;
  #parkedAt = -Infinity;
  #closed = false;
  #reaper: Timer | undefined;
  #regrow: Timer | undefined;

  constructor(expected: RealmSpec | undefined) {
    this.#likelyRealm = expected;
  }

  /** Resolves once the first member is ready. */
  async open(engine: Engine): Promise<void> {
    this.#engine = engine;
    this.#spawn(engine);
    const failure = await this.#opened.promise;
    if (failure !== undefined) throw new Error(failure);
  }

  /** Whether more jobs wait for a member than are about to come free. */
  get isShort(): boolean {
    return this.#waiting.size > 0 && this.#waiting.size > this.#count("cancelling");
  }

  assign(session: Session): void {
    this.#likelyRealm = { setup: session.job.setup, memoryMb: session.job.budgets.memoryMb };
    this.#assigned++;
    this.#waiting.add(session);
    this.#dispatch();
    this.#grow();
  }

  /** Lets go of a job that has ended or is parked. A member that still runs it is asked to stop, then made to. */
  withdraw(session: Session, parked: boolean): void {
    if (parked) this.#parkedAt = performance.now();
    if (this.#waiting.delete(session)) return;
    for (const member of this.#members) {
      if (member.session !== session) continue;
      member.session = undefined;
      if (session.breached) return this.#kill(member);
      member.state = "cancelling";
      member.timer = parked
        ? after(PARK_GRACE_MS, () => this.#kill(member))
        : inBackground(CANCEL_GRACE_MS, () => this.#kill(member));
      return member.executor.send({ type: "cancel" });
    }
  }

  resize(capacity: number): void {
    this.#capacity = capacity;
    while (this.#idle[0] && this.#count("idle", "running") > capacity) this.#kill(this.#idle[0]);
  }

  stats(): { idle: number; pids: number[] } {
    return { idle: this.#idle.length, pids: [...this.#members].flatMap(({ executor }) => executor.pid ?? []) };
  }

  async close(): Promise<void> {
    this.#closed = true;
    clearTimeout(this.#reaper);
    clearTimeout(this.#regrow);
    for (const member of this.#members) this.#kill(member);
    if (this.#members.size > 0) await this.#gone.promise;
  }

  #dispatch(): void {
    for (const session of this.#waiting) {
      const realm = { setup: session.job.setup, memoryMb: session.job.budgets.memoryMb };
      const member = this.#takeIdle(realm);
      if (!member) return;
      this.#waiting.delete(session);
      member.state = "running";
      member.session = session;
      const now = performance.now();
      const freshMs = now - this.#parkedAt < FRESH.ms ? FRESH_IN_CROWD_MS : FRESH.ms;
      member.freshUntil = { at: now + freshMs, round: this.#round + FRESH.rounds };
      prepare(member, realm);
      session.start(member.executor);
    }
  }

  /** Prefers a member whose realm is ready, and of those the latest, so that the rest age and are retired. */
  #takeIdle(realm: RealmSpec): Member | undefined {
    const preparedBefore = performance.now() - PREPARING_MS;
    let index = this.#idle.findLastIndex((member) => member.idleSince < preparedBefore && holds(member, realm));
    if (index < 0) index = this.#idle.findIndex((member) => holds(member, realm));
    return this.#idle.splice(Math.max(index, 0), 1)[0];
  }

  /** Starts a member for each waiting job, and a spare once a second job shows that this is no one-off. */
  #grow(): void {
    const engine = this.#engine;
    if (!engine || this.#closed || this.#idle.length > 0) return;
    const room = this.#capacity - this.#count("starting", "running", "cancelling");
    if (room <= 0) return;
    const now = performance.now();
    let brief = 0;
    for (const { session, state, freshUntil } of this.#members) {
      const isFresh = freshUntil !== undefined && (now < freshUntil.at || this.#round < freshUntil.round);
      if (session ? this.isBrief(session, isFresh) : state === "cancelling") brief++;
    }
    const useful = Math.min(engine.parallelism, engine.parallelism * BRIEF_PER_CORE - brief);
    const wanted = Math.min(this.#waiting.size + (this.#assigned > 1 ? 1 : 0), useful);
    for (let more = Math.min(wanted - this.#count("starting"), room); more > 0; more--) this.#spawn(engine);
    if (this.#waiting.size === 0) return;
    this.#regrow ??= after(REGROW_MS, () => {
      this.#regrow = undefined;
      this.#round++;
      this.#grow();
    });
  }

  #spawn(engine: Engine): void {
    let member: Member;
    try {
      const executor = engine.spawn({
        report: (report) => this.#report(member, report),
        exit: (outcome) => this.#exit(member, outcome),
      });
      member = { executor, state: "starting", realm: undefined, idleSince: 0 };
    } catch (error) {
      return this.#failedToStart(messageOf(error));
    }
    this.#members.add(member);
    // Also keeps Node alive for a caller who awaits the first member.
    member.timer = after(START_TIMEOUT_MS, () => {
      this.#kill(member);
      this.#failedToStart(`it was not ready after ${START_TIMEOUT_MS} ms`);
    });
    if (this.#likelyRealm) prepare(member, this.#likelyRealm);
  }

  /** Each failure costs one waiting job its turn, so a broken engine is never retried without end. */
  #failedToStart(reason: string): void {
    this.#opened.resolve(reason);
    const [first] = this.#waiting;
    first?.end({ kind: "crashed", message: `The sandbox could not start: ${reason}` });
  }

  #report(member: Member, report: Report): void {
    const { session, state } = member;
    if (session && report.type === "end") {
      member.session = undefined;
      this.#finish(member, report);
      session.receive(report);
    } else if (session) {
      session.receive(report);
    } else if (state === "starting" && report.type === "ready") {
      this.#opened.resolve(undefined);
      this.#rest(member);
      if (this.#waiting.size > 0) this.#grow();
    } else if (state === "cancelling" && report.type === "end") {
      this.#finish(member, report);
    } else if (state !== "cancelling") {
      this.#kill(member);
    }
  }

  #finish(member: Member, { ending, worn }: Extract<Report, { type: "end" }>): void {
    if (worn || ending === "memory" || ending === "crashed") this.#kill(member);
    else this.#rest(member);
  }

  #rest(member: Member): void {
    clearTimeout(member.timer);
    if (this.#count("idle", "running", "cancelling") > this.#capacity) return this.#kill(member);
    member.state = "idle";
    member.idleSince = performance.now();
    this.#idle.push(member);
    this.#dispatch();
    if (this.#idle.length > KEPT_IDLE) this.#reaper ??= inBackground(IDLE_TIMEOUT_MS, () => this.#reap());
  }

  #reap(): void {
    const idleBefore = performance.now() - IDLE_TIMEOUT_MS;
    for (const member of this.#idle.slice(0, -KEPT_IDLE)) if (member.idleSince <= idleBefore) this.#kill(member);
    this.#reaper = this.#idle.length > KEPT_IDLE ? inBackground(IDLE_TIMEOUT_MS, () => this.#reap()) : undefined;
  }

  #kill(member: Member): void {
    if (member.state === "dying") return;
    this.#retire(member);
    member.executor.kill();
  }

  #retire(member: Member): void {
    clearTimeout(member.timer);
    if (member.state === "idle") this.#idle.splice(this.#idle.indexOf(member), 1);
    member.state = "dying";
  }

  #exit(member: Member, outcome: Outcome): void {
    const { state, session } = member;
    this.#retire(member);
    this.#members.delete(member);
    session?.end(outcome);
    if (this.#closed && this.#members.size === 0) this.#gone.resolve(undefined);
    if (state === "starting") this.#failedToStart(outcome.kind === "crashed" ? outcome.message : outcome.kind);
    // An idle member that dies unasked is replaced only on demand: its successor might do the same.
    else if (state !== "idle" || this.#waiting.size > 0) this.#grow();
  }

  #count(...states: Member["state"][]): number {
    let count = 0;
    for (const member of this.#members) if (states.includes(member.state)) count++;
    return count;
  }
}

function holds(member: Member, realm: RealmSpec): boolean {
  return member.realm?.memoryMb === realm.memoryMb && member.realm.setup === realm.setup;
}

function prepare(member: Member, realm: RealmSpec): void {
  if (holds(member, realm)) return;
  member.realm = realm;
  member.executor.send({ type: "prepare", setup: realm.setup, memoryMb: realm.memoryMb });
}

function deferred(): { promise: Promise<string | undefined>; resolve(failure: string | undefined): void } {
  let resolve!: (failure: string | undefined) => void;
  return { promise: new Promise((settle) => (resolve = settle)), resolve };
}
