import type { Scored } from "./best.js";

/** Leaves room above for a query that is a name. */
const MAX_RELEVANCE = 0.97;

/**
 * Turns raw scores, best first, into relevance between 0 and 1, in the same order. `fit` says how much of the query
 * the best document answers. Where it answers all, partial matches fall away steeply; where it answers little,
 * they are as good a guess as it is.
 */
export function relevanceOf(ranked: readonly Scored[], fit: number): Scored[] {
  const best = ranked[0]?.score ?? 1;
  const bounded = Math.min(fit, 1);
  const top = MAX_RELEVANCE * Math.sqrt(bounded);
  return ranked.map(({ slot, score }) => ({ slot, score: top * (score / best) ** (0.5 + 2.5 * bounded) }));
}
