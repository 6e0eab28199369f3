const MIN_LENGTH = 4;
const SHARED_LENGTH = 5;
/** What a compound must add before its last word. Two letters are a prefix, and often reverse it: unlock, lock. */
const MIN_MODIFIER_LENGTH = 3;
/** Generated names can give one beginning thousands of stems, none of which says much. */
const MAX_SHELF_SIZE = 200;

/** Stems that a stemmer leaves apart: abbreviations (`repo`), derived words (`financial`) and compounds (`powerplant`). */
export class Relatives {
  readonly #shelves = new Map<string, Set<string>>();

  add(stem: string): void {
    for (const label of labelsOf(stem))
      this.#shelves.set(label, (this.#shelves.get(label) ?? new Set<string>()).add(stem));
  }

  remove(stem: string): void {
    for (const label of labelsOf(stem)) {
      const shelf = this.#shelves.get(label);
      shelf?.delete(stem);
      if (shelf?.size === 0) this.#shelves.delete(label);
    }
  }

  of(stem: string): string[] {
    return labelsOf(stem).flatMap((label) => {
      const shelf = this.#shelves.get(label);
      return shelf && shelf.size <= MAX_SHELF_SIZE ? [...shelf].filter((other) => areRelated(stem, other)) : [];
    });
  }
}

function labelsOf(stem: string): string[] {
  if (stem.length < MIN_LENGTH || /\d/.test(stem)) return [];
  return [`${stem.slice(0, MIN_LENGTH)}-`, `-${stem.slice(-SHARED_LENGTH)}`];
}

function areRelated(a: string, b: string): boolean {
  const [short, long] = a.length < b.length ? [a, b] : [b, a];
  if (long.startsWith(short.slice(0, SHARED_LENGTH))) return true;
  return long.length - short.length >= MIN_MODIFIER_LENGTH && long.endsWith(short);
}
