import { namesMap, shownFields } from "./keys.js";
import { mergeAll } from "./merge.js";
import { bounded, MAX_DEPTH, MAX_FIELDS, SCALARS, type ObjectShape, type Shape } from "./shape.js";

/** About how many values are looked at. Each container divides its allowance among its members. */
const ALLOWANCE = 5_000;
const MAX_SAMPLES = 32;
/** Fewer items are sampled sooner than give each less than this. */
const MIN_SAMPLE_ALLOWANCE = 150;

/** The shape of a JSON value: its types, and those keys that are not data. Large arrays and maps are sampled. */
export function shapeOf(value: unknown): Shape {
  return bounded(observe(value, ALLOWANCE, 0, false));
}

function observe(value: unknown, allowance: number, depth: number, isMap: boolean): Shape {
  if (!isContainer(value)) {
    const scalars = SCALARS.filter((scalar) => scalar === (value === null ? "null" : typeof value));
    return scalars.length > 0 ? { scalars } : {};
  }
  const isSpent = depth >= MAX_DEPTH || allowance < 1;
  if (Array.isArray(value)) {
    return { items: isSpent ? {} : observeSome(value.length, (index) => value[index], allowance, depth) };
  }
  return { object: isSpent ? { fields: [], rest: {} } : observeObject(value, allowance, depth, isMap) };
}

function observeObject(object: object, allowance: number, depth: number, isMap: boolean): ObjectShape {
  const keys = Object.keys(object);
  const read = (key: string | undefined): unknown => Reflect.get(object, key ?? "");
  if (keys.length === 0) return { fields: [] };
  if (isMap || keys.length > MAX_FIELDS || keys.every((key) => repeatsKey(read(key), key))) {
    return { fields: [], rest: observeSome(keys.length, (index) => read(keys[index]), allowance, depth) };
  }
  const share = (allowance - keys.length) / keys.filter((key) => isContainer(read(key))).length;
  const all = keys
    .filter((key) => read(key) !== undefined)
    .map((key) => ({ key, shape: observe(read(key), share, depth + 1, isContainer(read(key)) && namesMap(key)) }));
  const fields = shownFields(all);
  const hidden = all.filter((field) => !fields.includes(field));
  return hidden.length > 0 ? { fields, rest: mergeAll(hidden.map((field) => field.shape)) } : { fields };
}

/** Merges members spread evenly from the first to the last. */
function observeSome(length: number, at: (index: number) => unknown, allowance: number, depth: number): Shape {
  const affordable = isContainer(at(0)) ? Math.ceil(allowance / MIN_SAMPLE_ALLOWANCE) : Math.ceil(allowance);
  const count = Math.min(length, MAX_SAMPLES, affordable);
  const shapes = Array.from({ length: count }, (_, sample) => {
    const index = Math.round((sample * (length - 1)) / Math.max(count - 1, 1));
    return observe(at(index), allowance / count - 1, depth + 1, false);
  });
  return mergeAll(shapes);
}

/** An entry that repeats its key as its own id or name shows that the key is data. */
function repeatsKey(value: unknown, key: string): boolean {
  return isContainer(value) && ["id", "key", "name", "slug", "login"].some((name) => Reflect.get(value, name) === key);
}

function isContainer(value: unknown): value is object {
  return typeof value === "object" && value !== null;
}
