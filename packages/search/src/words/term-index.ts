import type { Field, Fields } from "../fields.js";
import type { WordScores } from "../relevance.js";
import type { Analyser } from "./analyser.js";
import { Postings } from "./postings.js";
import { runsOf } from "./split.js";
import { Vocabulary } from "./vocabulary.js";

/** BM25: how soon repeats of a word stop counting, and how much a long document is marked down. */
const K1 = 2;
const B = 0.5;
const FIELD_WEIGHTS: Readonly<Record<Field, number>> = {
  name: 3,
  description: 1,
  group: 1,
  tags: 2,
  examples: 1,
  parameters: 0.5,
  values: 0.5,
  notes: 0.3,
};

const MAX_SEEN_RUNS = 100_000;

interface RunTerms {
  /** Out of date once one of them has no documents, since that one has left the index. */
  readonly terms: readonly Postings[];
  readonly words: number;
}

/** One word of a query, with the terms that can stand for it. A document scores its best one, not their sum. */
export interface Concept {
  readonly weight: number;
  /** The word's own stem. */
  readonly stem: string;
  /** Stems that the index holds, each with what a match is worth. */
  readonly terms: Map<string, number>;
  /** Those of the terms that are synonyms. */
  readonly synonyms: Set<string>;
  /** Reorders documents that other words found, and finds none itself. */
  readonly isMinor: boolean;
}

/** An inverted index with BM25F scores. Documents are numbered slots, added in rising order. */
export class TermIndex {
  readonly vocabulary = new Vocabulary();
  readonly #analyser: Analyser;
  readonly #postings = new Map<string, Postings>();
  readonly #seenInNames = new Map<string, RunTerms>();
  readonly #seenInProse = new Map<string, RunTerms>();
  #termsBySlot: (Postings[] | undefined)[] = [];
  #lengths: number[] = [];
  #documents = 0;
  #totalLength = 0;
  #scores = new Float32Array(0);
  #conceptScores = new Float32Array(0);

  constructor(analyser: Analyser) {
    this.#analyser = analyser;
  }

  has(stem: string): boolean {
    return this.#postings.has(stem);
  }

  /** A stem that no document holds is as rare as one that a single document holds. */
  rarityOf(stem: string): number {
    return this.#rarity(this.#postings.get(stem)?.documents ?? 1);
  }

  /** Takes the next slot. */
  add(fields: Fields): void {
    const slot = this.#lengths.length;
    const terms: Postings[] = [];
    let length = 0;
    for (const field of Object.keys(fields) as Field[]) {
      const weight = FIELD_WEIGHTS[field];
      // In a name, a stop word can be all that differs: scroll_up, sign_out.
      const keepsStopWords = field === "name" || field === "tags";
      for (const run of runsOf(fields[field].join(" "))) {
        const found = this.#termsOf(run, keepsStopWords);
        length += weight * found.words;
        for (const postings of found.terms) if (postings.count(slot, weight)) terms.push(postings);
      }
    }
    this.#termsBySlot.push(terms);
    this.#lengths.push(length);
    this.#totalLength += length;
    this.#documents++;
  }

  /** The slot's entries stay, scoring nothing, until `renumber`. */
  remove(slot: number): void {
    for (const postings of this.#termsBySlot[slot]!) {
      if (--postings.documents === 0) this.#postings.delete(postings.stem);
    }
    this.#termsBySlot[slot] = undefined;
    this.#totalLength -= this.#lengths[slot]!;
    this.#lengths[slot] = Infinity;
    this.#documents--;
  }

  renumber(newSlots: Int32Array): void {
    for (const postings of this.#postings.values()) postings.renumber(newSlots);
    this.#termsBySlot = this.#termsBySlot.filter((_, slot) => newSlots[slot]! >= 0);
    this.#lengths = this.#lengths.filter((_, slot) => newSlots[slot]! >= 0);
    this.vocabulary.keepOnly((stem) => this.has(stem));
  }

  /** Every slot's score, valid until the next call. */
  score(concepts: readonly Concept[]): WordScores {
    const slotCount = this.#lengths.length;
    if (this.#scores.length < slotCount) {
      this.#scores = new Float32Array(slotCount * 2);
      this.#conceptScores = new Float32Array(slotCount * 2);
    }
    const scores = this.#scores.subarray(0, slotCount).fill(0);
    let ideal = 0;
    for (const concept of concepts) {
      const own = this.rarityOf(concept.stem);
      if (!concept.isMinor) ideal += concept.weight * own;
      const terms = [...concept.terms].map(([stem, worth]) => ({ postings: this.#postings.get(stem)!, worth }));
      for (const { postings, worth } of terms) {
        // A rare stand-in for a common word is no better evidence than that word.
        this.#accumulate(
          postings,
          concept.weight * worth * Math.min(own, this.#rarity(postings.documents)),
          concept.isMinor,
        );
      }
      for (const { postings } of terms) {
        for (let entry = 0; entry < postings.length; entry++) this.#conceptScores[postings.slots[entry]!] = 0;
      }
    }
    return { scores, ideal };
  }

  #accumulate({ slots, counts, length }: Postings, weight: number, isMinor: boolean): void {
    const [scores, conceptScores, lengths] = [this.#scores, this.#conceptScores, this.#lengths];
    const base = K1 * (1 - B);
    const slope = (K1 * B * this.#documents) / Math.max(this.#totalLength, 1);
    for (let entry = 0; entry < length; entry++) {
      const slot = slots[entry]!;
      if (isMinor && scores[slot] === 0) continue;
      const count = counts[entry]!;
      const score = (weight * count) / (count + base + slope * lengths[slot]!);
      const gain = score - conceptScores[slot]!;
      if (gain > 0) {
        scores[slot]! += gain;
        conceptScores[slot] = score;
      }
    }
  }

  /** Above 0 even for a term in every document, so a catalogue of one can be searched. */
  #rarity(documents: number): number {
    return Math.log(1 + (this.#documents - documents + 0.5) / (documents + 0.5));
  }

  /** Indexing spends its time looking words up, so a run of text that was seen before costs one look-up. */
  #termsOf(run: string, keepsStopWords: boolean): RunTerms {
    const seen = keepsStopWords ? this.#seenInNames : this.#seenInProse;
    const earlier = seen.get(run);
    if (earlier?.terms.every((postings) => postings.documents > 0)) return earlier;
    const tokens = this.#analyser.tokens(run).filter((token) => keepsStopWords || !token.isStopWord);
    const terms = tokens.flatMap(({ spelling, stems }) =>
      stems.map((stem) => {
        this.vocabulary.add(spelling, stem);
        return this.#postings.get(stem) ?? this.#addTerm(stem);
      }),
    );
    const found = { terms, words: tokens.filter(({ kind }) => kind === "word" || kind === "pair").length };
    if (seen.size >= MAX_SEEN_RUNS) seen.clear();
    seen.set(run, found);
    return found;
  }

  #addTerm(stem: string): Postings {
    const postings = new Postings(stem);
    this.#postings.set(stem, postings);
    this.vocabulary.add(stem, stem);
    return postings;
  }
}
