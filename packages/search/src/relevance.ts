import { bestFirst, type Scored } from "./best.js";

/** Leaves room above for a query that is a name. */
export const MAX_RELEVANCE = 0.97;
/** The share of the ideal BM25 score that a tool earns with each word of the query in its name and description. */
const FULL_WORD_MATCH = 0.7;
/** The closeness of a good paraphrase. */
const FULL_MEANING_MATCH = 0.8;
const WORDS_BESIDE_MEANING = 0.7;

export interface WordScores {
  /** By slot. */
  readonly scores: Float32Array;
  /** What a document would score that was all about the query. */
  readonly ideal: number;
}

/** `ranked` holds word scores, best first. */
export function relevanceByWords(ranked: readonly Scored[], ideal: number): Scored[] {
  return calibrate(ranked, wordFit(ranked[0]?.score ?? 0, ideal));
}

/** Ranks candidates by their closeness plus their word score, which counts for more the more of the query it covers. */
export function relevanceByBoth(
  closeness: ReadonlyMap<number, number>,
  { scores, ideal }: WordScores,
  documents: number,
): Scored[] {
  const slots = [...closeness.keys()];
  const bestWords = slots.reduce((best, slot) => Math.max(best, scores[slot]!), 0);
  const bestCloseness = slots.reduce((best, slot) => Math.max(best, closeness.get(slot)!), 0);
  if (bestWords === 0 && bestCloseness < closenessByChance(documents)) return [];
  const wordWeight = bestWords && WORDS_BESIDE_MEANING / Math.sqrt(bestWords * ideal);
  const ranked = slots
    .map((slot) => ({ slot, score: closeness.get(slot)! + wordWeight * scores[slot]! }))
    .filter(({ score }) => score > 0)
    .sort(bestFirst);
  return calibrate(ranked, Math.max(wordFit(bestWords, ideal), Math.min(1, bestCloseness / FULL_MEANING_MATCH)));
}

function wordFit(best: number, ideal: number): number {
  return best && Math.min(1, best / (ideal * FULL_WORD_MATCH));
}

/** How close the closest of so many documents comes to a query that means nothing: the maximum of normal noise. */
function closenessByChance(documents: number): number {
  return Math.min(0.35, 0.09 * Math.sqrt(2 * Math.log(documents + 1)));
}

/**
 * Maps scores, best first, into 0 to 1, in the same order. `fit` says how much of the query the best document answers.
 * Where it answers all, partial matches fall away steeply; where it answers little, they are as good a guess as it is.
 */
function calibrate(ranked: readonly Scored[], fit: number): Scored[] {
  const top = MAX_RELEVANCE * Math.sqrt(fit);
  return ranked.map(({ slot, score }) => ({ slot, score: top * (score / ranked[0]!.score) ** (0.5 + 2.5 * fit) }));
}
