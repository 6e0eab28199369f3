import { foldAccents, runsOf } from "./split.js";

/** The scores of a query that is a name: as written, spelled another way, or without its `app.` prefix. */
const SCORES = { verbatim: 1, respelled: 0.99, unprefixed: 0.98 };

/** Finds the documents that a query names. */
export class Names<Key> {
  readonly #bySpelling = new Map<string, Map<Key, string>>();

  add(key: Key, name: string): void {
    for (const spelling of spellingsOf(name)) {
      this.#bySpelling.set(spelling, (this.#bySpelling.get(spelling) ?? new Map<Key, string>()).set(key, name));
    }
  }

  remove(key: Key, name: string): void {
    for (const spelling of spellingsOf(name)) {
      const named = this.#bySpelling.get(spelling);
      named?.delete(key);
      if (named?.size === 0) this.#bySpelling.delete(spelling);
    }
  }

  *find(query: string): Iterable<[Key, number]> {
    const spelling = spellingOf(query);
    for (const [key, name] of this.#bySpelling.get(spelling) ?? []) {
      if (name === query.trim()) yield [key, SCORES.verbatim];
      else yield [key, spellingOf(name) === spelling ? SCORES.respelled : SCORES.unprefixed];
    }
  }
}

function spellingsOf(name: string): string[] {
  const unprefixed = name.slice(Math.max(...[".", ":", "/"].map((separator) => name.lastIndexOf(separator))) + 1);
  return unprefixed === name || unprefixed === "" ? [spellingOf(name)] : [spellingOf(name), spellingOf(unprefixed)];
}

/** `closeTicket`, `close-ticket` and `Close ticket` are one name. */
function spellingOf(text: string): string {
  return foldAccents(runsOf(text.normalize("NFKC").toLowerCase()).join("")) || text.trim();
}
