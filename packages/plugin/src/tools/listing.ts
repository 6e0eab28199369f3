import type { JsonSchema, ToolAnnotations } from "codecall/host";

export const READ_ONLY: ToolAnnotations = { readOnlyHint: true, openWorldHint: true };

export const LIST: JsonSchema = { type: "array", items: { type: "object" } };

/** Every client pays for the listing on every request, so an output schema names the top level and no more. */
export function outline(properties: Record<string, JsonSchema>): JsonSchema {
  return { type: "object", properties };
}
