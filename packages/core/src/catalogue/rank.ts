import type { SearchIndex } from "#search";
import { z } from "zod";

export interface SearchWarning {
  readonly type: string;
  readonly message: string;
  readonly affectedTools?: readonly string[];
  readonly affectedSkills?: readonly string[];
}

export interface Match<Key> {
  readonly key: Key;
  relevanceScore: number;
  readonly matchedQueries: string[];
}

export const MIN_RELEVANCE = 0.1;

/** The inputs that the three searches share. */
export function queryFields(topK: number): {
  queries: z.ZodArray<z.ZodString>;
  topK: z.ZodDefault<z.ZodNumber>;
  minRelevanceScore: z.ZodDefault<z.ZodNumber>;
} {
  return {
    queries: z.array(z.string().min(2).max(256)).min(1).max(10),
    topK: z.number().int().min(1).max(Math.max(50, topK)).default(topK),
    minRelevanceScore: z.number().min(0).max(1).default(MIN_RELEVANCE),
  };
}

/**
 * Searches for each query, and merges the matches: each once, best first. Given the `pool` of all keys, those that
 * score nothing but would have had a place in a query's top K count as filtered too.
 */
export async function rank<Key>(
  index: Pick<SearchIndex<Key>, "search">,
  { queries, topK, minRelevanceScore }: { queries: readonly string[]; topK: number; minRelevanceScore: number },
  accept: (key: Key) => boolean,
  noResults: () => string,
  pool?: Iterable<Key>,
): Promise<{ matches: Match<Key>[]; warnings: SearchWarning[]; degraded: boolean }> {
  const distinct = [...new Set(queries)];
  const rankings = await Promise.all(
    distinct.map(async (query) => ({ query, ...(await index.search(query, topK, accept)) })),
  );
  const matches = new Map<Key, Match<Key>>();
  const counts = pool && minRelevanceScore > 0 && rankings.some(({ hits }) => hits.length < topK);
  const places = counts ? countUpTo(topK, pool, accept) : 0;
  let dropped = 0;
  for (const { query, hits } of rankings) {
    const kept = hits.filter(({ score }) => score >= minRelevanceScore);
    dropped += Math.max(hits.length, places) - kept.length;
    for (const { key, score } of kept) {
      const match = matches.get(key) ?? { key, relevanceScore: 0, matchedQueries: [] };
      match.relevanceScore = Math.max(match.relevanceScore, score);
      match.matchedQueries.push(query);
      matches.set(key, match);
    }
  }

  const warnings: SearchWarning[] = [];
  const degraded = rankings.find((ranking) => ranking.degraded)?.degraded;
  if (matches.size === 0) warnings.push({ type: "no_results", message: noResults() });
  else if (dropped > 0) {
    warnings.push({
      type: "low_relevance",
      message: `${dropped} result(s) filtered due to relevance below ${minRelevanceScore}`,
    });
  }
  if (degraded) warnings.push({ type: "embeddings_unavailable", message: degraded });
  const sorted = [...matches.values()].sort((a, b) => b.relevanceScore - a.relevanceScore);
  // Rounded up, so that no score falls under the threshold that it passed. More digits would only cost tokens.
  for (const match of sorted) match.relevanceScore = Math.ceil(match.relevanceScore * 1000) / 1000;
  return { matches: sorted, warnings, degraded: degraded !== undefined };
}

function countUpTo<Key>(most: number, keys: Iterable<Key>, accept: (key: Key) => boolean): number {
  let count = 0;
  for (const key of keys) if (accept(key) && ++count === most) break;
  return count;
}
