import type { StartData } from "../guest/runtime.js";

const MAX_READINGS = 2000;

/**
 * What a script read on the real clock, so that it reads the same when it is woken. The realm reports each new value as
 * `<replies so far> <reads since the last reply> <time>`. A run with a journal has a clock of its own, and reports none.
 */
export class ClockReadings {
  readonly #byReply: Record<number, Record<number, number>> = {};
  #count = 0;

  get isComplete(): boolean {
    return this.#count <= MAX_READINGS;
  }

  /** Gives the JSON of the start data, with the readings so far. */
  addTo(data: StartData): () => string {
    const first = JSON.stringify(data);
    return () => (this.#count === 0 ? first : JSON.stringify({ ...data, readings: this.#byReply } satisfies StartData));
  }

  add(payload: string): void {
    if (++this.#count > MAX_READINGS) return;
    const [reply = 0, read = 0, time = 0] = payload.slice(0, 100).split(" ").map(Number);
    (this.#byReply[reply] ??= {})[read] = time;
  }
}
