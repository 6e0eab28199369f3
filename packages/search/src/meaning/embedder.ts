import { openModel } from "#search/platform";
import type { MeaningOptions } from "../contract.js";
import { EmbeddingError, type Model } from "./parts.js";
import { VectorCache } from "./vector-cache.js";
import { dot, unitVectors } from "./vectors.js";
import { Waits } from "./wait.js";

const QUERY_TIMEOUT_MS = 5_000;
const BATCH_TIMEOUT_MS = 120_000;
const LOAD_TIMEOUT_MS = 1_800_000;
const BATCH_SIZE = 32;
/**
 * Texts about nothing that a tool does. Some models give unrelated texts a cosine of 0 and others 0.7: a query's
 * cosine with these shows where its scale starts.
 */
const UNRELATED = [
  "A grey heron stood motionless among the reeds.",
  "Her grandmother hummed while kneading the dough.",
  "Moss covers the northern side of old boulders.",
  "wqzx vbnk jhgp",
];

export interface EmbeddedQuery {
  readonly vector: Float32Array;
  /** The cosine of a text that has nothing to do with the query. */
  readonly baseline: number;
}

/** The model or the operator's function, behind checks, time limits and the cache. Fails with `EmbeddingError`. */
export class Embedder {
  readonly #options: MeaningOptions;
  readonly #model: Model;
  readonly #waits = new Waits();
  #unrelated: Float32Array[] = [];
  #cache: VectorCache | undefined;
  #closed: Promise<void> | undefined;

  constructor(options: MeaningOptions) {
    const { embed } = options;
    this.#options = options;
    this.#model = embed ? { embed, load: async () => false, close: async () => {} } : openModel(options);
  }

  get isReady(): boolean {
    return this.#cache !== undefined;
  }

  /** Says whether the weights are the quantised ones. */
  async load(): Promise<boolean> {
    const quantized = await this.#limited(this.#model.load(), LOAD_TIMEOUT_MS, "The embedding model");
    this.#unrelated = await this.#embed(UNRELATED, BATCH_TIMEOUT_MS);
    const cache = new VectorCache({ ...this.#options, quantized }, this.#unrelated[0]!);
    await cache.load();
    this.#cache = cache;
    return quantized;
  }

  async query(text: string): Promise<EmbeddedQuery> {
    const vector = (await this.#embed([text], QUERY_TIMEOUT_MS))[0]!;
    const total = this.#unrelated.reduce((sum, unrelated) => sum + dot(unrelated, vector), 0);
    return { vector, baseline: Math.max(0, total / this.#unrelated.length) };
  }

  /** For texts that must not be written to disk. */
  uncached(texts: string[]): Promise<Float32Array[]> {
    return this.#embed(texts, BATCH_TIMEOUT_MS);
  }

  async documents(texts: string[]): Promise<Float32Array[]> {
    const cache = this.#cache!;
    const vectors = new Map(texts.map((text) => [text, cache.get(text)]));
    const missing = [...vectors.keys()].filter((text) => !vectors.get(text));
    for (let start = 0; start < missing.length; start += BATCH_SIZE) {
      const batch = missing.slice(start, start + BATCH_SIZE);
      for (const [position, vector] of (await this.#embed(batch, BATCH_TIMEOUT_MS)).entries()) {
        vectors.set(batch[position]!, vector);
        cache.set(batch[position]!, vector);
      }
    }
    await cache.saveIfFull();
    return texts.map((text) => vectors.get(text)!);
  }

  async save(): Promise<void> {
    await this.#cache?.save();
  }

  close(): Promise<void> {
    this.#waits.giveUpAll();
    return (this.#closed ??= this.#model.close());
  }

  async #embed(texts: string[], timeoutMs: number): Promise<Float32Array[]> {
    if (this.#closed) throw new EmbeddingError("The index is closed.");
    const source = this.#options.embed ? "embedding.embed" : "The embedding model";
    try {
      const output = await this.#limited(Promise.resolve(this.#model.embed([...texts])), timeoutMs, source);
      return unitVectors(output, texts.length, this.#unrelated[0]?.length);
    } catch (cause) {
      if (cause instanceof EmbeddingError) throw cause;
      throw new EmbeddingError(`${source} failed. Its error is in the server's log.`, { cause });
    }
  }

  #limited<Value>(work: Promise<Value>, timeoutMs: number, source: string): Promise<Value> {
    return this.#waits.within(work, timeoutMs, () => {
      throw new EmbeddingError(`${source} did not answer within ${timeoutMs / 1000} s.`);
    });
  }
}
