// A document's schemas as JSON Schema. Each is converted once and shared by all the tools that use it. References stay
// references, into a `$defs` that holds only what that tool can reach.
import { clip, messageOf } from "#core/sources";
import { isRecord, sizeUpTo } from "#schema";
import { listOf, own, proseOf, recordOf, textOf, textsOf, type Data } from "./data.js";
import type { Document } from "./document.js";

/**
 * In some documents every type leads to every other. Past this many, the nearest first, a definition is given as its
 * type alone.
 */
const MAX_DEFINITIONS = 200;
const MAX_DEPTH = 100;
const MAX_INLINE_CHARS = 300;
const MAX_DATA_CHARS = 200_000;
const MAX_REPLY_NOTE_CHARS = 160;
const PREFIX = "#/$defs/";

const SINGLES = ["items", "additionalProperties"];
const LISTS = ["allOf", "anyOf", "oneOf", "prefixItems"];
const MAPS = ["properties", "patternProperties"];
const INPUT_RULES = ["uniqueItems", "pattern", "deprecated"];
const LIMITS = "minimum maximum multipleOf minLength maxLength minItems maxItems minProperties maxProperties".split(
  " ",
);
const TYPES = new Set<unknown>(["string", "number", "integer", "boolean", "object", "array", "null"]);
/** They say nothing that helps to read a value. */
const PLAIN_FORMATS = /^(int32|float|double|ur[il](-\w+)?|email)$/;

interface Definition {
  readonly name: string;
  readonly given: unknown;
  schema?: Data;
  uses?: readonly Definition[];
  outline?: Data;
}

export class Schemas {
  readonly #byTarget = new Map<unknown, Definition>();
  readonly #byName = new Map<string, Definition>();
  readonly #converted = new Map<unknown, Data>();
  readonly #tables = new Map<string, Data>();
  /** YAML's aliases and a dereferenced object share parts, and may hold cycles. A part that is met again is referred to. */
  readonly #met = new WeakSet<object>();

  constructor(
    private readonly document: Document,
    /** An input has no `readOnly` fields. An output has no `writeOnly` ones, and no rules, since it is never checked. */
    private readonly side: "input" | "output",
    private readonly warn: (text: string) => void,
  ) {}

  convert(given: unknown): Data {
    let schema = this.#converted.get(given);
    if (!schema) this.#converted.set(given, (schema = this.#open(given, 0, this.#hiddenIn(given))));
    return schema;
  }

  /** The converted schemas that all apply along with this one, itself included. */
  parts(schema: unknown): Data[] {
    const all = new Set([recordOf(schema)]);
    for (const part of all) {
      const definition = this.#definitionOf(part);
      for (const inner of [...(definition ? [this.#schemaOf(definition)] : []), ...listOf(part.allOf)])
        all.add(recordOf(inner));
    }
    return [...all];
  }

  /** The first value of a keyword among its parts. */
  keyword(schema: unknown, keyword: string): unknown {
    return this.parts(schema).find((part) => part[keyword] !== undefined)?.[keyword];
  }

  /** The schema with the definitions that it needs. */
  standalone(schema: Data): Data {
    const roots = this.#usedBy(schema);
    if (roots.length === 0) return schema;
    const key = roots.map(({ name }) => name).join();
    let $defs = this.#tables.get(key);
    if (!$defs) this.#tables.set(key, ($defs = this.#tableOf(roots)));
    return { ...schema, $defs };
  }

  #tableOf(roots: readonly Definition[]): Data {
    const reached = new Set(roots);
    const entries: [string, Data][] = [];
    for (const definition of reached) {
      const schema = this.#schemaOf(definition);
      const uses = (definition.uses ??= this.#usedBy(schema));
      const opens = uses.length === 0 || entries.length < roots.length || reached.size < MAX_DEFINITIONS;
      if (opens) for (const used of uses) reached.add(used);
      const outline = (): Data => ({
        ...(schema.type ? { type: schema.type } : {}),
        description: "Its fields are not spelt out here",
      });
      entries.push([definition.name, opens ? schema : (definition.outline ??= outline())]);
    }
    return Object.fromEntries(entries);
  }

  #usedBy(schema: Data): Definition[] {
    const parts = new Set([schema]);
    for (const part of parts) for (const inner of childrenOf(part)) if (isRecord(inner)) parts.add(inner);
    return [...new Set([...parts].flatMap((part) => this.#definitionOf(part) ?? []))];
  }

  #definitionOf({ $ref }: Data): Definition | undefined {
    return typeof $ref === "string" ? this.#byName.get($ref.slice(PREFIX.length)) : undefined;
  }

  #schemaOf(definition: Definition): Data {
    return (definition.schema ??= this.convert(definition.given));
  }

  #refer(given: unknown, label: string): Data {
    let definition = this.#byTarget.get(given);
    if (!definition) {
      const stem =
        label
          .replace(/\.(json|ya?ml)$/, "")
          .replace(/[\W_]+(\w?)/g, (_, letter: string) => letter.toUpperCase())
          .slice(0, 80) || "Part";
      let name = stem;
      for (let count = this.#byName.size; this.#byName.has(name); count++) name = `${stem}${count}`;
      this.#byTarget.set(given, (definition = { name, given }));
      this.#byName.set(name, definition);
    }
    return { $ref: PREFIX + definition.name };
  }

  #referenced(holder: Data): Data {
    try {
      const target = this.document.target(holder);
      const isLeaf = isRecord(target) && !target.$ref && childrenOf(target).length === 0;
      if (isLeaf && sizeUpTo(target.enum, MAX_INLINE_CHARS) <= MAX_INLINE_CHARS) return this.convert(target);
      return this.#refer(target, String(holder.$ref).replace(/.*[/#]/s, ""));
    } catch (error) {
      this.warn(`A schema is taken as unknown: ${messageOf(error)}`);
      return {};
    }
  }

  #inner(given: unknown, depth: number, hidden?: ReadonlySet<string>): unknown {
    if (typeof given === "boolean") return given;
    const isShared = isRecord(given) && childrenOf(given).length > 0 && (this.#met.has(given) || depth > MAX_DEPTH);
    return isShared
      ? this.#refer(given, textOf(given.title) ?? "")
      : this.#open(given, depth + 1, hidden ?? this.#hiddenIn(given));
  }

  /** `hidden` names the fields that this side lacks. One part of an `allOf` may require a field that another declares. */
  #open(given: unknown, depth: number, hidden: ReadonlySet<string>): Data {
    if (!isRecord(given)) return {};
    this.#met.add(given);
    const schema: Data = { ...(typeof given.$ref === "string" && this.#referenced(given)), ...this.#wordsOf(given) };
    for (const key of SINGLES)
      if (isRecord(given[key]) || typeof given[key] === "boolean") schema[key] = this.#inner(given[key], depth);
    for (const key of LISTS) {
      const members = listOf(given[key]).map((each) => this.#inner(each, depth, key === "allOf" ? hidden : undefined));
      // The branches of a real document's `oneOf` often overlap.
      if (members.length > 0) schema[key === "oneOf" && !given.anyOf ? "anyOf" : key] = members;
    }
    for (const key of MAPS) {
      if (!isRecord(given[key])) continue;
      const members = Object.entries(given[key]).filter(([name]) => !hidden.has(name));
      schema[key] = Object.fromEntries(members.map(([name, each]) => [name, this.#inner(each, depth)]));
    }
    const required = textsOf(given.required).filter((name) => !hidden.has(name));
    if (required.length > 0) schema.required = required;
    return given.nullable === true || given["x-nullable"] === true ? orNull(schema) : schema;
  }

  /** The keywords that hold no schemas. */
  #wordsOf(given: Data): Data {
    const words: Data = {};
    const keep = (key: string, value: unknown, most = MAX_DATA_CHARS): void => {
      if (value !== undefined && (typeof value !== "object" || sizeUpTo(value, most) <= most)) words[key] = value;
    };
    const types = [given.type].flat().map((type) => (type === "file" ? "string" : type));
    if (types.every((type) => TYPES.has(type))) words.type = types.length === 1 ? types[0] : types;
    const isBytes =
      given.type === "file" || (given.contentMediaType !== undefined && !given.contentEncoding && !given.contentSchema);
    const format = isBytes ? "binary" : textOf(given.format);
    if (format && (this.side === "input" || !PLAIN_FORMATS.test(format))) words.format = format;
    if (listOf(given.enum).length > 0)
      keep(
        "enum",
        listOf(given.enum).map((value) => asType(words.type, value)),
      );
    keep("const", given.const);
    const description = proseOf(given.description);
    if (this.side === "output") {
      if (description)
        words.description = clip(description.replace(/(?<=\S{3}\.)\s.*|\n\s*\n.*/s, ""), MAX_REPLY_NOTE_CHARS);
      return words;
    }
    keep("description", description);
    for (const key of INPUT_RULES) keep(key, given[key]);
    for (const key of LIMITS) keep(key, [asType("number", given[key])].find(Number.isFinite));
    keep("default", asType(words.type, given.default));
    for (const [bound, exclusive] of [
      ["minimum", "exclusiveMinimum"],
      ["maximum", "exclusiveMaximum"],
    ] as const) {
      const limit = given[exclusive] === true ? given[bound] : given[exclusive];
      if (typeof limit === "number") words[exclusive] = limit;
      if (given[exclusive] === true) delete words[bound];
    }
    const example = given.example ?? listOf(given.examples)[0];
    if (example !== undefined && !given.enum && !given.properties) keep("examples", [example], MAX_INLINE_CHARS);
    return words;
  }

  #hiddenIn(given: unknown): Set<string> {
    const flag = this.side === "input" ? "readOnly" : "writeOnly";
    const hidden = new Set<string>();
    if (!isRecord(given) || !(given.properties || given.allOf || given.required)) return hidden;
    for (const { properties } of this.#givenParts(given))
      for (const [name, field] of Object.entries(recordOf(properties)))
        if (this.#givenParts(field).some((part) => own(part, flag) === true)) hidden.add(name);
    return hidden;
  }

  #givenParts(given: unknown): Data[] {
    const all = new Set([recordOf(given)]);
    for (const part of all) {
      for (const inner of listOf(part.allOf)) all.add(recordOf(inner));
      try {
        if (typeof part.$ref === "string") all.add(recordOf(this.document.target(part)));
      } catch {
        // Its conversion warns of it.
      }
    }
    return [...all];
  }
}

/** Documents have `enum: [1, 2]` for strings and `default: "10"` for numbers, which no input could then match. */
function asType(type: unknown, value: unknown): unknown {
  if (type === "string") return typeof value === "number" || typeof value === "boolean" ? String(value) : value;
  if (type === "boolean") return value === "true" || value === "false" ? value === "true" : value;
  const isNumeric = (type === "number" || type === "integer") && String(Number(value)) === value;
  return isNumeric ? Number(value) : value;
}

function childrenOf(schema: Data): unknown[] {
  const children: unknown[] = [];
  for (const key of SINGLES) if (isRecord(schema[key])) children.push(schema[key]);
  for (const key of [...LISTS, ...MAPS])
    if (schema[key]) for (const inner of Object.values(schema[key])) children.push(inner);
  return children;
}

function orNull(schema: Data): Data {
  const { description, ...rest } = schema;
  if (["$ref", "allOf", "anyOf", "oneOf", "const"].some((key) => key in schema))
    return { anyOf: [rest, { type: "null" }], ...(description !== undefined && { description }) };
  return {
    ...schema,
    ...(schema.type !== undefined && { type: [...new Set([schema.type, "null"].flat())] }),
    ...(Array.isArray(schema.enum) && { enum: [...new Set([...schema.enum, null])] }),
  };
}
