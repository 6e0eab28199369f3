// Comparing an answer with what was expected, and finding it in a reply.
const isObject = (value) => typeof value === "object" && value !== null;

/** Equal as JSON, whatever the order of keys. Numbers may differ by a floating-point error. */
export function same(a, b) {
  if (typeof a === "number" && typeof b === "number") return Math.abs(a - b) < 1e-6;
  if (!isObject(a) || !isObject(b)) return a === b;
  const keys = Object.keys(a);
  if (Array.isArray(a) !== Array.isArray(b) || keys.length !== Object.keys(b).length) return false;
  return keys.every((key) => Object.hasOwn(b, key) && same(a[key], b[key]));
}

const contains = (value, part) =>
  same(value, part) || (isObject(value) && Object.values(value).some((member) => contains(member, part)));

/** Whether the text is JSON, with the whole answer as one of its values. */
export function holdsWhole(text, answer) {
  try {
    return contains(JSON.parse(text), answer);
  } catch {
    // Prose holds an answer only in parts.
    return false;
  }
}

export const partsOf = (value) => (isObject(value) ? [...new Set(Object.values(value).flatMap(partsOf))] : [value]);

/** The answer's strings and numbers that the text has, other than inside a longer word or number. */
export function partsIn(text, answer) {
  const unescaped = text.replace(/\\+[nt]/g, " ").replaceAll("\\", "");
  return partsOf(answer).filter((part) => {
    const literal = String(part).replace(/[$()*+.?[\\\]^{|}]/g, "\\$&");
    return new RegExp(`(?<![\\p{L}\\d]|\\d\\.)${literal}(?![\\p{L}\\d]|\\.\\d*[1-9])`, "u").test(unescaped);
  });
}
