import type { Source, SourceContext } from "../model/source.js";

const running = new WeakSet<Source>();

/** One CodeCall's use of a source. It closes only a source that it started, and never one that serves another. */
export class SourceLifetime {
  #started = false;

  constructor(private readonly source: Source) {}

  async start(context: SourceContext): Promise<void> {
    const { source } = this;
    if (running.has(source)) throw new Error("This source already serves another CodeCall. Make one for each");
    // One that holds nothing can be shared.
    if (source.start || source.close) running.add(source);
    this.#started = true;
    await source.start?.(context);
    if (!Array.isArray(source.tools()))
      throw new TypeError("A source's tools() must give an array. Fetch them in start()");
  }

  async close(): Promise<void> {
    if (!this.#started) return;
    this.#started = false;
    try {
      await this.source.close?.();
    } finally {
      running.delete(this.source);
    }
  }
}
