/** Well within what `JSON.stringify`, a schema or a hash can walk before the stack runs out. */
const MAX_DEPTH = 1000;
export const TOO_DEEP = `The request is nested more than ${MAX_DEPTH} levels deep`;

const VALUE_BYTES = 16;
const CONTAINER_BYTES = 64;

/** About how many bytes parsed JSON takes, which can be twenty times its text. Infinity if it is nested too deep. */
export function weigh(value: unknown, depth = 0): number {
  if (typeof value === "string") return VALUE_BYTES + value.length * 2;
  if (typeof value !== "object" || value === null) return VALUE_BYTES;
  if (depth >= MAX_DEPTH) return Infinity;
  let bytes = CONTAINER_BYTES;
  if (Array.isArray(value)) for (const item of value) bytes += weigh(item, depth + 1);
  else for (const key in value) bytes += weigh(key) + weigh((value as Record<string, unknown>)[key], depth + 1);
  return bytes;
}
