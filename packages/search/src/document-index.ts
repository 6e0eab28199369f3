import { Best, bestFirst, type Scored } from "./best.js";
import type { Hit, IndexOptions, Lesson, Ranking, SearchDocument, SearchIndex } from "./contract.js";
import { fieldsOf } from "./fields.js";
import { applyLessons } from "./lessons.js";
import { type Closeness, MeaningIndex } from "./meaning/meaning-index.js";
import { textOf } from "./meaning/text.js";
import { summaryOf } from "./prose.js";
import { relevanceByBoth, relevanceByWords, type WordScores } from "./relevance.js";
import { Analyser } from "./words/analyser.js";
import { focusOn, type Title, titlesOf } from "./words/focus.js";
import { WordLikeness } from "./words/likeness.js";
import { Names } from "./words/names.js";
import { type Query, QueryReader } from "./words/query.js";
import { Synonyms } from "./words/synonyms.js";
import { TermIndex } from "./words/term-index.js";

/** How many documents each ranking puts forward to be weighed more closely, unless more are asked for. */
const CANDIDATES = 50;

interface Entry<Key> {
  readonly key: Key;
  readonly name: string;
  readonly summary: string;
  /** Read from the name and the summary when the document is first a candidate. */
  titles?: readonly Title[];
  /** Names the document's vector, and is never used again. */
  readonly id: number;
  /** Its place in the word index, which changes when removed documents are swept out. */
  slot: number;
}

type Accepts = (slot: number) => boolean;

export class DocumentIndex<Key> implements SearchIndex<Key> {
  readonly #reader: QueryReader;
  readonly #analyser: Analyser;
  readonly #likeness: WordLikeness;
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
    this.#analyser = analyser;
    this.#likeness = new WordLikeness(analyser, this.#terms);
    this.#reader = new QueryReader(analyser, this.#terms, synonyms);
    this.#meaning = options.meaning && new MeaningIndex(options.meaning);
  }

  add(key: Key, document: SearchDocument): void {
    const fields = fieldsOf(document);
    this.remove(key);
    const entry = {
      key,
      name: document.name,
      summary: summaryOf(fields.description[0] ?? ""),
      id: this.#nextId++,
      slot: this.#bySlot.length,
    };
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

  async search(
    query: string,
    limit: number,
    accept?: (key: Key) => boolean,
    lessons?: readonly Lesson<Key>[],
  ): Promise<Ranking<Key>> {
    const pastQueries = lessons?.map((lesson) => lesson.query);
    const meaning = await this.#meaning?.compare(query, Math.max(limit, CANDIDATES), pastQueries);
    // From here on nothing waits, so documents cannot come or go under the ranking.
    const accepts: Accepts = (slot) => accept?.(this.#bySlot[slot]!.key) ?? true;
    const closeness = typeof meaning === "string" ? undefined : meaning;
    const ranked = this.#rank(query, limit, accepts, closeness);
    const taught = lessons?.length
      ? applyLessons(ranked, this.#resemblance(query, lessons, accepts, closeness))
      : ranked;
    const hits = this.#namedFirst(query, taught, limit, accepts);
    return typeof meaning === "string" ? { hits, degraded: meaning } : { hits };
  }

  async settled(): Promise<void> {
    await this.#meaning?.settled();
  }

  async close(): Promise<void> {
    await this.#meaning?.close();
  }

  #rank(query: string, limit: number, accepts: Accepts, closeness?: Closeness): Scored[] {
    const { best, words } = this.#byWords(this.#reader.read(query), Math.max(limit, CANDIDATES), accepts);
    if (!closeness) return best;

    const slotOf = (id: number): number => this.#byId.get(id)!.slot;
    const slots = [...best.map(({ slot }) => slot), ...closeness.nearest((id) => accepts(slotOf(id))).map(slotOf)];
    const candidates = new Map(slots.map((slot) => [slot, closeness.of(this.#bySlot[slot]!.id)]));
    return relevanceByBoth(candidates, words, this.#byKey.size);
  }

  /** The best `count` by BM25, with their relevance. For a brief query they are in the order of their focus. */
  #byWords(query: Query, count: number, accepts: Accepts): { best: Scored[]; words: WordScores } {
    const words = this.#terms.score(query.concepts);
    const { scores, ideal } = words;
    const candidates = new Best(count, accepts);
    candidates.offerAll(scores);
    const { entries } = candidates;
    const byPlace = relevanceByWords(entries, ideal);
    if (entries.length === 0 || !query.isBrief) return { best: byPlace, words };
    const focusOf = focusOn(query);
    const focused = entries.map(({ slot }) => {
      const entry = this.#bySlot[slot]!;
      entry.titles ??= titlesOf(entry.name, entry.summary, this.#analyser);
      return { slot, score: (scores[slot]! *= focusOf(entry.titles)) };
    });
    focused.sort(bestFirst);
    // Focus changes the order, and neither how much of the query is answered nor how many hits are worth showing.
    return {
      best: focused.map(({ slot }, place) => ({ slot, score: byPlace[place]!.score })),
      words: { scores, ideal: (ideal * focused[0]!.score) / entries[0]!.score },
    };
  }

  /** For each accepted document with a history, how like the query its likest past query is. */
  #resemblance(
    query: string,
    lessons: readonly Lesson<Key>[],
    accepts: Accepts,
    closeness?: Closeness,
  ): Map<number, number> {
    const byWords = this.#likeness.to(query);
    const bySlot = new Map<number, number>();
    for (const { key, query: past } of lessons) {
      const slot = this.#byKey.get(key)?.slot;
      if (slot === undefined || !accepts(slot)) continue;
      bySlot.set(slot, Math.max(bySlot.get(slot) ?? 0, byWords(past), closeness?.ofPast(past) ?? 0));
    }
    return bySlot;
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
