import { type Language, languageOf } from "./language.js";
import { foldAccents, type Piece, piecesOf, runsOf } from "./split.js";

/** Longer runs are keys or data, on which the stemmers' regular expressions are slow. */
const MAX_STEMMED_LENGTH = 40;
const MAX_REMEMBERED_RUNS = 100_000;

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
  readonly #language: Language;
  readonly #remembered = new Map<string, readonly Token[]>();

  constructor(language: string) {
    this.#language = languageOf(language);
  }

  tokens(text: string): Token[] {
    const tokens: Token[] = [];
    for (const run of runsOf(text)) {
      for (const token of this.#remembered.get(run) ?? this.#analyse(run)) tokens.push(token);
    }
    return tokens;
  }

  /** The tokens without those that repeat others, joined or in part. */
  wholeWords(text: string): Token[] {
    return this.tokens(text).filter(({ kind }) => kind === "word" || kind === "pair");
  }

  #analyse(run: string): readonly Token[] {
    const tokens = piecesOf(run).map(({ text, kind }): Token => {
      const spelling = foldAccents(text);
      const isStopWord = this.#language.stopWords.has(spelling);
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
    return foldAccents(isStemmable ? this.#language.stem(word) : word);
  }
}
