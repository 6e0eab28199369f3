export interface Scored {
  readonly slot: number;
  readonly score: number;
}

export function bestFirst(a: Scored, b: Scored): number {
  return b.score - a.score || a.slot - b.slot;
}

/** Keeps the best few of many scores. Of equal scores, the lower slot wins. */
export class Best {
  /** Best first. */
  readonly entries: Scored[] = [];
  readonly #limit: number;
  readonly #accept: (slot: number) => boolean;
  #floor = Number.MIN_VALUE;

  /** `accept` is asked only about slots that would otherwise be kept. */
  constructor(limit: number, accept: (slot: number) => boolean) {
    this.#limit = limit;
    this.#accept = accept;
  }

  offer(slot: number, score: number): void {
    if (score >= this.#floor) this.#insert(slot, score);
  }

  offerAll(scoresBySlot: Float32Array): void {
    for (let slot = 0; slot < scoresBySlot.length; slot++) this.offer(slot, scoresBySlot[slot]!);
  }

  #insert(slot: number, score: number): void {
    const { entries } = this;
    let position = entries.length;
    for (; position > 0; position--) {
      const above = entries[position - 1]!;
      if (above.score > score || (above.score === score && above.slot < slot)) break;
    }
    if (position >= this.#limit || !this.#accept(slot)) return;
    entries.splice(position, 0, { slot, score });
    if (entries.length > this.#limit) entries.pop();
    if (entries.length === this.#limit) this.#floor = entries.at(-1)!.score;
  }
}
