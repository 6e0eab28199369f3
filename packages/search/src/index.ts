import type { IndexOptions, SearchIndex } from "./contract.js";
import { DocumentIndex } from "./document-index.js";

export type {
  Embed,
  Hit,
  IndexOptions,
  Lesson,
  MeaningOptions,
  Ranking,
  SearchDocument,
  SearchIndex,
  SynonymOptions,
} from "./contract.js";
export { LANGUAGES } from "./words/language.js";

/** An empty index. Throws a `RangeError` for a language outside `LANGUAGES`. */
export function createIndex<Key>(options: IndexOptions): SearchIndex<Key> {
  return new DocumentIndex<Key>(options);
}
