import { References } from "./references.js";
import { isWithinBounds, numberOr, sampleNumber, sampleString } from "./sample-scalars.js";
import { isRecord } from "../json.js";
import {
  allowedValues,
  choicesOf,
  declaredTypes,
  hasType,
  itemsOf,
  JSON_TYPES,
  likelyTypes,
  listOf,
  own,
  propertiesOf,
  requiredOf,
  type JsonType,
  type Schema,
} from "./schema.js";
import { smallJson } from "./text.js";

const MAX_DEPTH = 16;
const MAX_STEPS = 5_000;
const MAX_MEMBERS = 100;

/** Where a value goes. `within` holds the schemas of the values around it, which shows recursion. */
interface Place {
  name: string;
  variant: number;
  depth: number;
  within: readonly Schema[];
}

/**
 * An input with the required fields, for a usage example. It honours types, enums, bounds, formats and everyday
 * patterns, but not `not` or `if`. Where no input can be made, it is `{}`.
 */
export function sampleInput(schema: unknown): Record<string, unknown> {
  try {
    const value = new Sampler(schema).sample([schema], { name: "", variant: 0, depth: 0, within: [] });
    return isRecord(value) ? value : {};
  } catch {
    // Only a schema that is not plain data can throw, and an example is no reason to fail.
    return {};
  }
}

class Sampler {
  readonly #references: References;
  #stepsLeft = MAX_STEPS;

  constructor(root: unknown) {
    this.#references = new References(root);
  }

  /** A value that fits all the schemas, or undefined if none was found. */
  sample(schemas: unknown[], place: Place, settled: ReadonlySet<unknown[]> = new Set()): unknown {
    const all = new Set(schemas);
    for (const part of all) {
      if (--this.#stepsLeft < 0 || part === false) return undefined;
      if (!isRecord(part)) continue;
      if (smallJson(part.not) === "{}") return undefined;
      for (const inner of [this.#references.target(part), ...listOf(part.allOf)]) all.add(inner);
    }
    const parts = [...all].filter(isRecord);
    if (place.depth > MAX_DEPTH) return undefined;
    const choice = parts.flatMap(choicesOf).find((branches) => !settled.has(branches));
    if (!choice) return this.#ofParts(parts, place);

    // Branches that show something come first, then null, then those that recur.
    const rank = (branch: unknown): number =>
      this.#recurs([branch], place) ? 2 : Number(own(branch, "type") === "null");
    for (const branch of choice.slice(0, MAX_MEMBERS).sort((a, b) => rank(a) - rank(b))) {
      if (this.#stepsLeft < 0) break;
      const value = this.sample([...parts, branch], place, new Set([...settled, choice]));
      if (value !== undefined) return value;
    }
    return undefined;
  }

  #recurs(schemas: unknown[], { within }: Place): boolean {
    return schemas.filter(isRecord).some((schema) => {
      const target = this.#references.target(schema);
      return within.some((outer) => outer === schema || outer === target);
    });
  }

  #ofParts(parts: Schema[], place: Place): unknown {
    const merged = mergeBounds(parts);
    const fitsType = (value: unknown): boolean =>
      parts.every((part) => declaredTypes(part)?.some((type) => hasType(value, type)) ?? true);
    const lists = parts.map(allowedValues).filter((list) => list !== undefined);
    const fits = (value: unknown): boolean =>
      fitsType(value) && isWithinBounds(merged, value) && lists.every((list) => list.includes(value));

    const suggested = [...listOf(merged.examples), merged.example, merged.default].filter((value) => {
      return ["string", "number", "boolean"].includes(typeof value) && value !== "";
    });
    const listed = (lists[0] ?? []).slice(0, MAX_MEMBERS);
    const ready = [...new Set([...suggested.slice(0, MAX_MEMBERS), ...listed])].filter(fits);
    if (lists.length > 0 || place.variant < ready.length) {
      const json = smallJson(ready[place.variant % ready.length]);
      return json && JSON.parse(json);
    }

    const preferred: JsonType[] = [...parts.flatMap(likelyTypes), ...JSON_TYPES];
    const types = [...new Set(preferred)].filter((type) => parts.every((part) => allowsType(part, type)));
    for (const type of types.toSorted((a, b) => Number(a === "null") - Number(b === "null"))) {
      const value = this.#ofType(type, parts, merged, place);
      if (value !== undefined) return value;
    }
    return undefined;
  }

  #ofType(type: JsonType, parts: Schema[], merged: Schema, place: Place): unknown {
    const inner = { ...place, depth: place.depth + 1, within: [...place.within, ...parts] };
    switch (type) {
      case "string":
        if (typeof merged.pattern === "string") this.#stepsLeft -= Math.min(merged.pattern.length / 8, MAX_MEMBERS);
        return sampleString(merged, place.name, place.variant);
      case "number":
      case "integer":
        return sampleNumber(merged, type === "integer", place.variant);
      case "boolean":
        return place.variant % 2 === 0;
      case "null":
        return null;
      case "array":
        return this.#array(parts, merged, inner);
      case "object":
        return this.#object(parts, merged, inner);
    }
  }

  #array(parts: Schema[], merged: Schema, place: Place): unknown[] | undefined {
    const layouts = parts.map(itemsOf);
    const needed = numberOr(merged.minItems, 0);
    const wanted = Math.max(needed, 1, ...layouts.map(({ leading }) => leading.length));
    const items: unknown[] = [];
    while (items.length < Math.min(wanted, numberOr(merged.maxItems, Infinity), MAX_MEMBERS)) {
      const index = items.length;
      const schemas = layouts.map(({ leading, rest }) => leading[index] ?? rest);
      if (index === 0) schemas.push(merged.contains);
      if (index >= needed && this.#recurs(schemas, place)) break;
      const item = this.sample(schemas, { ...place, variant: merged.uniqueItems === true ? index : place.variant });
      if (item === undefined) return index < needed ? undefined : items;
      items.push(item);
    }
    return items;
  }

  #object(parts: Schema[], merged: Schema, place: Place): Record<string, unknown> | undefined {
    const names = new Set(parts.flatMap(requiredOf));
    const needed = Math.min(numberOr(merged.minProperties, 0), MAX_MEMBERS);
    if (names.size < needed) {
      const spare = parts.flatMap((part) => Object.keys(propertiesOf(part)));
      for (let index = 0; names.size < needed; index++) names.add(spare[index] ?? `key${index + 1}`);
    }
    const entries: [string, unknown][] = [];
    for (const name of names) {
      for (const other of listOf(own(merged.dependentRequired ?? merged.dependencies, name))) {
        if (typeof other === "string") names.add(other);
      }
      const schemas = parts.map((part) => own(part.properties, name) ?? (part.additionalProperties || undefined));
      const value = this.sample(schemas, { ...place, name });
      if (value === undefined) return undefined;
      entries.push([name, value]);
    }
    return Object.fromEntries(entries);
  }
}

function allowsType(schema: Schema, type: JsonType): boolean {
  const types = declaredTypes(schema);
  return !types || types.includes(type) || (type === "integer" && types.includes("number"));
}

/** The schemas' keywords in one object, with the tightest of each bound. */
function mergeBounds(parts: Schema[]): Schema {
  const merged = new Map<string, unknown>();
  for (const [keyword, value] of parts.flatMap((part) => Object.entries(part))) {
    const earlier = merged.get(keyword);
    const tightest = /^(?:min|exclusiveMin)/.test(keyword) ? Math.max : Math.min;
    const isBound = /^(?:min|max|exclusive)/.test(keyword) && typeof earlier === "number" && typeof value === "number";
    merged.set(keyword, isBound ? tightest(earlier, value) : (earlier ?? value));
  }
  return Object.fromEntries(merged);
}
