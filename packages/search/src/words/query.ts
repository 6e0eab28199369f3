import type { Analyser, Token } from "./analyser.js";
import type { Expansion, Synonyms } from "./synonyms.js";
import type { Concept, TermIndex } from "./term-index.js";

/** What a stand-in is worth, beside 1 for the query's own word. */
const WORTH = { ownSynonym: 0.8, typo: 0.6, builtInSynonym: 0.5, relative: 0.4 };
/** How much a part of the query counts, beside 1 for a word. */
const WEIGHTS = { joined: 0.7, number: 0.5, syllable: 0.3, stopWord: 0.2 };
/** Stop words aside. Such a query names an operation, where a longer one tells of a situation. */
const MAX_BRIEF_WORDS = 4;

export interface Query {
  readonly tokens: readonly Token[];
  /** The minor ones come last. */
  readonly concepts: readonly Concept[];
  readonly isBrief: boolean;
}

/** Reads a query against the words that an index holds. */
export class QueryReader {
  readonly #analyser: Analyser;
  readonly #index: TermIndex;
  readonly #synonyms: Synonyms | undefined;

  constructor(analyser: Analyser, index: TermIndex, synonyms?: Synonyms) {
    this.#analyser = analyser;
    this.#index = index;
    this.#synonyms = synonyms;
  }

  read(query: string): Query {
    const tokens = this.#analyser.tokens(query);
    const hasOnlyStopWords = tokens.every((token) => token.isStopWord);
    const concepts = new Map<string, Concept>();
    const unknown = new Map<Concept, Token>();
    for (const [position, token] of tokens.entries()) {
      const stem = token.stems[0]!;
      const expansions = this.#synonyms?.at(tokens, position) ?? [];
      const isKnown = expansions.length > 0 || token.stems.some((term) => this.#index.has(term));
      // Its words are in the query too, so a catalogue that never joins them lacks nothing.
      if (token.kind === "joined" && !isKnown) continue;
      const isMinor = token.isStopWord && !hasOnlyStopWords && !expansions.some(({ isOwn }) => isOwn);
      const earlier = concepts.get(stem);
      const concept =
        earlier && (isMinor || !earlier.isMinor) ? earlier : conceptOf(stem, weightOf(token, isMinor), isMinor);
      concepts.set(stem, concept);
      this.#allow(concept, token.stems, 1);
      for (const expansion of expansions) {
        this.#allow(concept, stemsOf(expansion), expansion.isOwn ? WORTH.ownSynonym : WORTH.builtInSynonym);
        for (const synonym of stemsOf(expansion)) concept.synonyms.add(synonym);
      }
      if (token.isStopWord) continue;
      this.#allow(
        concept,
        formsOf(token).flatMap((form) => this.#index.vocabulary.relatives(form)),
        WORTH.relative,
      );
      if (!isKnown && token.kind === "word") unknown.set(concept, token);
    }
    this.#correct(unknown, [...concepts.values()]);
    for (const stem of this.#joinedNeighbours(tokens)) {
      if (!concepts.has(stem)) concepts.set(stem, { ...conceptOf(stem, WEIGHTS.joined), terms: new Map([[stem, 1]]) });
    }
    const sorted = [...concepts.values()].sort((a, b) => Number(a.isMinor) - Number(b.isMinor));
    return { tokens, concepts: sorted, isBrief: sorted.filter(({ isMinor }) => !isMinor).length <= MAX_BRIEF_WORDS };
  }

  #allow({ terms }: Concept, stems: readonly string[], worth: number): void {
    for (const stem of stems) if (this.#index.has(stem) && worth > (terms.get(stem) ?? 0)) terms.set(stem, worth);
  }

  #correct(unknown: ReadonlyMap<Concept, Token>, concepts: readonly Concept[]): void {
    const corrections = [...unknown].map(([concept, token]) => ({
      concept,
      stems: formsOf(token)
        .flatMap((form) => this.#index.vocabulary.corrections(form))
        .filter((stem) => this.#index.has(stem)),
    }));
    // Where nothing matches and most words resemble nothing, one that resembles something does so by chance.
    const hasMatch = concepts.some(({ terms, isMinor }) => !isMinor && terms.size > 0);
    if (!hasMatch && 2 * corrections.filter(({ stems }) => stems.length > 0).length < corrections.length) return;
    for (const { concept, stems } of corrections) this.#allow(concept, stems, WORTH.typo);
  }

  /** "log in" also finds "login", and "web site" "website". */
  *#joinedNeighbours(tokens: readonly Token[]): Iterable<string> {
    for (const [position, token] of tokens.entries()) {
      const next = tokens[position + 1];
      if (token.kind !== "word" || next?.kind !== "word" || token.isStopWord) continue;
      const stem = this.#analyser.stem(token.spelling + next.spelling);
      if (this.#index.has(stem)) yield stem;
    }
  }
}

function conceptOf(stem: string, weight: number, isMinor = false): Concept {
  return { stem, weight, isMinor, terms: new Map(), synonyms: new Set() };
}

function formsOf({ spelling, stems }: Token): string[] {
  return [...new Set([spelling, ...stems])];
}

function weightOf(token: Token, isMinor: boolean): number {
  if (isMinor) return WEIGHTS.stopWord;
  if (token.kind === "syllable") return WEIGHTS.syllable;
  return /^\d+$/.test(token.spelling) ? WEIGHTS.number : 1;
}

function stemsOf({ phrase }: Expansion): string[] {
  const telling = phrase.filter((token) => phrase.length === 1 || !(token.isStopWord || token.kind === "syllable"));
  return telling.flatMap((token) => token.stems);
}
