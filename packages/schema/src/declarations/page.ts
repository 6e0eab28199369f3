import { sizeUpTo } from "./size.js";

/** Where something that was left out is read: a JSON Pointer, and how many characters or members to skip there. */
export interface Cut {
  readonly path: string;
  readonly offset?: number;
}

export function pathTo(path: string, step: string | number): string {
  return `${path}/${String(step).replaceAll("~", "~0").replaceAll("/", "~1")}`;
}

export function stepsOf(path: string): string[] {
  return path
    .split("/")
    .slice(1)
    .map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));
}

/** As much of a text, a list or an object, from `offset` on, as has about `maxChars` of JSON. It always moves on. */
export function pageOf<Value>(
  value: Value,
  path: string,
  offset: number,
  maxChars: number,
): { value: Value; cuts: Cut[] } {
  const rest = (end: number, length: number): Cut[] => (end < length ? [{ path, offset: end }] : []);
  if (typeof value === "string") {
    let text = value.slice(offset, offset + Math.max(maxChars, 2));
    // Escapes make the JSON longer than the text.
    while (text.length > 20 && sizeUpTo(text, maxChars) > maxChars + 2) text = text.slice(0, text.length * 0.9);
    if (offset + text.length < value.length) text = text.replace(/[\ud800-\udbff]$/, "");
    return { value: text as Value, cuts: rest(offset + text.length, value.length) };
  }
  if (typeof value !== "object" || value === null) return { value, cuts: [] };
  const keys = Object.keys(value);
  const taken: [string, unknown][] = [];
  let left = maxChars;
  for (const key of keys.slice(offset, offset + maxChars)) {
    const member: unknown = Reflect.get(value, key);
    left -= sizeUpTo(member, maxChars) + (Array.isArray(value) ? 1 : key.length + 4);
    if (left < 0) break;
    taken.push([key, member]);
  }
  const page = (Array.isArray(value) ? taken.map(([, member]) => member) : Object.fromEntries(taken)) as Value;
  const tooLarge = taken.length === 0 ? keys[offset] : undefined;
  if (tooLarge === undefined) return { value: page, cuts: rest(offset + taken.length, keys.length) };
  return { value: page, cuts: [{ path: pathTo(path, tooLarge) }, ...rest(offset + 1, keys.length)] };
}
