import { digest } from "../data/text.js";
import type { Journal } from "./journal.js";

/** One request of the script, from when it is made until its reply is given. */
export interface Turn {
  /** Whether an earlier attempt got a reply to it. */
  readonly recorded: boolean;
  /** `deliver` is called in the reply's turn, with the time that the script's clock is to show. A timer gives `sleptMs`. */
  ready(deliver: (now: number) => void, sleptMs?: number): void;
}

type Deliver = (now: number) => void;

/**
 * Gives a script its replies in the order of the earlier attempt and at the same times, so that it makes the same
 * calls with the same arguments. New replies follow the recorded ones, and are recorded in their turn.
 */
export class Timeline {
  /** The recorded replies still to give, last first. */
  readonly #expected: (readonly [key: string, at: number])[];
  readonly #open = new Set<string>();
  readonly #ready = new Map<string, { readonly deliver: Deliver; readonly earliest: number }>();
  readonly #occurrences = new Map<string, number>();

  /** While `isClockHeld`, only the script's own timers move its clock. */
  constructor(
    private readonly journal: Journal,
    private now: number,
    private readonly isClockHeld: () => boolean,
  ) {
    this.#expected = [...journal.replies].sort(([, [a]], [, [b]]) => b - a).map(([key, [, at]]) => [key, at]);
  }

  get replaying(): boolean {
    return this.#expected.length > 0;
  }

  open(request: string): Turn {
    const name = digest(request, 16);
    const occurrence = this.#occurrences.get(name) ?? 0;
    this.#occurrences.set(name, occurrence + 1);
    const key = `${name}.${occurrence}`;
    this.#open.add(key);
    const openedAt = this.now;
    return {
      recorded: this.journal.replies.has(key),
      ready: (deliver, sleptMs = 0) => {
        this.#ready.set(key, { deliver, earliest: openedAt + Math.ceil(sleptMs) });
        this.#advance();
      },
    };
  }

  /**
   * Call it when the script can do nothing more by itself. It has then left the recorded path, and the replies that
   * it has not asked for are passed over; so are those that cannot come, when no call is under way.
   */
  unblock(callsUnderWay: boolean): void {
    const awaited = callsUnderWay ? this.#open : this.#ready;
    this.#expected.length = this.#expected.findLastIndex(([key]) => awaited.has(key)) + 1;
    this.#advance();
  }

  #advance(): void {
    for (let next = this.#expected.at(-1); next; next = this.#expected.at(-1)) {
      if (!this.#ready.has(next[0])) return;
      this.#expected.pop();
      this.#give(...next);
    }
    for (const [key, { earliest }] of this.#ready) {
      const at = Math.max(this.now, this.isClockHeld() ? earliest : Date.now());
      this.journal.recordReply(key, at);
      this.#give(key, at);
    }
  }

  #give(key: string, at: number): void {
    const deliver = this.#ready.get(key)?.deliver;
    this.#ready.delete(key);
    this.#open.delete(key);
    this.now = Math.max(this.now, at);
    deliver?.(this.now);
  }
}
