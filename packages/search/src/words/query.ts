import type { Analyser, Token } from "./analyser.js";
import type { Synonyms } from "./synonyms.js";
import type { TermIndex } from "./term-index.js";

/** What a match is worth, beside 1 for the query's own word. */
const WORTH = {
  builtInSynonym: 0.5,
  ownSynonym: 0.8,
  relative: 0.4,
  typo: 0.6,
  joined: 0.7,
  stopWord: 0.2,
  syllable: 0.3,
  number: 0.5,
};

/** One word of a query, with the terms that can stand for it. A document scores its best one, not their sum. */
export interface Concept {
  readonly weight: number;
  /** The word's own stem. */
  readonly stem: string;
  /** Stems, each with what a match is worth. */
  readonly terms: Map<string, number>;
  /** Reorders documents that other words found, and finds none itself. */
  readonly isMinor: boolean;
}

export function conceptsOf(query: string, analyser: Analyser, index: TermIndex, synonyms?: Synonyms): Concept[] {
  const tokens = analyser.tokens(query);
  const hasOnlyStopWords = tokens.every((token) => token.isStopWord);
  const concepts = new Map<string, Concept>();
  for (const [position, token] of tokens.entries()) {
    const stem = token.stems[0]!;
    const expansions = synonyms?.at(tokens, position) ?? [];
    const isMinor = token.isStopWord && !hasOnlyStopWords && !expansions.some(({ isOwn }) => isOwn);
    const concept = concepts.get(stem) ?? {
      weight: isMinor ? WORTH.stopWord : weightOf(token),
      stem,
      terms: new Map(),
      isMinor,
    };
    concepts.set(stem, concept);
    const allow = (stems: readonly string[], worth: number): void => {
      for (const term of stems)
        if (index.has(term) && worth > (concept.terms.get(term) ?? 0)) concept.terms.set(term, worth);
    };

    allow(token.stems, 1);
    for (const { phrase, isOwn } of expansions) {
      const words = phrase.filter((word) => phrase.length === 1 || !(word.isStopWord || word.kind === "syllable"));
      allow(
        words.flatMap((word) => word.stems),
        isOwn ? WORTH.ownSynonym : WORTH.builtInSynonym,
      );
    }
    if (!token.isStopWord) allow(index.relatives.of(stem), WORTH.relative);
    const isUnknown = !token.stems.some((term) => index.has(term)) && expansions.length === 0;
    if (isUnknown && token.kind === "word" && !token.isStopWord) {
      for (const typed of new Set([token.spelling, stem])) allow(index.spellings.near(typed), WORTH.typo);
    }

    // "log in" also finds "login", and "web site" "website".
    const previous = tokens[position - 1];
    if (previous?.kind === "word" && token.kind === "word" && !previous.isStopWord) {
      const joined = analyser.tokens(previous.spelling + token.spelling).at(-1)!.stems[0]!;
      if (index.has(joined) && !concepts.has(joined)) {
        concepts.set(joined, { weight: WORTH.joined, stem: joined, terms: new Map([[joined, 1]]), isMinor: false });
      }
    }
  }
  return [...concepts.values()].sort((a, b) => Number(a.isMinor) - Number(b.isMinor));
}

function weightOf(token: Token): number {
  if (token.kind === "syllable") return WORTH.syllable;
  return /^\d+$/.test(token.spelling) ? WORTH.number : 1;
}
