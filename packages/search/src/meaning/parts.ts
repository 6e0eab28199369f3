/** A failure whose message is ours, and so may reach a client. Its `cause` goes only to the operator's log. */
export class EmbeddingError extends Error {}

export interface Model {
  /** Downloads the model first if it must. Says whether its weights are the quantised ones. */
  load(): Promise<boolean>;
  embed(texts: string[]): Promise<unknown> | unknown;
  close(): Promise<void>;
}

/** An approximate index of unit vectors, by numeric id. */
export interface Graph {
  add(ids: number[], vectors: Float32Array[]): Promise<void>;
  remove(id: number): Promise<void>;
  nearest(vector: Float32Array, count: number): Promise<number[]>;
  close(): Promise<void>;
}

/** Files that are written once, whole. */
export interface Folder {
  /** In alphabetical order. */
  list(): Promise<string[]>;
  /** Undefined if another process has just deleted the file. */
  read(name: string): Promise<Uint8Array<ArrayBuffer> | undefined>;
  write(name: string, bytes: Uint8Array): Promise<void>;
  delete(name: string): Promise<void>;
}
