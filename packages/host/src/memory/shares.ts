export const BUSY = "Too many open requests are waiting for their answers. Nothing was run; try again shortly";
/** What an open request takes besides its message: headers, streams, and the SDK's server for it. */
export const REQUEST_BYTES = 32 * 1024;

/**
 * Bytes that callers hold. A caller has room while it holds less than is free, so one alone gets half, and however
 * much the busy ones ask for, some is left for the next. Anonymous callers count as one.
 */
export class Shares {
  readonly #held = new Map<string | undefined, number>();
  #freeBytes: number;

  constructor(capacityBytes: number) {
    this.#freeBytes = capacityBytes;
  }

  hasRoom(caller: string | undefined): boolean {
    return (this.#held.get(caller) ?? 0) < this.#freeBytes;
  }

  /** Gives a function that holds `bytes` until its result is called. Holds that overlap count the bytes once. */
  holder(caller: string | undefined, bytes: number): () => () => void {
    let holds = 0;
    return () => {
      if (holds++ === 0) this.#add(caller, bytes);
      return () => {
        if (--holds === 0) this.#add(caller, -bytes);
      };
    };
  }

  #add(caller: string | undefined, bytes: number): void {
    const held = (this.#held.get(caller) ?? 0) + bytes;
    if (held === 0) this.#held.delete(caller);
    else this.#held.set(caller, held);
    this.#freeBytes -= bytes;
  }
}
