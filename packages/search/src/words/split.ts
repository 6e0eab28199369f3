const RUN = /[\p{L}\p{N}][\p{L}\p{N}\p{M}]*/gu;
const UNSPACED_LETTER = String.raw`\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}`;
const UNSPACED = new RegExp(`[${UNSPACED_LETTER}]`, "u");
const SCRIPT_SPAN = new RegExp(`[${UNSPACED_LETTER}]+|[^${UNSPACED_LETTER}]+`, "gu");
const LETTER_WITH_MARKS = /\P{M}\p{M}*/gu;
const SYLLABLE_WITH_MEANING = /^[\p{sc=Han}\p{sc=Hangul}]/u;
// Between a lower-case and a capital letter, after an acronym (but not inside "URLs"), and around digits.
const CASE_BOUNDARY =
  /(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}(?!s(?!\p{Ll}))\p{Ll})|(?<=\p{L})(?=\p{N})|(?<=\p{N})(?=\p{L})/u;
// Marks are accents in these scripts. In others, such as Devanagari and kana, they tell words apart.
const ACCENTED = /([\p{sc=Latin}\p{sc=Greek}\p{sc=Cyrillic}\p{sc=Hebrew}\p{scx=Arabic}])\p{M}+/gu;
const PLAIN_LETTERS: Readonly<Record<string, string>> = {
  ß: "ss",
  æ: "ae",
  œ: "oe",
  ø: "o",
  ł: "l",
  đ: "d",
  ı: "i",
  ς: "σ",
};
const SPECIAL_LETTER = new RegExp(`[${Object.keys(PLAIN_LETTERS).join("")}]`, "g");

export interface Piece {
  /** In lower case, with its accents. */
  readonly text: string;
  /** `joined` is `gitHub` beside its words `git` and `hub`; `pair` and `syllable` come from text without spaces. */
  readonly kind: "word" | "joined" | "pair" | "syllable";
}

/** The unbroken runs of letters and digits in a text. */
export function runsOf(text: string): string[] {
  return text.match(RUN) ?? [];
}

export function piecesOf(run: string): Piece[] {
  const spans = run.normalize("NFKC").match(SCRIPT_SPAN) ?? [];
  return spans.flatMap((span) => (UNSPACED.test(span) ? pairsOf(span) : runsOf(span).flatMap(wordsOf)));
}

export function foldAccents(lowerCase: string): string {
  if (!/[^ -~]/.test(lowerCase)) return lowerCase;
  const bare = lowerCase.normalize("NFD").replace(ACCENTED, "$1").normalize("NFC");
  return bare.replace(SPECIAL_LETTER, (letter) => PLAIN_LETTERS[letter] ?? letter);
}

function wordsOf(span: string): Piece[] {
  const words = span.split(CASE_BOUNDARY).map((word) => word.toLowerCase());
  const neighbours = words.slice(1).map((word, at) => words[at] + word);
  const joined = words.length > 2 ? [...neighbours, words.join("")] : neighbours;
  return [
    ...words.map((text): Piece => ({ text, kind: "word" })),
    ...joined.map((text): Piece => ({ text, kind: "joined" })),
  ];
}

/** Overlapping pairs need no dictionary, and cut a phrase the same way wherever it stands. */
function pairsOf(span: string): Piece[] {
  const letters = span.match(LETTER_WITH_MARKS) ?? [];
  if (letters.length === 1) return [{ text: span, kind: "pair" }];
  const pieces: Piece[] = [];
  for (const [position, letter] of letters.entries()) {
    const next = letters[position + 1];
    if (next !== undefined) pieces.push({ text: letter + next, kind: "pair" });
    if (SYLLABLE_WITH_MEANING.test(letter)) pieces.push({ text: letter, kind: "syllable" });
  }
  return pieces;
}
