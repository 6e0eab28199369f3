import type { SearchDocument } from "./contract.js";
import { withoutMarkup } from "./prose.js";

/** Bounds the work on a schema or an example that is huge, or that refers to itself. */
const MAX_VALUES = 2_000;
const SCHEMA_MAPS = ["$defs", "definitions", "patternProperties"];
const SUBSCHEMAS = ["items", "prefixItems", "additionalProperties", "anyOf", "oneOf", "allOf", "then", "else"];

export type Field = "name" | "description" | "group" | "tags" | "examples" | "parameters" | "values" | "notes";

/** The texts of a document. `values` are enum values and example inputs; `notes` describe parameters. */
export type Fields = Record<Field, string[]>;

export function fieldsOf(document: SearchDocument): Fields {
  const examples = listOf(document.examples).filter(isObject);
  const fields: Fields = {
    name: [document.name],
    description: [document.description].filter(isText).map(withoutMarkup),
    group: [document.group].filter(isText),
    tags: listOf(document.tags).filter(isText),
    examples: examples.map((example) => example.description).filter(isText),
    parameters: [],
    values: [],
    notes: [],
  };
  walk([document.schema], (schema) => readSchema(schema, fields));
  walk(
    examples.map((example) => example.input),
    (input) => {
      const values = Object.values(input).slice(0, MAX_VALUES);
      fields.values.push(...values.filter(isText));
      return values;
    },
  );
  return fields;
}

/** Adds one schema's texts, and returns the schemas inside it. */
function readSchema(schema: Record<string, unknown>, fields: Fields): unknown[] {
  if (isText(schema.description)) fields.notes.push(schema.description);
  if (isText(schema.const)) fields.values.push(schema.const);
  fields.values.push(...listOf(schema.enum).slice(0, MAX_VALUES).filter(isText));
  const inner: unknown[] = [];
  if (isObject(schema.properties)) {
    for (const [name, property] of Object.entries(schema.properties).slice(0, MAX_VALUES)) {
      fields.parameters.push(name);
      inner.push(property);
    }
  }
  for (const keyword of SCHEMA_MAPS) {
    if (isObject(schema[keyword])) inner.push(...Object.values(schema[keyword]).slice(0, MAX_VALUES));
  }
  for (const keyword of SUBSCHEMAS) {
    if (isObject(schema[keyword])) inner.push(...[schema[keyword]].flat().slice(0, MAX_VALUES));
  }
  return inner;
}

/** Breadth first, so that the limit cuts the deepest values. */
function walk(roots: unknown[], visit: (value: Record<string, unknown>) => unknown[]): void {
  const queue = new Set(roots.filter(isObject));
  for (const value of queue) {
    for (const inner of visit(value)) if (isObject(inner) && queue.size < MAX_VALUES) queue.add(inner);
  }
}

function listOf(value: unknown): readonly unknown[] {
  return Array.isArray(value) ? value : [];
}

function isText(value: unknown): value is string {
  return typeof value === "string";
}

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null;
}
