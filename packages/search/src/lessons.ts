// How past queries change a ranking. Simply adding their evidence helps the tools that have a history at the cost of
// those that have none. So tools with a history trade places only among themselves, and one passes a tool without any
// only for a query that nearly repeats one of its own.
import type { Scored } from "./best.js";
import { MAX_RELEVANCE } from "./relevance.js";

/** What a past query that is the same as this one adds, beside 1 for being the best hit. */
const LESSON_WEIGHT = 3;
const NEAR_REPEAT = 0.8;

/** `resemblance` has each slot with a history, and how like the query its likest past query is, from 0 to 1. */
export function applyLessons(ranked: readonly Scored[], resemblance: ReadonlyMap<number, number>): Scored[] {
  const scores = new Map(ranked.map(({ slot, score }) => [slot, score]));
  const top = ranked[0]?.score ?? 1;
  const meritOf = (slot: number): number => (scores.get(slot) ?? 0) / top + LESSON_WEIGHT * resemblance.get(slot)!;
  const contenders = [...resemblance.keys()]
    .filter((slot) => scores.has(slot) || resemblance.get(slot)! > 0)
    .sort((a, b) => meritOf(b) - meritOf(a) || a - b);
  const traded = ranked.map(({ slot, score }) => ({ slot: resemblance.has(slot) ? contenders.shift()! : slot, score }));
  return [...traded, ...contenders.map((slot) => ({ slot, score: 0 }))]
    .map(({ slot, score }) => {
      const likeness = resemblance.get(slot) ?? 0;
      return { slot, score: likeness >= NEAR_REPEAT ? score + likeness * MAX_RELEVANCE : score };
    })
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score)
    .map(({ slot, score }) => ({ slot, score: Math.min(score, MAX_RELEVANCE) }));
}
