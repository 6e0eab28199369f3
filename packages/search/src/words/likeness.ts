import { LRUCache } from "lru-cache";
import type { Analyser } from "./analyser.js";
import type { TermIndex } from "./term-index.js";

const MAX_REMEMBERED_QUERIES = 5_000;

/** How alike two queries are by their words. A word counts by its rarity, so one that no tool has counts most. */
export class WordLikeness {
  readonly #index: TermIndex;
  readonly #stems: LRUCache<string, Set<string>>;

  constructor(analyser: Analyser, index: TermIndex) {
    this.#index = index;
    this.#stems = new LRUCache({
      max: MAX_REMEMBERED_QUERIES,
      memoMethod(query) {
        const tokens = analyser.wholeWords(query);
        const telling = tokens.filter(({ isStopWord }) => !isStopWord);
        return new Set((telling.length > 0 ? telling : tokens).map(({ stems }) => stems[0]!));
      },
    });
  }

  /** The cosine of another query with this one, from 0 to 1. */
  to(query: string): (other: string) => number {
    const own = this.#stems.memo(query);
    const ownWeight = this.#weigh([...own]);
    return (other) => {
      const stems = [...this.#stems.memo(other)];
      const shared = this.#weigh(stems.filter((stem) => own.has(stem)));
      return shared && shared / Math.sqrt(ownWeight * this.#weigh(stems));
    };
  }

  #weigh(stems: readonly string[]): number {
    return stems.reduce((sum, stem) => sum + this.#index.rarityOf(stem) ** 2, 0);
  }
}
