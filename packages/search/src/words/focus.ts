// BM25 asks how much of the query a tool answers, so "list issues" ties with every tool that lists something of an
// issue. Focus also asks how much of the tool the query asks for, which puts the general one above the narrow ones.
import type { Analyser, Token } from "./analyser.js";
import type { Query } from "./query.js";
import type { Concept } from "./term-index.js";

/** What is added to a score, as a multiple of it, when the name and the summary say the query and nothing else. */
const FULL_FOCUS = 2;
/** For another form of a word, beside 1 for the word or a synonym: "issue" and "issues" are two operations. */
const OTHER_FORM = 0.5;

/** The words of a name or a summary, less its stop words. */
export type Title = readonly Token[];

/** A name counts without its `app.` prefix. */
export function titlesOf(name: string, summary: string, analyser: Analyser): Title[] {
  return [name.slice(name.indexOf(".") + 1), summary]
    .map((text) => analyser.wholeWords(text).filter(({ isStopWord }) => !isStopWord))
    .filter((title) => title.length > 0);
}

/** Gives the factor for the score of a document with these titles. */
export function focusOn({ tokens, concepts }: Query): (titles: readonly Title[]) => number {
  const spellings = new Set(tokens.map(({ spelling }) => spelling));
  const major = concepts.filter(({ isMinor }) => !isMinor);
  const fitOf = (title: Title): number => {
    const met = new Set<Concept>();
    let asked = 0;
    for (const { spelling, stems } of title) {
      let worth = 0;
      for (const concept of major) {
        if (!concept.terms.has(stems[0]!)) continue;
        met.add(concept);
        worth = Math.max(worth, spellings.has(spelling) || concept.synonyms.has(stems[0]!) ? 1 : OTHER_FORM);
      }
      asked += worth;
    }
    return (asked / title.length) * Math.sqrt(met.size / major.length);
  };
  return (titles) => {
    if (titles.length === 0) return 1;
    // One title that fits is good evidence, and two are better.
    const fits = titles.map(fitOf);
    return 1 + FULL_FOCUS * (0.75 * Math.max(...fits) + 0.25 * Math.min(...fits));
  };
}
