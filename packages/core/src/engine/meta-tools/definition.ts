import { parseJsonStrings, withoutBlanks } from "#schema";
import type { z } from "zod";
import type { Settings } from "../../model/settings.js";
import type { JsonSchema, ToolAnnotations } from "../../model/tool.js";

/** A meta-tool as a model is shown it. */
export interface MetaToolDefinition<Input> {
  readonly description: string;
  readonly inputSchema: z.ZodType<Input>;
  readonly outputSchema?: JsonSchema;
  readonly annotations?: ToolAnnotations;
}

export const READ_ONLY: ToolAnnotations = { readOnlyHint: true, openWorldHint: true };

export const LIST: JsonSchema = { type: "array", items: { type: "object" } };

/** Every client pays for the listing on every request, so an output schema names the top level and no more. */
export function outline(properties: Record<string, JsonSchema>): JsonSchema {
  return { type: "object", properties };
}

/** A meta-tool's output schema. Where tokens are saved it has the fields' names alone. */
export function outputOutline({ savesTokens }: Settings, properties: Record<string, JsonSchema>): JsonSchema {
  return outline(savesTokens ? Object.fromEntries(Object.keys(properties).map((name) => [name, {}])) : properties);
}

/** A meta-tool's arguments as the model meant them, where the preset forgives its habits. */
export function mendArguments({ profile }: Settings, inputSchema: JsonSchema, given: unknown): unknown {
  return profile.features.lenientArguments ? withoutBlanks(inputSchema, parseJsonStrings(inputSchema, given)) : given;
}
