const MIN_LENGTH = 4;
const MAX_LENGTH = 40;
/** How many letters related words share, unless one is shorter. */
const SHARED_LENGTH = 5;
/** What a compound must add before its last word. Two letters are a prefix, and often reverse it: unlock, lock. */
const MIN_MODIFIER_LENGTH = 3;
/** Generated names can give one beginning thousands of words, none of which says much. */
const MAX_RELATIVES = 200;

/** The words of a catalogue, each with its stem, looked up by a word that is nearly the same. */
export class Vocabulary {
  readonly #stems = new Map<string, string>();
  readonly #shelves = new Map<string, string[]>();

  add(word: string, stem: string): void {
    if (this.#stems.has(word) || !isComparable(word)) return;
    this.#stems.set(word, stem);
    for (const label of [...slipLabels(word, word.length), ...relativeLabels(word)]) {
      const shelf = this.#shelves.get(label);
      if (shelf) shelf.push(word);
      else this.#shelves.set(label, [word]);
    }
  }

  /** The stems of the words that `typed` may be a slip for. */
  corrections(typed: string): string[] {
    if (!isComparable(typed)) return [];
    const labels = [-1, 0, 1].flatMap((change) => slipLabels(typed, typed.length + change));
    return this.#stemsOn(labels, (word) => isSlipFor(typed, word));
  }

  /** The stems of what a stemmer leaves apart: abbreviations (`repo`), derived words and compounds (`powerplant`). */
  relatives(word: string): string[] {
    if (!isComparable(word)) return [];
    const labels = relativeLabels(word).filter((label) => (this.#shelves.get(label)?.length ?? 0) <= MAX_RELATIVES);
    return this.#stemsOn(labels, (other) => areRelated(word, other));
  }

  keepOnly(isInUse: (stem: string) => boolean): void {
    const kept = [...this.#stems].filter(([, stem]) => isInUse(stem));
    this.#stems.clear();
    this.#shelves.clear();
    for (const [word, stem] of kept) this.add(word, stem);
  }

  #stemsOn(labels: string[], matches: (word: string) => boolean): string[] {
    const stems: string[] = [];
    for (const label of labels) {
      for (const word of this.#shelves.get(label) ?? []) if (matches(word)) stems.push(this.#stems.get(word)!);
    }
    return stems;
  }
}

function isComparable(word: string): boolean {
  return word.length >= MIN_LENGTH && word.length <= MAX_LENGTH && !/\d/.test(word);
}

/** One slip leaves a word's first or its last letter in place. */
function slipLabels(word: string, length: number): string[] {
  return [`${word[0]}${length}`, `${length}${word.at(-1)}`];
}

function relativeLabels(word: string): string[] {
  return [`${word.slice(0, MIN_LENGTH)}-`, `-${word.slice(-SHARED_LENGTH)}`];
}

function areRelated(a: string, b: string): boolean {
  const [short, long] = a.length < b.length ? [a, b] : [b, a];
  if (long.startsWith(short.slice(0, SHARED_LENGTH))) return true;
  return long.length - short.length >= MIN_MODIFIER_LENGTH && long.endsWith(short);
}

/** One letter missing, extra or wrong, or two neighbours swapped. */
function isSlipFor(typed: string, word: string): boolean {
  let start = 0;
  while (start < typed.length && typed[start] === word[start]) start++;
  let typedEnd = typed.length;
  let wordEnd = word.length;
  while (typedEnd > start && wordEnd > start && typed[typedEnd - 1] === word[wordEnd - 1]) {
    typedEnd--;
    wordEnd--;
  }
  const [typedRest, wordRest] = [typedEnd - start, wordEnd - start];
  if (typedRest === 2 && wordRest === 2) return typed[start] === word[start + 1] && typed[start + 1] === word[start];
  // A wrong letter in the shortest words is far more often another word: "back" is no slip for "bank".
  if (typedRest === 1 && wordRest === 1) return typed.length > MIN_LENGTH;
  return typedRest + wordRest === 1;
}
