export const SCALARS = ["string", "number", "boolean", "null"] as const;

/** The kinds of value seen in one place. Plain data that holds no value. `{}` means that nothing is known. */
export interface Shape {
  scalars?: (typeof SCALARS)[number][];
  /** Present if an array was seen. */
  items?: Shape;
  object?: ObjectShape;
}

export interface ObjectShape {
  fields: Field[];
  /** The values under keys that are hidden, because they may be data. */
  rest?: Shape;
}

export interface Field {
  key: string;
  shape: Shape;
  optional?: true;
}

export const MAX_DEPTH = 10;
export const MAX_FIELDS = 128;
const MAX_NODES = 600;

/** Drops a shape's deepest levels until it is small enough to keep. */
export function bounded(shape: Shape): Shape {
  let result = shape;
  for (let depth = MAX_DEPTH; depth > 0 && nodeCount(result) > MAX_NODES; depth--) result = pruned(result, depth);
  return result;
}

/** Names the kinds of a shape other than null, so that alike values compare equal. Empty if there are none. */
export function kindOf({ scalars = [], items, object }: Shape): string {
  return [...scalars.filter((scalar) => scalar !== "null"), items && "array", object && "object"]
    .filter(Boolean)
    .join();
}

function nodeCount({ items, object }: Shape): number {
  const children = [items, object?.rest, ...(object?.fields ?? []).map((field) => field.shape)];
  return children.reduce((count, child) => count + (child ? nodeCount(child) : 0), 1);
}

function pruned(shape: Shape, depth: number): Shape {
  if (depth < 0) return {};
  const result = { ...shape };
  if (shape.items) result.items = pruned(shape.items, depth - 1);
  if (shape.object && depth === 0) result.object = { fields: [], rest: {} };
  else if (shape.object) {
    const { fields, rest } = shape.object;
    result.object = { fields: fields.map((field) => ({ ...field, shape: pruned(field.shape, depth - 1) })) };
    if (rest) result.object.rest = pruned(rest, depth - 1);
  }
  return result;
}
