// Times and random values in a write's arguments. An edit can change them without the model meaning to: one more call
// moves the clock, and one item fewer gives every later item another's random key.
import type { JournalEntry } from "./journal.js";

const YEAR_MS = 366 * 24 * 3600 * 1000;
const RANDOM = /\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b|\b0\.\d{10,}/g;
const TIME = /\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d+)?|(?<!\d)(?:\d{13}|\d{10})(?!\d)/g;

export function drawsRandom(script: string): boolean {
  return /\bMath\s*\.\s*random\b|\b(?:randomUUID|getRandomValues)\b/.test(script);
}

interface Stamped {
  readonly entry: JournalEntry;
  readonly text: string;
  readonly times: readonly number[];
}

/** Finds the finished writes from which a new one differs only by when it was made, or by chance. */
export class Lookalikes {
  readonly #byRest = new Map<string, Stamped[]>();
  readonly #random: boolean;
  readonly #clock: boolean;

  /** `script` makes the new writes, in a run that began at `startedAt`. */
  constructor(
    finished: Iterable<JournalEntry>,
    script: string,
    private readonly startedAt: number,
  ) {
    this.#random = drawsRandom(script);
    this.#clock = /\bDate\b/.test(script);
    if (!this.#random && !this.#clock) return;
    for (const entry of finished) {
      const { rest, ...stamped } = this.#read(entry);
      if (!this.#byRest.get(rest)?.push(stamped)) this.#byRest.set(rest, [stamped]);
    }
  }

  of(entry: JournalEntry): JournalEntry[] {
    if (this.#byRest.size === 0) return [];
    const { rest, text, times } = this.#read(entry);
    // The clock cannot have moved by more than the run's age. A stamp may be rounded to seconds.
    const drift = Date.now() - this.startedAt + 1000;
    return (this.#byRest.get(rest) ?? [])
      .filter((other) => other.text !== text && other.times.every((at, index) => Math.abs(at - times[index]!) <= drift))
      .map((other) => other.entry);
  }

  #read(entry: JournalEntry): Stamped & { rest: string } {
    const text = JSON.stringify([entry.tool, entry.write?.input]);
    const times: number[] = [];
    const hideTime = (stamp: string): string => {
      const at = /\D/.test(stamp) ? Date.parse(`${stamp}Z`) : Number(stamp.padEnd(13, "0"));
      if (!(Math.abs(at - this.startedAt) < YEAR_MS)) return stamp;
      times.push(at);
      return "\0time";
    };
    const fixed = this.#random ? text.replace(RANDOM, "\0random") : text;
    return { entry, text, times, rest: this.#clock ? fixed.replace(TIME, hideTime) : fixed };
  }
}
