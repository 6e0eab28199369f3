/** The documents that hold one term, in the order of their slots, each with the term's weighted count. */
export class Postings {
  readonly stem: string;
  slots = new Int32Array(2);
  counts = new Float32Array(2);
  /** Entries in use, those of removed documents included. */
  length = 0;
  /** Documents that hold the term now. */
  documents = 0;

  constructor(stem: string) {
    this.stem = stem;
  }

  /** Counts an occurrence in the newest document. Returns whether it is the first there. */
  count(slot: number, weight: number): boolean {
    const last = this.length - 1;
    if (last >= 0 && this.slots[last] === slot) {
      this.counts[last]! += weight;
      return false;
    }
    if (this.length === this.slots.length) this.#grow();
    this.slots[this.length] = slot;
    this.counts[this.length++] = weight;
    this.documents++;
    return true;
  }

  /** Moves each entry to its new slot, and drops those whose new slot is negative. */
  renumber(newSlots: Int32Array): void {
    let kept = 0;
    for (let entry = 0; entry < this.length; entry++) {
      const slot = newSlots[this.slots[entry]!]!;
      if (slot < 0) continue;
      this.slots[kept] = slot;
      this.counts[kept++] = this.counts[entry]!;
    }
    this.length = kept;
  }

  #grow(): void {
    const { slots, counts } = this;
    this.slots = new Int32Array(slots.length * 2);
    this.counts = new Float32Array(slots.length * 2);
    this.slots.set(slots);
    this.counts.set(counts);
  }
}
