import type { Problem } from "../arguments/message.js";
import { isRecord } from "../json.js";

const LONE_SURROGATES = /\p{Surrogate}/gu;
/** From a surrogate to a private-use character of the last plane. */
const SURROGATE_SHIFT = 0x10_0000;

export interface JsonCopy {
  json: unknown;
  /** How many values it holds, at any depth. */
  size: number;
  /** What JSON cannot hold. */
  problems: Problem[];
}

export function isWellFormed(text: string): boolean {
  return text.search(LONE_SURROGATES) < 0;
}

/**
 * Copies a value as JSON would carry it, since the library throws on anything else and reads inherited keys. It also
 * throws on a lone surrogate in a key, so a stand-in takes the place of each. A cycle overflows the stack.
 */
export function copyAsJson(root: unknown): JsonCopy {
  const problems: Problem[] = [];
  const path: PropertyKey[] = [];
  let size = 0;

  function copy(given: unknown): unknown {
    size++;
    const value: unknown = isRecord(given) && typeof given.toJSON === "function" ? given.toJSON() : given;
    if (Array.isArray(value)) return Array.from(value, (item, index) => copyMember(index, item ?? null));
    if (isRecord(value)) return copyObject(value);
    if (value === null || typeof value === "string" || typeof value === "boolean" || Number.isFinite(value))
      return value;
    const what = typeof value === "number" || value === undefined ? String(value) : `a ${typeof value}`;
    problems.push({ kind: "invalid", path: [...path], detail: `must be a JSON value, not ${what}` });
    return null;
  }

  function copyObject(value: Record<string, unknown>): Record<string, unknown> {
    const members: Record<string, unknown> = Object.create(null);
    for (const [key, member] of Object.entries(value)) {
      if (member === undefined) continue;
      const name = key.replace(LONE_SURROGATES, (half) => String.fromCodePoint(half.charCodeAt(0) + SURROGATE_SHIFT));
      // One member must not hide another from the check.
      if (name in members)
        problems.push({ kind: "invalid", path: [...path], detail: "has a key that is not valid Unicode" });
      members[name] = copyMember(name, member);
    }
    return members;
  }

  function copyMember(key: PropertyKey, member: unknown): unknown {
    path.push(key);
    const copied = copy(member);
    path.pop();
    return copied;
  }

  return { json: copy(root), size, problems };
}
