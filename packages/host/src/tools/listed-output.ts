// Clients check a result against the listed schema after the tool has run, and throw it away if it fails. The server
// has already parsed it with Zod, so the listing leaves out whatever their validators read more strictly than Zod does.
import type { z } from "zod";
import type { JsonSchema } from "../json.js";
import type { ToolEntry } from "./entry.js";
import { outputRuleOf, toJsonSchema } from "./schemas.js";

type Schema = z.core.JSONSchema.BaseSchema;

/** Zod takes URLs, durations and addresses that the formats of those names do not. */
const AGREED_FORMATS = new Set<unknown>(["date", "date-time", "uuid"]);

const listed = new WeakMap<ToolEntry, JsonSchema>();

export function listedOutputSchema(tool: ToolEntry): JsonSchema | undefined {
  const { rawOutputSchema, outputSchema } = tool.metadata;
  if (rawOutputSchema) return rawOutputSchema;
  const rule = listed.has(tool) ? undefined : outputRuleOf(outputSchema);
  if (rule) listed.set(tool, toJsonSchema(rule.structured, "output", loosen));
  return listed.get(tool);
}

function loosen({ jsonSchema: schema }: { jsonSchema: Schema }): void {
  // A pattern loses its flags and gains `u`. If it then does not compile, a v1 client refuses the whole listing.
  delete schema.pattern;
  delete schema.patternProperties;
  if (schema.allOf?.every((part) => "pattern" in part)) delete schema.allOf;
  if (!AGREED_FORMATS.has(schema.format)) delete schema.format;
  // In floating point, 0.07 is no multiple of 0.01.
  if (!Number.isInteger(schema.multipleOf)) delete schema.multipleOf;
  // A v1 client reads draft-07, where `items` also covers a tuple's leading elements.
  if (schema.prefixItems) delete schema.items;
  if (schema.required) schema.required = schema.required.filter((name) => !mayBeUndefined(schema.properties?.[name]));
}

/** Zod writes `undefined` as a schema without a type, and JSON leaves such a field out. */
function mayBeUndefined(schema: Schema | boolean | undefined): boolean {
  if (typeof schema !== "object") return false;
  const options = schema.anyOf ?? schema.oneOf;
  return options ? options.some(mayBeUndefined) : !["type", "enum", "$ref", "allOf"].some((key) => key in schema);
}
