import { format as FORMATS } from "@cfworker/json-schema";
import { isRecord } from "../json.js";
import { draftOf, References } from "../declarations/references.js";
import { declaredTypes, listOf, type Schema } from "../declarations/schema.js";
import { clip } from "../declarations/text.js";
import { isWellFormed } from "./value.js";

const MAX_NESTED_RULES = 500;
const MAX_QUOTED_CHARS = 200;

/** A schema in the terms of draft 2020-12, where each `$ref` is an index into `targets`. */
export interface Prepared {
  root: Schema;
  targets: Schema[];
}

type Rule = [keywords: string, expected: string, fits: (value: unknown) => boolean];

const isName = (value: unknown): boolean => typeof value === "string" && isWellFormed(value);

/** The keywords that hold data. The library assumes these shapes, and without them would misjudge values or throw. */
const RULES: Rule[] = [
  ["type", "a JSON type or a list of them", (type) => declaredTypes({ type }) !== undefined],
  ["const", "a value", () => true],
  ["enum", "a list", Array.isArray],
  ["required", "a list of names", (value) => Array.isArray(value) && value.every(isName)],
  ["minimum maximum exclusiveMinimum exclusiveMaximum", "a number", Number.isFinite],
  ["multipleOf", "a number above 0", (value) => Number.isFinite(value) && Number(value) > 0],
  [
    "minLength maxLength minItems maxItems minContains maxContains minProperties maxProperties",
    "a whole number",
    (value) => Number.isInteger(value) && Number(value) >= 0,
  ],
  ["uniqueItems", "true or false", (value) => typeof value === "boolean"],
  ["format", "a string", isName],
  ["pattern", "a regular expression that compiles with the u flag", isPattern],
];
const DATA = new Map(RULES.flatMap((rule) => rule[0].split(" ").map((keyword) => [keyword, rule])));

const SINGLES = `not if then else items additionalItems unevaluatedItems contains additionalProperties
  unevaluatedProperties propertyNames`.split(/\s+/);
const LISTS = ["allOf", "anyOf", "oneOf", "prefixItems", "items"];
const DEPENDENCIES = ["dependencies", "dependentRequired", "dependentSchemas"];
const MAPS = ["properties", "patternProperties", "$defs", "definitions", ...DEPENDENCIES];
const REFERENCES = ["$ref", "$dynamicRef", "$recursiveRef"];

/**
 * Copies a schema for the library, and throws for one that cannot be enforced. References are resolved here, as they
 * are for declarations: the library's own resolver writes into the schema, takes an example's `id` for an address,
 * ignores `$dynamicRef`, and notices a dangling reference only when a value reaches it.
 */
export function prepare(document: unknown): Prepared {
  const references = new References(document);
  const ignoresSiblings = draftOf(document) <= 7;
  const copies = new Map<Schema, { copy: Schema; location: string }>();
  const targets: Schema[] = [];
  const dynamicAnchors = new Set<unknown>();

  function copyOf(schema: unknown, location: string): Schema {
    // The library does not say where a `false` schema is.
    if (typeof schema === "boolean") return schema ? {} : { not: {} };
    if (!isRecord(schema)) refuse(location, "must be an object or a boolean");
    const entry = copies.get(schema) ?? { copy: {}, location };
    copies.set(schema, entry);
    return entry.copy;
  }

  function follow(schema: Schema, keyword: string, location: string): Schema {
    const address = String(schema[keyword]);
    // `target` reads the first of a schema's references, so a second would go unchecked.
    if (REFERENCES.some((other) => other !== keyword && schema[other] !== undefined)) {
      refuse(location, "must be the only reference of its schema");
    }
    const target = references.target(schema);
    if (target === undefined) {
      refuse(location, `refers to ${quote(address)}, which is not in this schema. Nothing is fetched: put it in $defs`);
    }
    return { $ref: String(targets.push(copyOf(target, address)) - 1) };
  }

  function copyKeyword(keyword: string, value: unknown, location: string): unknown {
    const rule = DATA.get(keyword);
    if (rule) return rule[2](value) ? value : refuse(location, `must be ${rule[1]}`);
    if (LISTS.includes(keyword) && Array.isArray(value) && (value.length > 0 || !keyword.endsWith("Of"))) {
      return Array.from(value, (item, index) => copyOf(item, `${location}/${index}`));
    }
    if (SINGLES.includes(keyword)) return copyOf(value, location);
    if (LISTS.includes(keyword)) refuse(location, "must be a list of one or more schemas");
    if (!MAPS.includes(keyword)) return undefined;
    if (!isRecord(value)) refuse(location, "must be an object");
    const members = definedEntries(value).map(([name, member]) => {
      if (!isName(name)) refuse(location, "has a key that is not valid Unicode");
      if (keyword === "patternProperties") copyKeyword("pattern", name, `${location}/${name}`);
      const listsNames = DEPENDENCIES.includes(keyword) && Array.isArray(member);
      return [name, copyOf(listsNames ? { required: member } : member, `${location}/${name}`)];
    });
    return Object.fromEntries(members);
  }

  const root = copyOf(document, "#");
  for (const [schema, { copy, location }] of copies) {
    // An anchor that is declared once has one meaning, so a dynamic reference to it is a plain one.
    const anchor = schema.$dynamicAnchor ?? (schema.$recursiveAnchor === true || undefined);
    if (dynamicAnchors.has(anchor)) refuse(location, "overrides a dynamic anchor. Use $ref");
    if (anchor !== undefined) dynamicAnchors.add(anchor);

    const keywords = ignoresSiblings && schema.$ref !== undefined ? { $ref: schema.$ref } : modernise(schema);
    const also: Schema[] = [];
    for (const [keyword, value] of definedEntries(keywords)) {
      const at = `${location}/${keyword}`;
      const copied = copyKeyword(keyword, value, at);
      if (REFERENCES.includes(keyword)) also.push(follow(schema, keyword, at));
      else if (DEPENDENCIES.includes(keyword)) also.push({ dependentSchemas: copied });
      else if (copied !== undefined) copy[keyword] = copied;
    }
    if (copy.uniqueItems && copy.maxItems !== undefined) {
      // The library compares every pair of items, even of an array that is too long already.
      also.push({ if: { minItems: Number(copy.maxItems) + 1 }, else: { uniqueItems: true } });
      copy.uniqueItems = false;
    }
    if (also.length > 0) copy.allOf = [...also, ...listOf(copy.allOf)];
  }

  const ending = new Set<Schema>();
  for (const { copy, location } of copies.values()) refuseLoops(copy, targets, ending, location, 0);
  return { root, targets };
}

/** Respells what draft 4 and OpenAPI say differently, and leaves out a format that the library should not check. */
function modernise(schema: Schema): Schema {
  const modern = { ...schema };
  for (const [bound, exclusive] of [
    ["minimum", "exclusiveMinimum"],
    ["maximum", "exclusiveMaximum"],
  ] as const) {
    if (typeof schema[exclusive] === "boolean") modern[exclusive] = schema[exclusive] ? schema[bound] : undefined;
  }
  if (schema.nullable === true) modern.type = declaredTypes(schema) ?? schema.type;
  // The library's expression for "url" takes exponential time on a long host name, and refuses private addresses.
  if (schema.format === "url") modern.format = "uri";
  else if (typeof schema.format === "string" && !Object.hasOwn(FORMATS, schema.format)) modern.format = undefined;
  return modern;
}

/** A schema that comes back to itself without entering a field or an item would be applied for ever. */
function refuseLoops(schema: unknown, targets: Schema[], ending: Set<Schema>, location: string, depth: number): void {
  if (!isRecord(schema) || ending.has(schema)) return;
  if (depth > MAX_NESTED_RULES) refuse(location, "refers to itself with no field or item between, or nests too deeply");
  const { $ref, allOf, anyOf, oneOf, not, dependentSchemas } = schema;
  const beside = [targets[Number($ref)], allOf, anyOf, oneOf, not, schema.if, schema.then, schema.else].flat();
  for (const next of [...beside, ...Object.values(dependentSchemas ?? {})]) {
    refuseLoops(next, targets, ending, location, depth + 1);
  }
  ending.add(schema);
}

function isPattern(value: unknown): boolean {
  try {
    return typeof value === "string" && Boolean(new RegExp(value, "u"));
  } catch {
    // The caller says which pattern it is.
    return false;
  }
}

function definedEntries(holder: Schema): [string, unknown][] {
  return Object.entries(holder).filter(([, value]) => value !== undefined);
}

function quote(text: string): string {
  return JSON.stringify(clip(text, MAX_QUOTED_CHARS));
}

function refuse(location: string, reason: string): never {
  throw new TypeError(`The JSON Schema cannot be enforced: ${location === "#" ? "it" : quote(location)} ${reason}.`);
}
