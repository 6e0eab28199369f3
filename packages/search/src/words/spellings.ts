const MIN_LENGTH = 4;
const MAX_LENGTH = 40;

/** The words of a catalogue, looked up by a spelling that is one letter off. */
export class Spellings {
  readonly #stems = new Map<string, string>();
  // One slip leaves a word's first or its last letter in place, so each word is shelved under both, by length.
  readonly #shelves = new Map<string, string[]>();

  add(spelling: string, stem: string): void {
    if (this.#stems.has(spelling) || !isCorrectable(spelling)) return;
    this.#stems.set(spelling, stem);
    for (const label of labelsOf(spelling, spelling.length)) {
      const shelf = this.#shelves.get(label);
      if (shelf) shelf.push(spelling);
      else this.#shelves.set(label, [spelling]);
    }
  }

  /** The stems of the words that `typed` may be a slip for. */
  near(typed: string): string[] {
    if (!isCorrectable(typed)) return [];
    return [typed.length - 1, typed.length, typed.length + 1]
      .flatMap((length) => labelsOf(typed, length))
      .flatMap((label) => this.#shelves.get(label)?.filter((word) => isSlipFor(typed, word)) ?? [])
      .map((word) => this.#stems.get(word)!);
  }

  keepOnly(isInUse: (stem: string) => boolean): void {
    const kept = [...this.#stems].filter(([, stem]) => isInUse(stem));
    this.#stems.clear();
    this.#shelves.clear();
    for (const [spelling, stem] of kept) this.add(spelling, stem);
  }
}

function isCorrectable(word: string): boolean {
  return word.length >= MIN_LENGTH && word.length <= MAX_LENGTH && !/\d/.test(word);
}

function labelsOf(word: string, length: number): string[] {
  return [`${word[0]}${length}`, `${length}${word.at(-1)}`];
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
