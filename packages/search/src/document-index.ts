import { Best, type Scored } from "./best.js";
import type { Hit, IndexOptions, Ranking, SearchDocument, SearchIndex } from "./contract.js";
import { fieldsOf } from "./fields.js";
import { relevanceOf } from "./relevance.js";
import { Analyser } from "./words/analyser.js";
import { Names } from "./words/names.js";
import { conceptsOf } from "./words/query.js";
import { Synonyms } from "./words/synonyms.js";
import { TermIndex } from "./words/term-index.js";

export class DocumentIndex<Key> implements SearchIndex<Key> {
  readonly #analyser: Analyser;
  readonly #synonyms: Synonyms | undefined;
  readonly #terms: TermIndex;
  readonly #names = new Names<Key>();
  readonly #slots = new Map<Key, number>();
  #entries: ({ key: Key; name: string } | undefined)[] = [];

  constructor(options: IndexOptions) {
    this.#analyser = new Analyser(options.language);
    this.#synonyms = options.synonyms ? new Synonyms(options.synonyms, this.#analyser) : undefined;
    this.#terms = new TermIndex(this.#analyser);
  }

  add(key: Key, document: SearchDocument): void {
    const fields = fieldsOf(document);
    this.remove(key);
    this.#slots.set(key, this.#entries.length);
    this.#entries.push({ key, name: document.name });
    this.#terms.add(fields);
    this.#names.add(key, document.name);
  }

  remove(key: Key): void {
    const slot = this.#slots.get(key);
    if (slot === undefined) return;
    this.#names.remove(key, this.#entries[slot]!.name);
    this.#terms.remove(slot);
    this.#entries[slot] = undefined;
    this.#slots.delete(key);
    if (this.#entries.length > 2 * this.#slots.size) this.#reclaimSlots();
  }

  async search(query: string, limit: number, accept?: (key: Key) => boolean): Promise<Ranking<Key>> {
    const accepts = (slot: number): boolean => accept?.(this.#entries[slot]!.key) ?? true;
    const { scores, ideal } = this.#terms.score(conceptsOf(query, this.#analyser, this.#terms, this.#synonyms));
    const best = new Best(limit, accepts);
    for (let slot = 0; slot < scores.length; slot++) best.offer(slot, scores[slot]!);
    const ranked = relevanceOf(best.entries, (best.entries[0]?.score ?? 0) / (ideal * 0.75));
    return { hits: this.#namedFirst(query, ranked, limit, accepts) };
  }

  async settled(): Promise<void> {}

  async close(): Promise<void> {}

  #namedFirst(query: string, ranked: Scored[], limit: number, accepts: (slot: number) => boolean): Hit<Key>[] {
    const named = new Best(limit, accepts);
    for (const [key, score] of this.#names.find(query)) named.offer(this.#slots.get(key)!, score);
    const others = ranked.filter(({ slot }) => !named.entries.some((entry) => entry.slot === slot));
    return [...named.entries, ...others]
      .slice(0, limit)
      .map(({ slot, score }) => ({ key: this.#entries[slot]!.key, score }));
  }

  /** Runs only once half the slots are empty, so a removal costs a constant on average. */
  #reclaimSlots(): void {
    let next = 0;
    const newSlots = Int32Array.from(this.#entries, (entry) => (entry ? next++ : -1));
    this.#terms.renumber(newSlots);
    this.#entries = this.#entries.filter((entry) => entry !== undefined);
    for (const [key, slot] of this.#slots) this.#slots.set(key, newSlots[slot]!);
  }
}
