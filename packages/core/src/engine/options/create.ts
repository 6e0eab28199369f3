// The options of createCodeCall. Their defaults are the best behaviour that there is, where the plugin's keep the
// behaviour that apps already rely on.
import { z } from "zod";
import { LOG_LEVELS, type LogSink } from "../../model/logger.js";
import { PORTABLE_QUERY } from "../../model/meta-tools.js";
import { isReservedName } from "../../policy/policy.js";
import type { FunctionTool, OpenAiFunctionTool, SdkToolOf } from "../../sources/functions.js";
import { whyNoSchema, type ToolSchema } from "../../sources/schemas.js";
import { isOpenAiTool } from "../../sources/sdk/openai-tools.js";
import {
  callback,
  codeCallVmOptionsSchema,
  codeCallVmPresetSchema,
  engineOptionsSchema,
  runsSchema,
  withMethods,
} from "./schema.js";

const flag = z.boolean().optional();

const toolSchemaOption = z.custom<ToolSchema>((value) => whyNoSchema(value) === undefined, {
  error: ({ input }) => `Invalid input: ${whyNoSchema(input)}`,
});

/** What people bring from the plugin or from a client's config, and what to do about it. */
export const FOREIGN_OPTIONS: Readonly<Record<string, string>> = {
  mode: "Only the plugin has it, since there is no MCP listing here",
  appIds: "Only the plugin has it, since there is no MCP listing here",
  mcpServers: "Give them as sources: [fromMcpServers({ ... })], from codecall/mcp",
  servers: "Give them as sources: [fromMcpServers({ ... })], from codecall/mcp",
};

/** A tool of the AI SDK may have these. They are about what a provider or a UI is sent, and neither meets it here. */
const PRESENTATION =
  "type id args title metadata _meta providerOptions strict deferLoading isProviderExecuted onInputStart onInputDelta onInputAvailable";

const functionToolSchema = z.strictObject({
  ...Object.fromEntries(PRESENTATION.split(" ").map((field) => [field, z.unknown().optional()])),
  description: z.union([z.string(), callback()]).optional(),
  needsApproval: z.union([z.boolean(), callback()]).optional(),
  toModelOutput: callback().optional(),
  contextSchema: toolSchemaOption.optional(),
  inputExamples: z.array(z.object({ input: z.looseObject({}) })).optional(),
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
    "A tool needs an execute function. Give one that the client or the provider runs to your SDK itself, beside CodeCall's",
  ),
});

/** A tool of OpenAI Agents has been checked by that SDK, but for the fields that an app adds for CodeCall. */
const toolSchema = z.preprocess((tool) => {
  if (!isOpenAiTool(tool)) return tool;
  const { annotations, tags, examples, invoke } = tool;
  return { annotations, tags, examples, execute: invoke };
}, functionToolSchema);

const RESERVED = "This name is reserved, so no script could call the tool. Rename it";

const toolNameSchema = z
  .string()
  .min(1)
  .refine((name) => !isReservedName(name, { query: false }), RESERVED);

export const createOptionsSchema = engineOptionsSchema
  .extend({
    topK: engineOptionsSchema.shape.topK.unwrap().optional(),
    runs: z.union([z.boolean(), runsSchema.omit({ localOwner: true })]).optional(),
    tools: z.record(toolNameSchema, toolSchema).default({}),
    toolNames: z.enum(["original", "portable"]).default("portable"),
    vm: codeCallVmOptionsSchema.extend({ preset: codeCallVmPresetSchema.default("full") }).prefault({}),
    logging: z
      .strictObject({
        level: z.enum(LOG_LEVELS).optional(),
        logger: withMethods<LogSink>("a logger", ["debug", "info", "warn", "error"]).optional(),
      })
      .default({}),
  })
  .refine(({ query, tools }) => !query || !Object.hasOwn(tools, PORTABLE_QUERY), {
    path: ["tools", PORTABLE_QUERY],
    error: RESERVED,
  });

export type CodeCallOptions<Schemas = Record<string, unknown>> = Omit<z.input<typeof createOptionsSchema>, "tools"> & {
  /** Plain functions and agent SDKs' tools, by the name that scripts call them. Those of OpenAI Agents may be a list. */
  tools?:
    | { [Name in keyof Schemas]: FunctionTool<Schemas[Name]> | SdkToolOf<Schemas[Name]> | OpenAiFunctionTool }
    | readonly OpenAiFunctionTool[];
};
