import { choicesOf, own, type Schema } from "../declarations/schema.js";
import { isRecord } from "../json.js";
import { mayFit } from "./check.js";
import { SchemaWalk } from "./walk.js";

/**
 * The arguments with each missing field that has a `default` filled in, at any depth. `args` is not changed. Undefined
 * when that is more work than a schema may ask for, since some defaults would then be missing.
 */
export function withDefaults(schema: unknown, args: Record<string, unknown>): Record<string, unknown> | undefined {
  const walk = new SchemaWalk(schema);
  let tooDeep = false;

  /** Of a choice, only a branch that alone fits says what the value is. */
  function partsFor(schemas: readonly unknown[], value: unknown, depth: number): Schema[] {
    tooDeep ||= !walk.spend(1, depth);
    if (tooDeep) return [];
    const parts = schemas.flatMap((each) => walk.parts(each, true));
    const fitting = parts.flatMap(choicesOf).map((branches) => branches.filter((each) => mayFit(walk, each, value)));
    const chosen = fitting.filter((branches) => branches.length === 1).flat();
    return chosen.length > 0 ? [...parts, ...partsFor(chosen, value, depth + 1)] : parts;
  }

  function fill(schemas: readonly unknown[], value: unknown, depth: number): unknown {
    if (typeof value !== "object" || value === null || schemas.length === 0) return value;
    const parts = partsFor(schemas, value, depth);
    const member = (key: string | number, given: unknown): unknown =>
      fill(parts.map((part) => walk.member(part, key)).filter(isRecord), given, depth + 1);
    if (Array.isArray(value)) return value.map((item, index) => member(index, item));
    const fields = new Map(Object.entries(value).map(([key, given]) => [key, member(key, given)]));
    for (const { properties } of parts) {
      for (const key of isRecord(properties) ? Object.keys(properties) : []) {
        if (fields.has(key) || !walk.spend(1)) continue;
        const declaring = walk.parts(own(properties, key), true).find((field) => field.default !== undefined);
        if (declaring) fields.set(key, declaring.default);
      }
    }
    return Object.fromEntries(fields);
  }

  const filled = fill([schema], args, 0) as Record<string, unknown>;
  return tooDeep || !walk.spend(0) ? undefined : filled;
}
