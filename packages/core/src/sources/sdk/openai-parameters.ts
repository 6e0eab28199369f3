// OpenAI's strict mode lists an optional field as one that is required and may be null. A script leaves it out.
import { isRecord } from "#schema";
import type { JsonSchema } from "../../model/tool.js";

/** Keywords that hold a schema or a list of them, and those that hold schemas by name. */
const NESTED = new Set(["items", "prefixItems", "anyOf", "oneOf", "allOf"]);
const NAMED = new Set(["properties", "$defs", "definitions"]);

/** `listed` lets such fields be left out. In `filling` their default is null, which gives the tool what it expects. */
export function relaxStrict(schema: JsonSchema): { listed: JsonSchema; filling: JsonSchema } {
  return { listed: relax(schema, false) as JsonSchema, filling: relax(schema, true) as JsonSchema };
}

function relax(schema: unknown, fills: boolean): unknown {
  if (Array.isArray(schema)) return schema.map((each) => relax(each, fills));
  if (!isRecord(schema)) return schema;
  const relaxed = mapValues(schema, (value, keyword) => {
    if (NAMED.has(keyword) && isRecord(value)) return mapValues(value, (each) => relax(each, fills));
    return NESTED.has(keyword) ? relax(value, fills) : value;
  });
  const { properties, required } = relaxed;
  if (!isRecord(properties) || !Array.isArray(required)) return relaxed;
  return {
    ...relaxed,
    properties: mapValues(properties, (field) => (fills && takesNull(field) ? { default: null, ...field } : field)),
    required: required.filter((name) => !takesNull(properties[name])),
  };
}

function takesNull(schema: unknown): schema is JsonSchema {
  if (!isRecord(schema)) return false;
  return [schema.type].flat().includes("null") || (Array.isArray(schema.anyOf) && schema.anyOf.some(takesNull));
}

function mapValues(record: JsonSchema, change: (value: unknown, key: string) => unknown): JsonSchema {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, change(value, key)]));
}
