import { LRUCache } from "lru-cache";
import type { Embedder } from "./embedder.js";

const MAX_VECTORS = 10_000;
const STEP_SIZE = 32;

/** The vectors of past queries. They stay out of the cache on disk, which holds texts and cannot forget one. */
export class PastQueries {
  readonly vectors = new LRUCache<string, Float32Array>({ max: MAX_VECTORS });
  readonly #wanted = new Set<string>();
  #embedding: Promise<void> | undefined;

  /** Resolves once these have their vectors. Work goes on if nobody waits for it. */
  async embed(embedder: Embedder, queries: readonly string[]): Promise<void> {
    const missing = queries.filter((query) => !this.vectors.has(query));
    if (missing.length === 0) return;
    for (const query of missing) if (this.#wanted.size < MAX_VECTORS) this.#wanted.add(query);
    await (this.#embedding ??= this.#embedWanted(embedder).finally(() => (this.#embedding = undefined)));
  }

  async #embedWanted(embedder: Embedder): Promise<void> {
    while (this.#wanted.size > 0) {
      const step = [...this.#wanted].slice(0, STEP_SIZE);
      try {
        for (const [at, vector] of (await embedder.uncached(step)).entries()) this.vectors.set(step[at]!, vector);
      } finally {
        for (const query of step) this.#wanted.delete(query);
      }
    }
  }
}
