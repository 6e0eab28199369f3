import type { Gate } from "../gate/gate.js";
import type { Replay } from "../gate/run.js";
import { Timeline } from "../journal/timeline.js";
import type { Backlog } from "./backlog.js";

/** Decides when a script gets each reply, and notices when it can go no further without an approval or a rehearsal. */
export class Replies {
  readonly #timeline: Timeline | undefined;
  #scriptIdle = false;
  #asides = 0;
  #check: ReturnType<typeof setTimeout> | undefined;

  constructor(
    replay: Replay | undefined,
    private readonly gate: Pick<Gate, "underWay" | "waiting">,
    private readonly backlog: Backlog,
    private readonly onHeld: () => void,
    /** Set for a plan. It is called when the script waits for nothing but its timers. */
    private readonly onPause?: () => void,
  ) {
    this.#timeline = replay && new Timeline(replay.journal, replay.head.startedAt, () => followsPlan(replay));
  }

  get replaying(): boolean {
    return this.#timeline?.replaying ?? false;
  }

  /** `work` is told whether an earlier attempt got this reply. The reply begins with the script's new time. */
  async inTurn(
    request: string,
    reply: (text: string) => void,
    work: (recorded: boolean) => Promise<string | { sleptMs: number }>,
  ): Promise<void> {
    const turn = this.#timeline?.open(request);
    const done = await work(turn?.recorded ?? false);
    const [text, sleptMs] = typeof done === "string" ? [done, 0] : ["", done.sleptMs];
    this.backlog.add(text.length);
    if (turn) turn.ready((now) => this.atOnce(reply, `${now}\n${text}`), sleptMs);
    else this.atOnce(reply, `0\n${text}`);
    this.review();
  }

  atOnce(reply: (text: string) => void, text: string): void {
    this.#scriptIdle = false;
    reply(text);
  }

  /** Answers a blocking request that needs no place in the order. While it waits, the script is not stuck. */
  async aside(reply: (text: string) => void, work: Promise<string>): Promise<void> {
    this.#asides++;
    const text = await work;
    this.#asides--;
    this.atOnce(reply, text);
  }

  idle(): void {
    this.#scriptIdle = true;
    this.review();
  }

  /** Looks in a later task, when every answer that is already known has been handed over. */
  review(): void {
    if (this.#check !== undefined || (!this.replaying && this.gate.waiting === 0 && !this.onPause)) return;
    this.#check = setTimeout(() => {
      this.#check = undefined;
      if (this.#asides > 0) return;
      if (this.#scriptIdle) this.#timeline?.unblock(this.gate.underWay > 0);
      if (!this.#scriptIdle || this.gate.underWay > 0) return;
      if (this.gate.waiting > 0) this.onHeld();
      else this.onPause?.();
    });
  }

  close(): void {
    clearTimeout(this.#check);
    this.#scriptIdle = false;
  }
}

/** A time in a call's arguments must be the same when the plan is carried out as when it was worked out and shown. */
function followsPlan({ plan, journal, head }: Replay): boolean {
  return plan !== undefined || (journal.hasAnswers && (head.plannedIn ?? -1) >= (head.editedIn ?? 0));
}
