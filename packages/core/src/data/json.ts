import { isRecord } from "#schema";

export { isRecord };

export type JsonObject = Record<string, unknown>;

/** The text's value, or undefined if it is not JSON. */
export function tryParse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined; // JSON has no undefined, so the caller can tell.
  }
}

/** Whether more than `levels` arrays or objects lie inside one another. Recurses no further than that. */
export function nestsDeeper(value: unknown, levels: number): boolean {
  if (typeof value !== "object" || value === null) return false;
  return levels < 1 || Object.values(value).some((item) => nestsDeeper(item, levels - 1));
}

/** JSON in which the order of keys makes no difference. */
export function canonicalJson(value: unknown): string {
  if (isInOrder(value)) return JSON.stringify(value);
  return JSON.stringify(value, (_key, item: unknown) =>
    isRecord(item) ? Object.fromEntries(Object.entries(item).sort(([a], [b]) => (a < b ? -1 : 1))) : item,
  );
}

function isInOrder(value: unknown): boolean {
  if (typeof value !== "object" || value === null) return true;
  if (Array.isArray(value)) return value.every(isInOrder);
  let last = "";
  for (const [key, member] of Object.entries(value)) {
    if (key < last || !isInOrder(member)) return false;
    last = key;
  }
  return true;
}

/** A copy of a JSON value, in which whatever `replace` answers for stands in for the original. */
export function replaceDeep(value: unknown, replace: (item: unknown) => unknown): unknown {
  const replaced = replace(value);
  if (replaced !== undefined) return replaced;
  if (Array.isArray(value)) return value.map((item) => replaceDeep(item, replace));
  if (!isRecord(value)) return value;
  // fromEntries defines its keys, so `__proto__` stays data.
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, replaceDeep(item, replace)]));
}
