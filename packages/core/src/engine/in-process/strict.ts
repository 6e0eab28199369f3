// A meta-tool under OpenAI's strict mode, where every field is required and every object is closed. A field that may be
// left out takes null instead, and an open object travels as its JSON.
import { parseJsonStrings } from "#schema";
import { isRecord } from "../../data/json.js";
import type { JsonSchema } from "../../model/tool.js";

/** What every model accepts in that mode. The input is still checked against the whole schema. */
const KEPT = ["type", "enum", "description"];

export function strictSchema({ properties, required }: JsonSchema): JsonSchema & { type: "object" } {
  const fields = Object.entries(properties as Record<string, JsonSchema>).map(([name, field]) => {
    const isRequired = Array.isArray(required) && required.includes(name);
    return [name, isRequired ? strictField(field) : { anyOf: [strictField(field), { type: "null" }] }] as const;
  });
  return {
    type: "object",
    properties: Object.fromEntries(fields),
    required: fields.map(([name]) => name),
    additionalProperties: false,
  };
}

function strictField(field: JsonSchema): JsonSchema {
  if (field.type === "object") return { type: "string", description: "A JSON object, as text" };
  const kept = Object.entries(field).filter(([keyword]) => KEPT.includes(keyword));
  return { ...Object.fromEntries(kept), ...(isRecord(field.items) && { items: strictField(field.items) }) };
}

/** The arguments as `schema`, the one that is not strict, takes them. A null inside a tool's own input stays. */
export function fromStrict(schema: JsonSchema, given: unknown): unknown {
  if (!isRecord(given)) return given;
  return parseJsonStrings(schema, Object.fromEntries(Object.entries(given).filter(([, value]) => value !== null)));
}
