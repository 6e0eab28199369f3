const keys = new WeakMap<object, string>();
let identities = 0;

/** Equal for `authorities` rules that are written alike, so that a rule repeated on many tools is judged once. */
export function ruleKey(part: unknown): string {
  if (typeof part !== "function" && (typeof part !== "object" || part === null)) return JSON.stringify(part) ?? "";
  let key = keys.get(part);
  if (key !== undefined) return key;
  // A guard, or an instance of a class, may hold more than it shows, and so is equal only to itself.
  const isData = Array.isArray(part) || Object.getPrototypeOf(part) === Object.prototype;
  key = isData ? `{${Object.entries(part).map(([name, inner]) => `${name}:${ruleKey(inner)}`)}}` : `#${identities++}`;
  keys.set(part, key);
  return key;
}
