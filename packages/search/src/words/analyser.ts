import { languages } from "./natural.js";
import { foldAccents, type Piece, piecesOf, runsOf } from "./split.js";

/** The values of `language`. The first, "en", is the default. */
export const LANGUAGES = [
  "en",
  "de",
  "es",
  "fa",
  "fr",
  "it",
  "ja",
  "ko",
  "nl",
  "no",
  "pt",
  "ru",
  "sv",
  "uk",
  "zh",
] as const;

/** Longer runs are keys or data, on which the stemmers' regular expressions are slow. */
const MAX_STEMMED_LENGTH = 40;
const MAX_REMEMBERED_RUNS = 100_000;
/** Stop words in prose, but verbs that tell one tool from another. */
const ACTION_WORDS = ["get", "make", "like"];

/** How a request is put, rather than what it asks for. The last few are what contractions leave. */
const FILLER =
  "please want need tell know give hi hello hey thanks thank let just really will shall not no ve ll re don".split(" ");
/** English words that Porter's rules part from their other forms, or run together with another word. */
const IRREGULAR_STEMS = new Map(
  Object.entries({
    added: "add",
    adding: "add",
    news: "news",
    statuses: "statu",
    aliases: "alia",
    indices: "index",
    people: "person",
    children: "child",
  }),
);

export interface Token {
  readonly kind: Piece["kind"];
  /** In lower case, without accents. */
  readonly spelling: string;
  /** Usually one. A stemmer may need the accents that a query leaves out, so a word is stemmed both ways. */
  readonly stems: readonly string[];
  readonly isStopWord: boolean;
}

/** Turns text into tokens, the same way for documents and for queries. */
export class Analyser {
  readonly #stemmer: { stem(word: string): string };
  readonly #stopWords: Set<string>;
  readonly #remembered = new Map<string, readonly Token[]>();

  constructor(language: string) {
    const load = Object.hasOwn(languages, language) ? languages[language] : undefined;
    if (!load) throw new RangeError(`Unknown search language "${language}". Use one of: ${LANGUAGES.join(", ")}.`);
    const { stemmer, stopWords } = load();
    this.#stemmer = stemmer;
    this.#stopWords = new Set([...stopWords, ...FILLER].map(foldAccents));
    for (const word of ACTION_WORDS) this.#stopWords.delete(word);
  }

  tokens(text: string): Token[] {
    const tokens: Token[] = [];
    for (const run of runsOf(text)) {
      for (const token of this.#remembered.get(run) ?? this.#analyse(run)) tokens.push(token);
    }
    return tokens;
  }

  #analyse(run: string): readonly Token[] {
    const tokens = piecesOf(run).map(({ text, kind }): Token => {
      const spelling = foldAccents(text);
      const isStopWord = this.#stopWords.has(spelling);
      if (isStopWord || kind === "pair" || kind === "syllable")
        return { kind, spelling, stems: [spelling], isStopWord };
      const stems = new Set([text, spelling]);
      return { kind, spelling, stems: [...new Set([...stems].map((word) => this.stem(word)))], isStopWord };
    });
    if (this.#remembered.size >= MAX_REMEMBERED_RUNS) this.#remembered.clear();
    if (run.length <= MAX_STEMMED_LENGTH) this.#remembered.set(run, tokens);
    return tokens;
  }

  /** `word` is in lower case. */
  stem(word: string): string {
    const isStemmable = word.length <= MAX_STEMMED_LENGTH && !/\d/.test(word);
    return foldAccents(IRREGULAR_STEMS.get(word) || (isStemmable && this.#stemmer.stem(word).toLowerCase()) || word);
  }
}
