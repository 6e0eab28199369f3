import {
  callback,
  codeCallEmbeddingOptionsSchema,
  codeCallSidecarOptionsSchema,
  codeCallVmOptionsSchema,
  codeCallVmPresetSchema,
  directCallsSchema,
  embeddingStrategySchema,
  engineOptionsSchema,
  synonymExpansionConfigSchema,
} from "#core/plugin";
import { z, type ToolAnnotations, type ToolMetadata } from "codecall/host";

/** The `codecall` field of a tool's metadata. */
export interface CodeCallToolMetadata {
  /** Whether CodeCall may use the tool. Default: true, except in `codecall_opt_in` mode. */
  enabledInCodeCall?: boolean;
  /** Whether `tools/list` shows the tool. Default: true, except in `codecall_only` mode. */
  visibleInListTools?: boolean;
  /** Makes it one of CodeCall's own: listed in every mode, and never found, invoked or called by a script. */
  metaTool?: boolean;
  /** The app that search and describe report, in place of the tool's own. */
  appId?: string;
  /** A label that filters can read. */
  source?: string;
  /** What filters get in place of the tool's own tags. */
  tags?: string[];
}

declare module "codecall/host" {
  interface ToolMetadata {
    codecall?: CodeCallToolMetadata;
  }
}

/** What a filter is told about a tool. */
export interface IncludeToolsFilterToolInfo {
  readonly name: string;
  readonly fullName: string;
  readonly appId: string | undefined;
  readonly description: string | undefined;
  readonly tags: readonly string[] | undefined;
  readonly source: string | undefined;
  readonly annotations: ToolAnnotations | undefined;
  readonly metadata: ToolMetadata;
}
export type IncludeToolsFilterFn = (tool: IncludeToolsFilterToolInfo) => boolean;
export type DirectCallsFilterToolInfo = IncludeToolsFilterToolInfo;
export type DirectCallsFilterFn = IncludeToolsFilterFn;

export const codeCallModeSchema = z.enum(["codecall_only", "codecall_opt_in", "metadata_driven"]);

export const codeCallDirectCallsOptionsSchema = directCallsSchema<DirectCallsFilterFn>();

export const codeCallPluginOptionsSchema = z.strictObject({
  mode: codeCallModeSchema.default("codecall_only"),
  /** In `codecall_only`, unlists only these apps' tools. Empty is every app. It never narrows search or calls. */
  appIds: z.array(z.string()).optional(),
  ...engineOptionsSchema.shape,
  includeTools: callback<IncludeToolsFilterFn>().optional(),
  directCalls: codeCallDirectCallsOptionsSchema.optional(),
});

export type CodeCallPluginOptions = z.output<typeof codeCallPluginOptionsSchema>;
/**
 * Every option is optional. By default the mode is `codecall_only`, names are `original`, and `vm.preset` is `secure`,
 * which keeps no runs. The preset supplies the default of every other field of `vm`.
 */
export type CodeCallPluginOptionsInput = z.input<typeof codeCallPluginOptionsSchema>;
export type CodeCallMode = z.output<typeof codeCallModeSchema>;
export type CodeCallVmPreset = z.output<typeof codeCallVmPresetSchema>;
export type CodeCallVmOptions = z.input<typeof codeCallVmOptionsSchema>;
export type CodeCallDirectCallsOptions = z.input<typeof codeCallDirectCallsOptionsSchema>;
export type CodeCallEmbeddingOptions = z.output<typeof codeCallEmbeddingOptionsSchema>;
export type CodeCallEmbeddingOptionsInput = z.input<typeof codeCallEmbeddingOptionsSchema>;
export type CodeCallSidecarOptions = z.input<typeof codeCallSidecarOptionsSchema>;
export type EmbeddingStrategy = z.output<typeof embeddingStrategySchema>;
export type SynonymExpansionConfig = z.input<typeof synonymExpansionConfigSchema>;
