import { Best, type Scored } from "./best.js";
import type { Hit, IndexOptions, Ranking, SearchDocument, SearchIndex } from "./contract.js";
import { fieldsOf } from "./fields.js";
import { type Closeness, MeaningIndex } from "./meaning/meaning-index.js";
import { textOf } from "./meaning/text.js";
import { relevanceByBoth, relevanceByWords } from "./relevance.js";
import { Analyser } from "./words/analyser.js";
import { Names } from "./words/names.js";
import { QueryReader } from "./words/query.js";
import { Synonyms } from "./words/synonyms.js";
import { TermIndex } from "./words/term-index.js";

/** How many documents each ranking puts forward when the two are fused, unless more are asked for. */
const CANDIDATES = 50;

interface Entry<Key> {
  readonly key: Key;
  readonly name: string;
  /** Names the document's vector, and is never used again. */
  readonly id: number;
  /** Its place in the word index, which changes when removed documents are swept out. */
  slot: number;
}

type Accepts = (slot: number) => boolean;

export class DocumentIndex<Key> implements SearchIndex<Key> {
  readonly #reader: QueryReader;
  readonly #terms: TermIndex;
  readonly #meaning: MeaningIndex | undefined;
  readonly #names = new Names<Entry<Key>>();
  readonly #byKey = new Map<Key, Entry<Key>>();
  readonly #byId = new Map<number, Entry<Key>>();
  #bySlot: (Entry<Key> | undefined)[] = [];
  #nextId = 0;

  constructor(options: IndexOptions) {
    const analyser = new Analyser(options.language);
    const synonyms = options.synonyms ? new Synonyms(options.synonyms, analyser) : undefined;
    this.#terms = new TermIndex(analyser);
    this.#reader = new QueryReader(analyser, this.#terms, synonyms);
    this.#meaning = options.meaning && new MeaningIndex(options.meaning);
  }

  add(key: Key, document: SearchDocument): void {
    const fields = fieldsOf(document);
    this.remove(key);
    const entry = { key, name: document.name, id: this.#nextId++, slot: this.#bySlot.length };
    this.#byKey.set(key, entry);
    this.#byId.set(entry.id, entry);
    this.#bySlot.push(entry);
    this.#terms.add(fields);
    this.#names.add(entry, entry.name);
    this.#meaning?.add(entry.id, textOf(fields));
  }

  remove(key: Key): void {
    const entry = this.#byKey.get(key);
    if (!entry) return;
    this.#byKey.delete(key);
    this.#byId.delete(entry.id);
    this.#bySlot[entry.slot] = undefined;
    this.#terms.remove(entry.slot);
    this.#names.remove(entry, entry.name);
    this.#meaning?.remove(entry.id);
    if (this.#bySlot.length > 2 * this.#byKey.size) this.#sweep();
  }

  async search(query: string, limit: number, accept?: (key: Key) => boolean): Promise<Ranking<Key>> {
    const meaning = await this.#meaning?.compare(query, Math.max(limit, CANDIDATES));
    // From here on nothing waits, so documents cannot come or go under the ranking.
    const accepts: Accepts = (slot) => accept?.(this.#bySlot[slot]!.key) ?? true;
    const ranked = this.#rank(query, limit, accepts, typeof meaning === "string" ? undefined : meaning);
    const hits = this.#namedFirst(query, ranked, limit, accepts);
    return typeof meaning === "string" ? { hits, degraded: meaning } : { hits };
  }

  async settled(): Promise<void> {
    await this.#meaning?.settled();
  }

  async close(): Promise<void> {
    await this.#meaning?.close();
  }

  #rank(query: string, limit: number, accepts: Accepts, closeness?: Closeness): Scored[] {
    const words = this.#terms.score(this.#reader.read(query));
    const best = new Best(closeness ? Math.max(limit, CANDIDATES) : limit, accepts);
    best.offerAll(words.scores);
    if (!closeness) return relevanceByWords(best.entries, words.ideal);

    const slotOf = (id: number): number => this.#byId.get(id)!.slot;
    const slots = [
      ...best.entries.map(({ slot }) => slot),
      ...closeness.nearest((id) => accepts(slotOf(id))).map(slotOf),
    ];
    const candidates = new Map(slots.map((slot) => [slot, closeness.of(this.#bySlot[slot]!.id)]));
    return relevanceByBoth(candidates, words, this.#byKey.size);
  }

  #namedFirst(query: string, ranked: Scored[], limit: number, accepts: Accepts): Hit<Key>[] {
    const named = new Best(limit, accepts);
    for (const [entry, score] of this.#names.find(query)) named.offer(entry.slot, score);
    const others = ranked.filter(({ slot }) => !named.entries.some((entry) => entry.slot === slot));
    return [...named.entries, ...others]
      .slice(0, limit)
      .map(({ slot, score }) => ({ key: this.#bySlot[slot]!.key, score }));
  }

  /** Runs only once half the slots are empty, so a removal costs a constant on average. */
  #sweep(): void {
    let next = 0;
    this.#terms.renumber(Int32Array.from(this.#bySlot, (entry) => (entry ? (entry.slot = next++) : -1)));
    this.#bySlot = this.#bySlot.filter((entry) => entry !== undefined);
  }
}
