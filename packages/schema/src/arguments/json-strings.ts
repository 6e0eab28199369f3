import { isRecord } from "../json.js";
import { choicesOf, declaredTypes, typeOf } from "../declarations/schema.js";
import { SchemaWalk, type Path } from "./walk.js";

const MAX_DEPTH = 32;

/**
 * Parses each string, at any depth, that holds the JSON of an object or an array where the schema takes that and takes
 * no string. Everything else stays as it is, for validation to judge. `args` is not changed, and is returned itself if
 * there was nothing to parse.
 */
export function parseJsonStrings(schema: unknown, args: Record<string, unknown>): Record<string, unknown>;
export function parseJsonStrings(schema: unknown, args: unknown): unknown;
export function parseJsonStrings(schema: unknown, args: unknown): unknown {
  const walk = new SchemaWalk(schema);
  const path: PropertyKey[] = [];

  function revive(value: unknown): unknown {
    if (typeof value === "string") {
      if (!/^\s*[[{]/.test(value) || admits(walk, schema, path, "string", 0)) return value;
      const parsed = parse(value);
      return parsed !== undefined && admits(walk, schema, path, typeOf(parsed), 0) ? revive(parsed) : value;
    }
    if (path.length >= MAX_DEPTH) return value;
    if (Array.isArray(value)) {
      const items = value.map((item, index) => reviveMember(index, item));
      return items.every((item, index) => Object.is(item, value[index])) ? value : items;
    }
    if (!isRecord(value)) return value;
    const entries = Object.entries(value).map(([key, member]) => [key, reviveMember(key, member)] as const);
    return entries.every(([key, member]) => Object.is(member, value[key])) ? value : Object.fromEntries(entries);
  }

  function reviveMember(key: PropertyKey, member: unknown): unknown {
    path.push(key);
    const revived = revive(member);
    path.pop();
    return revived;
  }

  return revive(args);
}

/** Whether the schema may accept a value of `type` at `path`. In doubt, it may. */
function admits(walk: SchemaWalk, schema: unknown, path: Path, type: string, depth: number): boolean {
  if (schema === false) return false;
  if (!walk.spend(1, depth)) return true;
  const [key, ...rest] = path;
  const here = key === undefined ? type : typeof key === "number" ? "array" : "object";
  return walk.parts(schema).every((part) => {
    if (declaredTypes(part)?.every((declared) => declared !== here)) return false;
    if (walk.values(part)?.every((value) => typeOf(value) !== here)) return false;
    if (key !== undefined && !admits(walk, walk.member(part, key), rest, type, depth + 1)) return false;
    return choicesOf(part).every((branches) => branches.some((branch) => admits(walk, branch, path, type, depth + 1)));
  });
}

function parse(text: string): unknown {
  try {
    return JSON.parse(text.trim());
  } catch {
    // The string stays, and validation says that it is not what the field takes.
    return undefined;
  }
}
