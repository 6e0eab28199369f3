import { makeCompilable } from "./compilable.js";
import { notesOf } from "./notes.js";
import { referenceOf, References } from "./references.js";
import { isRecord } from "../json.js";
import {
  allowedValues,
  choicesOf,
  itemsOf,
  likelyTypes,
  listOf,
  own,
  propertiesOf,
  requiredOf,
  type JsonType,
  type Schema,
} from "./schema.js";
import { clip, commentText, smallJson, stringLiteral } from "./text.js";
import { atom, combine, isAtom, NEVER, UNKNOWN, withNotes } from "./type.js";
import type { Definition, Field, Type, TypeGraph } from "./type.js";

const MAX_DEPTH = 32;
/** Schemas, fields and enum values that are read from one document. The rest is `unknown`. */
const MAX_PARTS = 20_000;
const NOTE_CHARS_PER_PART = 100;

/** Reads any value as a JSON Schema, in bounded time. What makes no sense becomes `unknown`. */
export function readSchema(schema: unknown, name: string): TypeGraph {
  try {
    return makeCompilable(new SchemaReader(schema).graph(name));
  } catch {
    // Only a schema that is not plain data can throw, and it must not take other tools with it.
    return { root: UNKNOWN, definitions: [] };
  }
}

class SchemaReader {
  readonly #root: unknown;
  readonly #references: References;
  readonly #definitions: Definition[] = [];
  /** Definitions by the schema that is referred to, or by an object type's structure. */
  readonly #ids = new Map<unknown, number>();
  readonly #unread: [schema: unknown, definition: Definition][] = [];
  readonly #ancestors = new Set<Schema>();
  #partsLeft = MAX_PARTS;

  constructor(root: unknown) {
    this.#root = root;
    this.#references = new References(root);
  }

  graph(name: string): TypeGraph {
    const root = this.#refer(this.#root, name);
    for (const [schema, definition] of this.#unread) {
      definition.type = this.#read(schema, schema === this.#root ? "" : definition.name);
    }
    return { root, definitions: this.#definitions };
  }

  #refer(schema: unknown, name: string): Type {
    const definition = { name, type: UNKNOWN };
    if (!this.#ids.has(schema)) this.#unread.push([schema, definition]);
    return this.#define(schema, definition);
  }

  #define(key: unknown, definition: Definition): Type {
    const id = this.#ids.get(key) ?? this.#definitions.push(definition) - 1;
    this.#ids.set(key, id);
    return { kind: "reference", id };
  }

  #read(schema: unknown, name: string): Type {
    if (schema === false) return NEVER;
    if (--this.#partsLeft < 0 || !isRecord(schema) || this.#ancestors.size >= MAX_DEPTH) return UNKNOWN;
    if (this.#ancestors.has(schema)) return this.#refer(schema, name);
    if (isRecord(schema.not) && Object.keys(schema.not).length === 0) return NEVER;

    this.#ancestors.add(schema);
    const type = combine("intersection", [
      this.#referenced(schema),
      this.#ownType(schema, name),
      ...this.#readAll(listOf(schema.allOf), name),
      ...choicesOf(schema).map((branches) => combine("union", this.#readAll(branches, name))),
    ]);
    this.#ancestors.delete(schema);
    const notes = notesOf(schema, name);
    this.#partsLeft -= Math.floor(notes.join().length / NOTE_CHARS_PER_PART);
    return withNotes(schema.nullable === true ? combine("union", [type, atom("null")]) : type, notes);
  }

  #readAll(schemas: unknown[], name: string): Type[] {
    return schemas.length > Math.max(this.#partsLeft, 0) ? [UNKNOWN] : schemas.map((part) => this.#read(part, name));
  }

  #referenced(schema: Schema): Type {
    const reference = referenceOf(schema);
    if (reference === undefined) return UNKNOWN;
    const target = this.#references.target(schema);
    if (target === undefined) return withNotes(UNKNOWN, [commentText(`unresolved ${clip(reference, 100)}`)]);
    return this.#refer(target, reference.slice(reference.lastIndexOf("/") + 1));
  }

  #ownType(schema: Schema, name: string): Type {
    const values = allowedValues(schema);
    if (values && values.length <= this.#partsLeft) {
      this.#partsLeft -= values.length;
      return combine("union", values.map(literal));
    }
    const types = likelyTypes(schema).map((type) => this.#ofType(type, schema, name));
    if (types.length === 0) return UNKNOWN;
    const isRefined = referenceOf(schema) !== undefined || schema.allOf || choicesOf(schema).length > 0;
    return isRefined && types.every((type) => isAtom(type, "object")) ? UNKNOWN : combine("union", types);
  }

  #ofType(type: JsonType, schema: Schema, name: string): Type {
    if (type === "object") return this.#object(schema, name);
    if (type === "array") return this.#array(schema, name);
    return atom(type === "integer" ? "number" : type);
  }

  #array(schema: Schema, name: string): Type {
    const { leading, rest } = itemsOf(schema);
    const item = this.#read(rest, name);
    if (leading.length === 0) return { kind: "array", item };
    const isClosed = rest === false || (typeof schema.maxItems === "number" && schema.maxItems <= leading.length);
    // Generators leave `minItems` out of a tuple whose positions are all meant to be there.
    const required = typeof schema.minItems === "number" ? schema.minItems : leading.length;
    return { kind: "tuple", items: this.#readAll(leading, name), required, rest: isClosed ? undefined : item };
  }

  #object(schema: Schema, name: string): Type {
    if (this.#partsLeft <= 0) return atom("object");
    const properties = propertiesOf(schema);
    const required = new Set(requiredOf(schema));
    const names = [...new Set([...Object.keys(properties), ...required])];
    const fields = names.slice(0, this.#partsLeft).map((key): Field => {
      return { name: key, type: this.#read(own(properties, key), key), required: required.has(key) };
    });
    const rest = fields.length < names.length ? UNKNOWN : this.#otherKeys(schema, name);
    if (fields.length === 0 && (!rest || (isAtom(rest, "unknown") && !rest.notes))) {
      return atom(!rest && (schema.properties || schema.additionalProperties === false) ? "{}" : "object");
    }
    const type: Type = { kind: "object", fields, rest };
    return this.#define(JSON.stringify(type), { name, type });
  }

  #otherKeys(schema: Schema, name: string): Type | undefined {
    const patterned = isRecord(schema.patternProperties) ? Object.values(schema.patternProperties) : [];
    const schemas = [...patterned, schema.additionalProperties ?? schema.unevaluatedProperties].filter(Boolean);
    return schemas.length === 0 ? undefined : combine("union", this.#readAll(schemas, name));
  }
}

function literal(value: unknown): Type {
  if (typeof value === "string") return atom(stringLiteral(value));
  // JSON is also the syntax of literal types, for arrays and objects too.
  const json = smallJson(value);
  return json === undefined || /[\u0085\u2028\u2029]/.test(json) ? UNKNOWN : atom(json);
}
