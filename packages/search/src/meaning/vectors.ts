import { EmbeddingError } from "./parts.js";

/** Four at a time, since comparing every vector spends its time here. */
export function dot(a: Float32Array, b: Float32Array): number {
  let sum = 0;
  let i = 0;
  for (; i + 4 <= a.length; i += 4) {
    sum += a[i]! * b[i]! + a[i + 1]! * b[i + 1]! + (a[i + 2]! * b[i + 2]! + a[i + 3]! * b[i + 3]!);
  }
  for (; i < a.length; i++) sum += a[i]! * b[i]!;
  return sum;
}

/** Checks what an embedding function returned, and scales a copy of each vector to length 1. */
export function unitVectors(output: unknown, count: number, dimensions?: number): Float32Array[] {
  if (!Array.isArray(output)) throw wrongShape("something other than an array");
  if (output.length !== count) throw wrongShape(`${output.length} vector(s) for ${count} text(s)`);
  return Array.from(output, (vector: unknown) => {
    if (!isNumberList(vector)) throw wrongShape("a vector that is not a list of finite numbers");
    dimensions ??= vector.length;
    if (vector.length !== dimensions) throw wrongShape(`vectors of both ${dimensions} and ${vector.length} numbers`);
    const unit = new Float32Array(vector);
    const length = Math.sqrt(dot(unit, unit)) || 1;
    for (let i = 0; i < unit.length; i++) unit[i]! /= length;
    return unit;
  });
}

function isNumberList(value: unknown): value is ArrayLike<number> {
  if (typeof value !== "object" || value === null || !("length" in value) || !value.length) return false;
  const items = value as ArrayLike<unknown>;
  for (let i = 0; i < items.length; i++) {
    const item = items[i];
    if (typeof item !== "number" || !Number.isFinite(Math.fround(item))) return false;
  }
  return items.length > 0;
}

function wrongShape(what: string): EmbeddingError {
  return new EmbeddingError(`embedding.embed returned ${what}. It must return one vector per text, all of one length.`);
}
