import { gradeOf } from "./keys.js";
import { bounded, kindOf, MAX_FIELDS, SCALARS, type Field, type ObjectShape, type Shape } from "./shape.js";

/** A bounded shape that covers both. A key that the two show to be data is hidden from then on. */
export function mergeShapes(a: Shape, b: Shape): Shape {
  return bounded(merge(a, b));
}

export function mergeAll(shapes: Shape[]): Shape {
  return shapes.reduce(merge, {});
}

function merge(a: Shape, b: Shape): Shape {
  const merged: Shape = {};
  const scalars = SCALARS.filter((scalar) => a.scalars?.includes(scalar) || b.scalars?.includes(scalar));
  const items = a.items && b.items ? merge(a.items, b.items) : (a.items ?? b.items);
  const object = a.object && b.object ? mergeObjects(a.object, b.object) : (a.object ?? b.object);
  if (scalars.length > 0) merged.scalars = scalars;
  if (items) merged.items = items;
  if (object) merged.object = object;
  return merged;
}

function mergeObjects(a: ObjectShape, b: ObjectShape): ObjectShape {
  const inB = new Map(b.fields.map((field) => [field.key, field]));
  const inA = new Set(a.fields.map((field) => field.key));
  const onlyA = a.fields.filter((field) => !inB.has(field.key));
  const onlyB = b.fields.filter((field) => !inA.has(field.key));
  const hidden = new Set([...entriesAmong(onlyA, b, onlyB), ...entriesAmong(onlyB, a, onlyA)]);

  const fields: Field[] = [];
  for (const field of [...a.fields, ...onlyB]) {
    if (fields.length >= MAX_FIELDS) hidden.add(field);
    if (hidden.has(field)) continue;
    const twin = inA.has(field.key) ? inB.get(field.key) : undefined;
    const shape = twin ? merge(field.shape, twin.shape) : field.shape;
    fields.push(twin && !twin.optional ? { ...field, shape } : { ...field, shape, optional: true });
  }
  const rest = [a.rest, b.rest, ...[...hidden].map((field) => field.shape)].filter((shape) => shape !== undefined);
  return rest.length > 0 ? { fields, rest: mergeAll(rest) } : { fields };
}

/** Of the fields that `other` lacks, those that turn out to be a map's entries. */
function entriesAmong(lone: Field[], other: ObjectShape, otherLone: Field[]): Field[] {
  const isUnfamiliar = (field: Field): boolean => gradeOf(field.key) !== "familiar";
  const keysVary = other.rest !== undefined || otherLone.some(isUnfamiliar);
  const entryKind = other.rest && other.fields.length === 0 ? kindOf(other.rest) : undefined;
  return lone.filter((field) => keysVary && (isUnfamiliar(field) || kindOf(field.shape) === entryKind));
}
