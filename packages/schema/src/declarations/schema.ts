import { isRecord } from "../json.js";

/** A JSON Schema object of any draft. Nothing about its keywords' values may be assumed. */
export type Schema = Record<string, unknown>;

export const JSON_TYPES = ["string", "number", "integer", "boolean", "object", "array", "null"] as const;
export type JsonType = (typeof JSON_TYPES)[number];

/** Reads a key that came from outside, so that `__proto__` or `toString` finds nothing inherited. */
export function own(holder: unknown, key: PropertyKey): unknown {
  if (typeof holder !== "object" || holder === null || !Object.hasOwn(holder, key)) return undefined;
  return Reflect.get(holder, key);
}

export function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

export function propertiesOf(schema: Schema): Record<string, unknown> {
  return isRecord(schema.properties) ? schema.properties : {};
}

export function requiredOf(schema: Schema): string[] {
  return listOf(schema.required).filter((name) => typeof name === "string");
}

/** The types that `type` allows, with OpenAPI's `nullable`. Undefined where it is absent or malformed. */
export function declaredTypes(schema: Schema): JsonType[] | undefined {
  const names: unknown[] = Array.isArray(schema.type) ? schema.type : [schema.type];
  const types = JSON_TYPES.filter((type) => names.includes(type));
  if (types.length === 0 || types.length < new Set(names).size) return undefined;
  return schema.nullable === true && !types.includes("null") ? [...types, "null"] : types;
}

/** The declared types, else the one that the other keywords suggest. Fit for showing, not for refusing. */
export function likelyTypes(schema: Schema): JsonType[] {
  const declared = declaredTypes(schema);
  if (declared) return declared;
  const isObject = isRecord(schema.properties) || isRecord(schema.additionalProperties);
  if (isObject || requiredOf(schema).length > 0) return ["object"];
  return schema.items || schema.prefixItems ? ["array"] : [];
}

/** The values of `const` or `enum`. */
export function allowedValues(schema: Schema): unknown[] | undefined {
  if (schema.const !== undefined) return [schema.const];
  return Array.isArray(schema.enum) && schema.enum.length > 0 && !enumeratesItems(schema) ? schema.enum : undefined;
}

/** Some servers put the enum of an array's items on the array, where nothing could satisfy it. */
function enumeratesItems(schema: Schema): boolean {
  return schema.type === "array" && listOf(schema.enum).length > 0 && !listOf(schema.enum).some(Array.isArray);
}

/** An array's schemas by position, and the schema of its other items, in either draft's spelling. */
export function itemsOf(schema: Schema): { leading: unknown[]; rest: unknown } {
  if (Array.isArray(schema.items)) return { leading: schema.items, rest: schema.additionalItems };
  const rest = enumeratesItems(schema) ? { enum: schema.enum } : schema.items;
  return { leading: listOf(schema.prefixItems), rest };
}

/** The non-empty lists of `anyOf` and `oneOf`: a value fits a branch of each. */
export function choicesOf(schema: Schema): unknown[][] {
  return [listOf(schema.anyOf), listOf(schema.oneOf)].filter((branches) => branches.length > 0);
}

export function hasType(value: unknown, type: JsonType): boolean {
  return type === "integer" ? Number.isInteger(value) : typeOf(value) === type;
}

export function typeOf(value: unknown): string {
  if (value === null) return "null";
  return Array.isArray(value) ? "array" : typeof value;
}
