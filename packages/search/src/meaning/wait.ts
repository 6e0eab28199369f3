/** Waits that end by themselves, or all at once when their owner closes. */
export class Waits {
  readonly #stops = new Set<() => void>();

  /** Settles as `work` does, or as `giveUp` does once `ms` have passed. */
  async within<Value>(work: Promise<Value>, ms: number, giveUp: () => Value): Promise<Value> {
    let stop!: () => void;
    const stopped = new Promise<void>((resolve) => (stop = resolve));
    const timer = setTimeout(stop, ms);
    this.#stops.add(stop);
    try {
      return await Promise.race([work, stopped.then(giveUp)]);
    } finally {
      clearTimeout(timer);
      this.#stops.delete(stop);
    }
  }

  giveUpAll(): void {
    for (const stop of this.#stops) stop();
  }
}
