import { requirePeer, serve } from "./serve.js";

interface Index {
  add(ids: BigUint64Array, vectors: Float32Array, threads: number): void;
  remove(id: bigint): void;
  search(vector: Float32Array, count: number, threads: number): { keys: BigUint64Array };
}
interface Usearch {
  Index: new (options: object) => Index;
}

let index: Index | undefined;

const methods = {
  add(ids: number[], vectors: Float32Array[]): void {
    index ??= new (requirePeer<Usearch>("usearch").Index)({
      dimensions: vectors[0]!.length,
      metric: "cos",
      quantization: "f32",
    });
    const batch = new Float32Array(vectors.length * vectors[0]!.length);
    for (const [position, vector] of vectors.entries()) batch.set(vector, position * vector.length);
    index.add(BigUint64Array.from(ids, BigInt), batch, 1);
  },
  remove(id: number): void {
    index?.remove(BigInt(id));
  },
  nearest(vector: Float32Array, count: number): number[] {
    // A vector that arrives as a message is a view into a larger buffer, and is copied for the native code.
    return Array.from(index?.search(vector.slice(), count, 1).keys ?? [], Number);
  },
};
export type GraphMethods = typeof methods;
serve(methods, "usearch failed.");
