// The options of createCodeCall. Their defaults are the best behaviour that there is, where the plugin's keep the
// behaviour that apps already rely on.
import { z } from "zod";
import { isRecord } from "../../data/json.js";
import { LOG_LEVELS, type LogSink } from "../../model/logger.js";
import type { JsonSchema } from "../../model/tool.js";
import { isReservedName } from "../../policy/policy.js";
import type { FunctionTool } from "../../sources/functions.js";
import { isStandardSchema, type StandardSchema } from "../../sources/schemas.js";
import { codeCallVmOptionsSchema, codeCallVmPresetSchema, engineOptionsSchema, withMethods } from "./schema.js";

const flag = z.boolean().optional();

const toolSchemaOption = z.custom<StandardSchema | JsonSchema>(isSchema, {
  error: ({ input }) =>
    isRecord(input)
      ? "Invalid input: expected one schema, not an object of fields. Wrap the fields, as in z.object({ ... })"
      : "Invalid input: expected a Standard Schema, such as Zod's, or a JSON Schema",
});

/** As JSON Schema, an object of fields would have no keyword, and so would let everything through. */
function isSchema(value: unknown): boolean {
  return isStandardSchema(value) || (isRecord(value) && !Object.values(value).some(isStandardSchema));
}

const functionToolSchema = z.strictObject({
  description: z.string().optional(),
  inputSchema: toolSchemaOption.optional(),
  outputSchema: toolSchemaOption.optional(),
  annotations: z
    .strictObject({
      title: z.string().optional(),
      readOnlyHint: flag,
      destructiveHint: flag,
      idempotentHint: flag,
      openWorldHint: flag,
    })
    .optional(),
  tags: z.array(z.string()).optional(),
  examples: z.array(z.object({ description: z.string(), input: z.looseObject({}) })).optional(),
  execute: z.custom<FunctionTool["execute"]>(
    (value) => typeof value === "function",
    "A tool needs an execute function",
  ),
});

const toolNameSchema = z
  .string()
  .min(1)
  .refine((name) => !isReservedName(name), "This name is reserved, so no script could call the tool. Rename it");

export const createOptionsSchema = engineOptionsSchema.extend({
  tools: z.record(toolNameSchema, functionToolSchema).default({}),
  toolNames: z.enum(["original", "portable"]).default("portable"),
  vm: codeCallVmOptionsSchema.extend({ preset: codeCallVmPresetSchema.default("full") }).prefault({}),
  logging: z
    .strictObject({
      level: z.enum(LOG_LEVELS).optional(),
      logger: withMethods<LogSink>("a logger", ["debug", "info", "warn", "error"]).optional(),
    })
    .default({}),
});

export type CodeCallOptions<Schemas = Record<string, unknown>> = Omit<z.input<typeof createOptionsSchema>, "tools"> & {
  /** Plain functions, by the name that scripts call them. */
  tools?: { [Name in keyof Schemas]: FunctionTool<Schemas[Name]> };
};
