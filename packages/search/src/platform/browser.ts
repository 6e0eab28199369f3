import type { MeaningOptions } from "../contract.js";
import { EmbeddingError, type Folder, type Graph, type Model } from "../meaning/parts.js";

export function openModel(_options: MeaningOptions): Model {
  throw new EmbeddingError(
    'The embedding model runs only on Node. In a browser, set embedding.embed, or embedding.strategy to "tfidf".',
  );
}

export function openGraph(): Graph {
  throw new EmbeddingError("usearch runs only on Node. In a browser, leave out embedding.useHNSW.");
}

export function openFolder(..._path: string[]): Folder | undefined {
  return undefined;
}
