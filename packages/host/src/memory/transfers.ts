/** What a chunk takes besides its bytes. */
export const CHUNK_BYTES = 256;

export interface Transfer {
  /** Ends it and frees its bytes. False if that cannot be done now. */
  cut(): boolean;
}

/** Bytes that wait on the far end of a connection. Past the bound, the transfers that have waited longest are cut. */
export class Transfers {
  /** Longest waiting first. */
  readonly #waiting = new Map<Transfer, number>();
  #freeBytes: number;

  constructor(capacityBytes: number) {
    this.#freeBytes = capacityBytes;
  }

  /** False if there is no room, or if the transfer that had to be cut was this one. */
  add(transfer: Transfer, bytes: number): boolean {
    for (const oldest of this.#waiting.keys()) {
      if (this.#freeBytes > 0) break;
      if (!oldest.cut()) continue;
      this.remove(oldest);
      if (oldest === transfer) return false;
    }
    if (this.#freeBytes <= 0) return false;
    this.#waiting.set(transfer, this.bytesOf(transfer) + bytes);
    this.#freeBytes -= bytes;
    return true;
  }

  remove(transfer: Transfer, bytes = Infinity): void {
    const held = this.bytesOf(transfer);
    if (bytes < held) this.#waiting.set(transfer, held - bytes);
    else this.#waiting.delete(transfer);
    this.#freeBytes += Math.min(bytes, held);
  }

  bytesOf(transfer: Transfer): number {
    return this.#waiting.get(transfer) ?? 0;
  }
}
