import type { MeaningOptions } from "../contract.js";
import { Embedder } from "./embedder.js";
import { explain } from "./explain.js";
import { PastQueries } from "./past-queries.js";
import { dot } from "./vectors.js";
import { VectorStore } from "./vector-store.js";
import { Waits } from "./wait.js";

const STEP_SIZE = 128;
/** A search waits this long for a last step of indexing, so that adding a tool does not degrade the next search. */
const CATCH_UP_MS = 500;
const PROGRESS_EVERY_MS = 5_000;
const FIRST_RETRY_MS = 1_000;
const LAST_RETRY_MS = 300_000;
const WORDS_ONLY = "Search is ranking by words alone.";

/** How close the documents are to one query. */
export interface Closeness {
  /** From 0, for a document as far as an unrelated text, to 1. */
  of(id: number): number;
  /** The same for a past query. Undefined while it has no vector. */
  ofPast(query: string): number | undefined;
  /** At least the `count` closest of the accepted ids, in any order. */
  nearest(accept: (id: number) => boolean): number[];
}

/** Embeds documents in the background. Nothing here rejects: a failure becomes the reason that `compare` gives. */
export class MeaningIndex {
  readonly #options: MeaningOptions;
  readonly #store: VectorStore;
  readonly #pending = new Map<number, string>();
  readonly #past = new PastQueries();
  readonly #waits = new Waits();
  #embedder: Embedder | undefined;
  /** A model that is loaded again must have the weights that made the vectors in the store. */
  #quantized: boolean | undefined;
  #indexing: Promise<void> | undefined;
  #failure: { reason: string; retryAt: number } | undefined;
  #retryMs = FIRST_RETRY_MS;
  #lastWarning = "";
  #isClosed = false;

  constructor(options: MeaningOptions) {
    this.#options = options;
    this.#quantized = options.quantized;
    this.#store = new VectorStore(options);
  }

  add(id: number, text: string): void {
    this.#pending.set(id, text);
    this.#resume();
  }

  remove(id: number): void {
    this.#pending.delete(id);
    this.#store.remove(id);
  }

  /** A string says why words must serve alone; undefined, that there is nothing to compare. */
  async compare(
    query: string,
    count: number,
    pastQueries?: readonly string[],
  ): Promise<Closeness | string | undefined> {
    if (this.#isClosed || this.#pending.size + this.#store.size === 0 || query.trim() === "") return undefined;
    this.#resume();
    if (this.#isAboutToFinish) await this.#waits.within(this.settled(), CATCH_UP_MS, () => {});
    const embedder = this.#embedder;
    if (!embedder?.isReady || this.#pending.size > 0 || this.#failure) return `${WORDS_ONLY} ${this.#holdUp}`;
    try {
      const { vector, baseline } = await embedder.query(query);
      const proposed = await this.#store.propose(vector, count);
      this.#retryMs = FIRST_RETRY_MS;
      this.#lastWarning = "";
      if (pastQueries) {
        this.#past.vectors.set(query, vector);
        // Those without a vector still count by their words.
        const embedded = this.#past.embed(embedder, pastQueries).catch((error: unknown) => void this.#warn(error));
        await this.#waits.within(embedded, CATCH_UP_MS, () => {});
      }
      const closenessTo = (other: Float32Array | undefined): number | undefined =>
        other && Math.max(0, dot(vector, other) - baseline) / Math.max(1 - baseline, 0.01);
      return {
        of: (id) => closenessTo(this.#store.get(id)) ?? 0,
        ofPast: (past) => closenessTo(this.#past.vectors.get(past)),
        nearest: (accept) => this.#store.nearest(vector, count, accept, proposed),
      };
    } catch (error) {
      // One refused query says nothing about the next, unless the model's process is gone.
      return `${WORDS_ONLY} ${this.#options.embed ? this.#warn(error) : await this.#fail(embedder, error)}`;
    }
  }

  async settled(): Promise<void> {
    while (this.#indexing) await this.#indexing;
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await Promise.all([this.#embedder?.close(), this.#store.close()]);
    await this.settled();
  }

  get #isAboutToFinish(): boolean {
    const isLoadingModel = !this.#options.embed && !this.#embedder?.isReady;
    return this.#indexing !== undefined && this.#pending.size <= STEP_SIZE && !isLoadingModel;
  }

  get #holdUp(): string {
    if (this.#failure) return this.#failure.reason;
    if (!this.#embedder?.isReady) return "The embedding model is still loading. Search again in a moment.";
    const percent = Math.floor((100 * this.#store.size) / Math.max(1, this.#store.size + this.#pending.size));
    return `Embeddings are ${percent}% computed. Search again in a moment.`;
  }

  /** Retries are driven by use, so a failed index holds no timer. */
  #resume(): void {
    if (this.#indexing || this.#isClosed) return;
    if (this.#failure ? Date.now() < this.#failure.retryAt : this.#pending.size === 0) return;
    this.#indexing = this.#index().then(() => {
      this.#indexing = undefined;
      if (!this.#failure) this.#resume();
    });
  }

  async #index(): Promise<void> {
    await nextTurn();
    if (this.#isClosed) return;
    let embedder = this.#embedder;
    try {
      embedder = this.#embedder ??= new Embedder({ ...this.#options, quantized: this.#quantized });
      if (!embedder.isReady) this.#quantized = await embedder.load();
      await this.#embedPending(embedder);
      this.#failure = undefined;
    } catch (error) {
      await this.#fail(embedder, error);
    }
    await embedder?.save();
  }

  async #embedPending(embedder: Embedder): Promise<void> {
    let reportedAt = Date.now();
    let step: [number, string][] = [];
    for (const entry of this.#pending) {
      step.push(entry);
      if (step.length < Math.min(STEP_SIZE, this.#pending.size)) continue;
      const vectors = await embedder.documents(step.map(([, text]) => text));
      if (this.#isClosed) return;
      const isKept = step.map(([id]) => this.#pending.delete(id));
      await this.#store.add(
        step.map(([id]) => id).filter((_, at) => isKept[at]),
        vectors.filter((_, at) => isKept[at]),
      );
      step = [];
      if (this.#pending.size === 0 || Date.now() - reportedAt >= PROGRESS_EVERY_MS) {
        this.#options.log(
          "info",
          `Embedded ${this.#store.size} of ${this.#store.size + this.#pending.size} search entries`,
        );
        reportedAt = Date.now();
      }
      if (this.#pending.size > 0) await nextTurn();
    }
  }

  async #fail(embedder: Embedder | undefined, error: unknown): Promise<string> {
    const reason = this.#warn(error);
    if (embedder !== this.#embedder) return reason;
    this.#failure = { reason, retryAt: Date.now() + this.#retryMs };
    this.#retryMs = Math.min(this.#retryMs * 2, LAST_RETRY_MS);
    if (!this.#options.embed) {
      this.#embedder = undefined;
      await embedder?.close();
    }
    return reason;
  }

  #warn(error: unknown): string {
    const { reason, detail } = explain(error);
    if (reason !== this.#lastWarning && !this.#isClosed) this.#options.log("warn", `${WORDS_ONLY} ${detail}`);
    return (this.#lastWarning = reason);
  }
}

/** Lets the server answer requests between steps, which a synchronous `embed` or a warm cache would not. */
function nextTurn(): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve));
}
