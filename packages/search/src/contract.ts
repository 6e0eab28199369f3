/** What is searched. Every field but `name` may be missing. */
export interface SearchDocument {
  readonly name: string;
  readonly description?: string;
  /** The app or server that the document belongs to. */
  readonly group?: string;
  readonly tags?: readonly string[];
  /** A JSON Schema, possibly malformed. Its property names, enum values and descriptions are indexed. */
  readonly schema?: unknown;
  readonly examples?: readonly { readonly description?: string; readonly input?: unknown }[];
}

export interface SynonymOptions {
  readonly additionalSynonyms: readonly (readonly string[])[];
  readonly replaceDefaults: boolean;
  readonly maxExpansionsPerTerm: number;
}

/**
 * Turns up to 32 texts into vectors of one length, in order and at any scale. It runs on the server's thread, and has
 * 5 s for a query and 120 s for a batch. At each start it also gets four fixed texts, which show what cosine it gives
 * to unrelated text.
 */
export type Embed = (texts: string[]) => Promise<ArrayLike<number>[]> | ArrayLike<number>[];

export interface MeaningOptions {
  readonly modelName: string;
  /** Whether the model's 8-bit weights are used. Unset: weights that are on disk, else 8-bit ones if there are any. */
  readonly quantized?: boolean;
  readonly cacheDir: string;
  readonly useHNSW: boolean;
  /** Replaces the model. */
  readonly embed?: Embed;
  readonly log: (level: "info" | "warn", message: string) => void;
}

export interface IndexOptions {
  /** One of `LANGUAGES`. */
  readonly language: string;
  readonly synonyms: SynonymOptions | false;
  /** Set to rank by embeddings as well as words. */
  readonly meaning?: MeaningOptions;
}

export interface Hit<Key> {
  readonly key: Key;
  /** Between 0 and 1. */
  readonly score: number;
}

/** A past query that led to a document. */
export interface Lesson<Key> {
  readonly key: Key;
  readonly query: string;
}

export interface Ranking<Key> {
  /** Best first, at most `limit`, none with a score of 0. */
  readonly hits: readonly Hit<Key>[];
  /** Set when embeddings were asked for and words served instead: why, and how to fix it. */
  readonly degraded?: string;
}

export interface SearchIndex<Key> {
  /** Replaces the document that `key` had, if any. */
  add(key: Key, document: SearchDocument): void;
  remove(key: Key): void;
  /** Rejects only if `accept` throws. `accept` applies before the best `limit` are cut. `lessons` count for this search alone. */
  search(
    query: string,
    limit: number,
    accept?: (key: Key) => boolean,
    lessons?: readonly Lesson<Key>[],
  ): Promise<Ranking<Key>>;
  /** Resolves once every document added so far has its vector, or embeddings have failed. */
  settled(): Promise<void>;
  close(): Promise<void>;
}
