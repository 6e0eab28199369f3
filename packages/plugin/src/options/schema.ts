import { LANGUAGES, type Embed } from "#search";
import { z, type ToolAnnotations, type ToolMetadata } from "codecall/host";
import { PATTERN_IDS, type PatternTest } from "../gate/patterns.js";
import type { ApprovalAsk, ApprovalCall } from "../runs/approvals.js";
import { isRunStore, type RunStore } from "../runs/store.js";

/** The `codecall` field of a tool's metadata. */
export interface CodeCallToolMetadata {
  /** Whether CodeCall may use the tool. Default: true, except in `codecall_opt_in` mode. */
  enabledInCodeCall?: boolean;
  /** Whether `tools/list` shows the tool. Default: true, except in `codecall_only` mode. */
  visibleInListTools?: boolean;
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

const positive = z.number().positive();
const count = z.number().int().positive();
const names = z.array(z.string());
/** `null` lifts the limit that the preset sets. */
const liftable = positive.nullable();

function callback<Fn>(): z.ZodCustom<Fn, Fn> {
  return z.custom<Fn>((value) => typeof value === "function", "Invalid input: expected a function");
}

export const codeCallModeSchema = z.enum(["codecall_only", "codecall_opt_in", "metadata_driven"]);

export const codeCallVmPresetSchema = z.enum(["locked_down", "secure", "balanced", "experimental", "full", "metered"]);

const patternActionSchema = z.enum(["block", "audit", "off"]);

const patternsSchema = z.strictObject({
  default: patternActionSchema.optional(),
  rules: z.partialRecord(z.enum(PATTERN_IDS), patternActionSchema).optional(),
  allow: z.array(z.tuple([z.string(), z.string()])).optional(),
  custom: z
    .array(
      z.strictObject({
        id: z.string().min(1),
        description: z.string().min(1),
        test: callback<PatternTest>(),
        action: patternActionSchema.optional(),
      }),
    )
    .optional(),
});

export const codeCallVmOptionsSchema = z.strictObject({
  preset: codeCallVmPresetSchema.default("secure"),
  dialect: z.enum(["agentscript", "javascript"]).optional(),
  timeoutMs: positive.optional(),
  deadlineMs: positive.optional(),
  maxSteps: positive.optional(),
  maxParallel: count.optional(),
  maxOperationsPerSecond: liftable.optional(),
  callsPerMinute: count.nullable().optional(),
  memoryMb: z.number().int().min(8).max(1024).optional(),
  maxCallInputBytes: count.optional(),
  maxCallResultBytes: count.optional(),
  maxOutputChars: z.number().int().min(200).nullable().optional(),
  maxSanitizeDepth: positive.optional(),
  maxSanitizeProperties: positive.optional(),
  allowLoops: z.boolean().optional(),
  /** @deprecated Accepted for apps written for FrontMCP's plugin. The dialect decides whether `console` exists. */
  allowConsole: z.boolean().optional(),
  disabledBuiltins: names.optional(),
  disabledGlobals: names.optional(),
  patterns: z.union([patternActionSchema, patternsSchema]).optional(),
  toolErrors: z.enum(["generic", "public", "code"]).optional(),
  diagnostics: z.boolean().optional(),
});

export const codeCallDirectCallsOptionsSchema = z.strictObject({
  enabled: z.boolean(),
  allowedTools: names.optional(),
  filter: callback<DirectCallsFilterFn>().optional(),
});

export const embeddingStrategySchema = z.enum(["tfidf", "ml"]);

export const synonymExpansionConfigSchema = z.strictObject({
  enabled: z.boolean().default(true),
  additionalSynonyms: z.array(names).default([]),
  replaceDefaults: z.boolean().default(false),
  maxExpansionsPerTerm: positive.default(5),
});

export const codeCallEmbeddingOptionsSchema = z
  .strictObject({
    strategy: embeddingStrategySchema.optional(),
    language: z.enum(LANGUAGES).default("en"),
    modelName: z.string().min(1).default("Xenova/all-MiniLM-L6-v2"),
    cacheDir: z.string().min(1).default("./.cache/transformers"),
    useHNSW: z.boolean().default(false),
    embed: callback<Embed>().optional(),
    synonymExpansion: z.union([z.literal(false), synonymExpansionConfigSchema]).prefault({}),
  })
  .refine(({ strategy, embed }) => !embed || strategy !== "tfidf", {
    path: ["embed"],
    error: 'embed has no effect under strategy "tfidf"; leave strategy out, or set it to "ml"',
  })
  .transform((options) => ({ ...options, strategy: options.strategy ?? (options.embed ? "ml" : "tfidf") }));

export const codeCallSidecarOptionsSchema = z.strictObject({
  enabled: z.boolean().default(false),
  maxScriptLengthWhenDisabled: liftable.optional(),
  extractionThreshold: positive.default(64 * 1024),
  maxReferenceSize: positive.default(4 * 1024 * 1024),
  maxTotalSize: positive.default(16 * 1024 * 1024),
  maxResolvedSize: positive.default(8 * 1024 * 1024),
  allowComposites: z.boolean().default(false),
});

const sandboxSchema = z.strictObject({
  engine: z.enum(["auto", "isolated-vm", "quickjs"]).optional(),
  maxActive: count.optional(),
  maxQueued: z.number().int().nonnegative().default(256),
});

const runsSchema = z.strictObject({
  ttlMs: count.optional(),
  store: z.custom<RunStore>(isRunStore, "Invalid input: expected a store with claim, write and release").optional(),
});

const approvalsSchema = z.strictObject({
  require: z.union([z.enum(["destructive", "writes"]), callback<(call: ApprovalCall) => boolean>()], {
    error: 'Invalid option: expected "destructive", "writes" or a function',
  }),
  ask: callback<ApprovalAsk>().optional(),
});

export const codeCallPluginOptionsSchema = z.strictObject({
  mode: codeCallModeSchema.default("codecall_only"),
  appIds: names.optional(),
  topK: positive.default(8),
  maxDefinitions: positive.optional(),
  toolNames: z.enum(["original", "portable"]).default("original"),
  includeTools: callback<IncludeToolsFilterFn>().optional(),
  directCalls: codeCallDirectCallsOptionsSchema.optional(),
  vm: codeCallVmOptionsSchema.prefault({}),
  sandbox: sandboxSchema.prefault({}),
  embedding: codeCallEmbeddingOptionsSchema.prefault({}),
  sidecar: codeCallSidecarOptionsSchema.prefault({}),
  runs: z.union([z.boolean(), runsSchema]).optional(),
  approvals: approvalsSchema.optional(),
});

export type CodeCallPluginOptions = z.output<typeof codeCallPluginOptionsSchema>;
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
