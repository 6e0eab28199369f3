import { LANGUAGES, type Embed } from "#search";
import { z } from "zod";
import { MAX_DELAY_MS } from "../../data/wait.js";
import type { ApprovalAsk, ApprovalCall } from "../../model/approval.js";
import type { HistoryStore } from "../../model/history.js";
import { PATTERN_IDS, type PatternTest } from "../../model/patterns.js";
import { PRESET_NAMES } from "../../model/presets.js";
import type { ToolFilter } from "../../model/settings.js";
import type { Source } from "../../model/source.js";
import type { RunStore } from "../../model/store.js";
import type { ActivityListener } from "../activity.js";
import type { AuditEventListener } from "../audit.js";

const positive = z.number().positive();
const count = z.number().int().positive();
const delayMs = count.max(MAX_DELAY_MS);
const names = z.array(z.string());
/** `null` lifts the limit that the preset sets. */
const liftable = positive.nullable();

export function callback<Fn>(): z.ZodCustom<Fn, Fn> {
  return z.custom<Fn>((value) => typeof value === "function", "Invalid input: expected a function");
}

export function withMethods<Value>(
  what: string,
  methods: readonly (keyof Value & string)[],
): z.ZodCustom<Value, Value> {
  const hasAll = (value: unknown): boolean => methods.every((name) => typeof Object(value)[name] === "function");
  const listed = `${methods.slice(0, -1).join(", ")} and ${methods.at(-1)}`;
  return z.custom<Value>(hasAll, {
    error: ({ input }) =>
      `Invalid input: expected ${what} with ${listed}${input instanceof Promise ? ". Await this promise" : ""}`,
  });
}

export const codeCallVmPresetSchema = z.enum(PRESET_NAMES);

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

/** The plugin's filters are told more about a tool than the engine's, so each gives its own type. */
export function directCallsSchema<Filter>(): z.ZodObject<
  {
    enabled: z.ZodBoolean;
    allowedTools: z.ZodOptional<typeof names>;
    filter: z.ZodOptional<z.ZodCustom<Filter, Filter>>;
  },
  z.core.$strict
> {
  return z.strictObject({
    enabled: z.boolean(),
    allowedTools: names.optional(),
    filter: callback<Filter>().optional(),
  });
}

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

export const DEFAULT_MAX_QUEUED = 256;

const sandboxSchema = z.strictObject({
  engine: z.enum(["auto", "isolated-vm", "quickjs"]).optional(),
  maxActive: count.optional(),
  maxWaiting: z.number().int().nonnegative().optional(),
  maxQueued: z.number().int().nonnegative().default(DEFAULT_MAX_QUEUED),
  fairShare: z.boolean().optional(),
});

export const runsSchema = z.strictObject({
  ttlMs: count.optional(),
  localOwner: z.string().min(1).optional(),
  replyWithinMs: delayMs.optional(),
  backgroundDeadlineMs: delayMs.optional(),
  store: withMethods<RunStore>("a store", ["claim", "write", "release"]).optional(),
});

const historySchema = z.strictObject({
  store: withMethods<HistoryStore>("a store", ["appendHistory", "listRuns", "getRun"]).optional(),
  samples: z.boolean().optional(),
  maxAgeMs: count.optional(),
  maxBytes: count.optional(),
});

const patternSchema = z.string().min(1);

const ruleSchema = z.strictObject({
  tools: z.union([patternSchema, z.array(patternSchema).min(1)], {
    error: 'Invalid input: expected a name such as "db.read_*", or a list of them',
  }),
  action: z.enum(["allow", "ask", "deny"]),
});

const approvalsSchema = z
  .strictObject({
    rules: z.array(ruleSchema).optional(),
    require: z
      .union([z.enum(["destructive", "writes"]), callback<(call: ApprovalCall) => boolean>()], {
        error: 'Invalid option: expected "destructive", "writes" or a function',
      })
      .optional(),
    ask: callback<ApprovalAsk>().optional(),
    plan: z.boolean().optional(),
    via: z
      .array(z.enum(["elicitation", "console"]))
      .min(1)
      .optional(),
    waitMs: z.number().int().nonnegative().max(MAX_DELAY_MS).optional(),
    command: z.string().min(1).optional(),
  })
  .refine(({ rules, require }) => rules !== undefined || require !== undefined, {
    path: ["require"],
    error: 'Invalid option: expected "destructive", "writes" or a function, or else `rules`',
  });

/** The options that `createCodeCall` and the plugin share. */
export const engineOptionsSchema = z.strictObject({
  topK: positive.default(8),
  maxDefinitions: positive.optional(),
  toolNames: z.enum(["original", "portable"]).default("original"),
  query: z.boolean().optional(),
  includeTools: callback<ToolFilter>().optional(),
  directCalls: directCallsSchema<ToolFilter>().optional(),
  vm: codeCallVmOptionsSchema.prefault({}),
  sandbox: sandboxSchema.prefault({}),
  embedding: codeCallEmbeddingOptionsSchema.prefault({}),
  sidecar: codeCallSidecarOptionsSchema.prefault({}),
  runs: z.union([z.boolean(), runsSchema]).optional(),
  history: z
    .union([z.literal(false), historySchema], {
      error: ({ input }) => (typeof input === "object" ? undefined : "Invalid option: expected false or an object"),
    })
    .optional(),
  approvals: approvalsSchema.optional(),
  sources: z.array(withMethods<Source>("a source", ["tools", "call"])).optional(),
  onAudit: callback<AuditEventListener>().optional(),
  onActivity: callback<ActivityListener>().optional(),
});

export type EngineOptions = z.output<typeof engineOptionsSchema>;
