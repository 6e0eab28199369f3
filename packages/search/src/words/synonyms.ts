import type { SynonymOptions } from "../contract.js";
import type { Analyser, Token } from "./analyser.js";
import { SYNONYM_GROUPS } from "./synonym-groups.js";

/** A word, or the several words of a phrase such as "pull request". */
type Phrase = readonly Token[];

export interface Expansion {
  readonly phrase: Phrase;
  /** From the operator's own groups, which know the catalogue, rather than from the built-in ones. */
  readonly isOwn: boolean;
}

interface Entry {
  readonly phrase: Phrase;
  readonly group: readonly Expansion[];
}

export class Synonyms {
  readonly #byFirstStem = new Map<string, Entry[]>();
  readonly #maxExpansions: number;
  /** Put off until the first query, so that a process that never searches does not pay for it. */
  #addGroups: (() => void) | undefined;

  constructor(options: SynonymOptions, analyser: Analyser) {
    this.#maxExpansions = options.maxExpansionsPerTerm;
    this.#addGroups = () => {
      // The operator's groups go first, so that the cap on expansions cuts the built-in ones.
      for (const words of options.additionalSynonyms) this.#addGroup(words, true, analyser);
      if (!options.replaceDefaults) for (const words of SYNONYM_GROUPS) this.#addGroup(words, false, analyser);
    };
  }

  /** The other members of every group that has a member starting at `position` of the query. */
  at(query: readonly Token[], position: number): Expansion[] {
    this.#addGroups?.();
    this.#addGroups = undefined;
    const expansions = new Map<string, Expansion>();
    for (const { phrase, group } of query[position]!.stems.flatMap((stem) => this.#byFirstStem.get(stem) ?? [])) {
      if (
        !phrase.every((token, offset) => token.stems.some((stem) => query[position + offset]?.stems.includes(stem)))
      ) {
        continue;
      }
      for (const member of group) {
        const label = labelOf(member.phrase);
        if (label !== labelOf(phrase) && !expansions.has(label)) expansions.set(label, member);
      }
    }
    return [...expansions.values()].slice(0, this.#maxExpansions);
  }

  #addGroup(words: readonly string[], isOwn: boolean, analyser: Analyser): void {
    const group = words
      .map((word) => ({ phrase: analyser.tokens(word), isOwn }))
      .filter(({ phrase }) => phrase.length > 0);
    for (const { phrase } of group) {
      // "PagerDuty" is also typed as one word.
      const last = phrase.slice(-1);
      for (const form of last[0]!.kind === "joined" ? [phrase, last] : [phrase]) {
        for (const stem of form[0]!.stems) {
          this.#byFirstStem.set(stem, [...(this.#byFirstStem.get(stem) ?? []), { phrase: form, group }]);
        }
      }
    }
  }
}

function labelOf(phrase: Phrase): string {
  return phrase.map((token) => token.stems[0]).join(" ");
}
