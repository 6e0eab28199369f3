import { languages } from "./natural.js";
import { foldAccents } from "./split.js";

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

/** These have no endings to strip, and the Latin words among theirs are mostly English. */
const WITH_ENGLISH = ["en", "ja", "ko", "zh"];
/** On the lists of stop words, which are made for prose, but able to tell one tool from another. */
const TELLING_WORDS = `get make like
  suche tag tage tagen zeit uhr jahr jahre jahren heute morgen ende offen neue neuen rechte teil startseite
  dag dagar dagen idag nummer beslut senaste
  시간 시각`.split(/\s+/);
/** How a request is put in English, rather than what it asks for. The last few are what contractions leave. */
const FILLER =
  "please want need tell know give hi hello hey thanks thank let just really will shall not no ve ll re don";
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

export interface Language {
  /** Without accents. */
  readonly stopWords: ReadonlySet<string>;
  stem(word: string): string;
}

export function languageOf(code: string): Language {
  const load = Object.hasOwn(languages, code) ? languages[code] : undefined;
  if (!load) throw new RangeError(`Unknown search language "${code}". Use one of: ${LANGUAGES.join(", ")}.`);
  const { stemmer, stopWords } = load();
  const hasEnglish = WITH_ENGLISH.includes(code);
  const listed = hasEnglish ? [...stopWords, ...FILLER.split(" ")] : stopWords;
  return {
    stopWords: new Set(listed.map(foldAccents).filter((word) => !TELLING_WORDS.includes(word))),
    stem: (word) => (hasEnglish && IRREGULAR_STEMS.get(word)) || stemmer.stem(word).toLowerCase() || word,
  };
}
