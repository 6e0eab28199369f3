import type { EngineName, Job, Outcome, Sandbox, SandboxOptions, SandboxStats } from "./contract.js";
import type { Fleet } from "./fleet.js";
import { Session } from "./session.js";

type Refusal = Extract<Outcome, { kind: "refused" }>["reason"];

/** Decides which jobs run, wait or are refused. The fleet finds a child or worker for those that run. */
export class Pool implements Sandbox {
  readonly engine: EngineName;
  readonly engineReason: string;
  readonly canBlock: boolean;
  readonly #fleet: Fleet;
  readonly #maxQueued: number;
  readonly #active = new Group();
  readonly #queued = new Group();
  #maxActive = 1;
  #closed = false;

  constructor(engine: EngineName, engineReason: string, fleet: Fleet, options: SandboxOptions) {
    this.engine = engine;
    this.engineReason = engineReason;
    this.canBlock = engine !== "quickjs" || typeof SharedArrayBuffer === "function";
    this.#fleet = fleet;
    this.#maxQueued = checkCount("maxQueued", options.maxQueued, 0);
    this.resize(options.maxActive);
  }

  run(job: Job): Promise<Outcome> {
    if (job.signal?.aborted) return Promise.resolve({ kind: "aborted" });
    const runsNow = this.#active.hasRoom(job.share, this.#maxActive);
    const reason = this.#refusal(job, runsNow);
    if (reason) return Promise.resolve({ kind: "refused", reason });

    return new Promise((resolve) => {
      const session = new Session(job, (outcome) => {
        resolve(outcome);
        this.#queued.delete(session);
        if (!this.#active.delete(session)) return;
        this.#fleet.withdraw(session);
        this.#promote();
      });
      if (runsNow) this.#activate(session);
      else this.#queued.add(session);
    });
  }

  resize(maxActive: number): void {
    this.#maxActive = checkCount("maxActive", maxActive, 1);
    this.#fleet.resize(maxActive);
    this.#promote();
  }

  stats(): SandboxStats {
    return { active: this.#active.sessions.size, queued: this.#queued.sessions.size, ...this.#fleet.stats() };
  }

  close(): Promise<void> {
    this.#closed = true;
    for (const session of [...this.#queued.sessions, ...this.#active.sessions]) {
      session.end(session.started ? { kind: "aborted" } : { kind: "refused", reason: "closed" });
    }
    return this.#fleet.close();
  }

  #refusal(job: Job, runsNow: boolean): Refusal | undefined {
    if (this.#closed) return "closed";
    if (runsNow) return undefined;
    if (job.nested) return "nested";
    if (this.#queued.sessions.size >= this.#maxQueued) return "queue-full";
    return this.#queued.hasRoom(job.share, this.#maxQueued) ? undefined : "share-full";
  }

  #activate(session: Session): void {
    this.#active.add(session);
    this.#fleet.assign(session);
  }

  #promote(): void {
    for (const session of this.#queued.sessions) {
      if (this.#closed || this.#active.sessions.size >= this.#maxActive) return;
      if (!this.#active.hasRoom(session.job.share, this.#maxActive)) continue;
      this.#queued.delete(session);
      this.#activate(session);
    }
  }
}

/** Sessions in order of arrival, counted by share. */
class Group {
  readonly sessions = new Set<Session>();
  readonly #held = new Map<string, number>();

  hasRoom(share: string | undefined, capacity: number): boolean {
    if (this.sessions.size >= capacity) return false;
    return share === undefined || (this.#held.get(share) ?? 0) < Math.max(1, Math.floor(capacity / 2));
  }

  add(session: Session): void {
    this.sessions.add(session);
    this.#count(session.job.share, 1);
  }

  delete(session: Session): boolean {
    if (!this.sessions.delete(session)) return false;
    this.#count(session.job.share, -1);
    return true;
  }

  #count(share: string | undefined, change: number): void {
    if (share === undefined) return;
    const held = (this.#held.get(share) ?? 0) + change;
    if (held === 0) this.#held.delete(share);
    else this.#held.set(share, held);
  }
}

function checkCount(name: string, value: number, least: number): number {
  if (Number.isInteger(value) && value >= least) return value;
  throw new RangeError(`The sandbox's ${name} must be a whole number of at least ${least}, not ${value}.`);
}
