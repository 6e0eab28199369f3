import { choicesOf, declaredTypes, typeOf } from "../declarations/schema.js";
import { isLongInteger, parseExactly } from "../long-integers.js";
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
  return replaceStrings(schema, args, (text, takes) => {
    if (!/^\s*[[{]/.test(text) || takes("string")) return text;
    const parsed = parse(text);
    return parsed !== undefined && takes(typeOf(parsed)) ? parsed : text;
  });
}

/**
 * Replaces each string of the digits of a long integer that stands where the schema takes a number and no string.
 * Gives `value` itself if it has none.
 */
export function replaceLongIntegers<Value>(schema: unknown, value: Value, replace: (digits: string) => unknown): Value {
  // Only members are replaced, so the root keeps its type.
  return replaceStrings(schema, value, (text, takes) =>
    isLongInteger(text) && !takes("string") && (takes("integer") || takes("number")) ? replace(text) : text,
  ) as Value;
}

/** `takes` says whether the schema may accept a type in the string's place. Strings in a new container are seen too. */
function replaceStrings(
  schema: unknown,
  root: unknown,
  replace: (text: string, takes: (type: string) => boolean) => unknown,
): unknown {
  let walk: SchemaWalk | undefined;
  const path: PropertyKey[] = [];
  const takes = (type: string): boolean => admits((walk ??= new SchemaWalk(schema)), schema, path, type, 0);

  function visit(given: unknown): unknown {
    const value = typeof given === "string" ? replace(given, takes) : given;
    if (typeof value !== "object" || value === null || path.length >= MAX_DEPTH) return value;
    let changed: Map<PropertyKey, unknown> | undefined;
    for (const key of Array.isArray(value) ? value.keys() : Object.keys(value)) {
      const member: unknown = Reflect.get(value, key);
      path.push(key);
      const replaced = visit(member);
      path.pop();
      if (!Object.is(replaced, member)) (changed ??= new Map()).set(key, replaced);
    }
    if (!changed) return value;
    const at = (key: PropertyKey, member: unknown): unknown => (changed.has(key) ? changed.get(key) : member);
    if (Array.isArray(value)) return value.map((item, index) => at(index, item));
    return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, at(key, member)]));
  }

  return visit(root);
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
    return parseExactly(text.trim()).value;
  } catch {
    // The string stays, and validation says that it is not what the field takes.
    return undefined;
  }
}
