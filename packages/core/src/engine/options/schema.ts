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
  /** For a pattern that names none. Default: the preset's for the built-in ones, and `"block"` for your own. */
  default: patternActionSchema.optional(),
  rules: z.partialRecord(z.enum(PATTERN_IDS), patternActionSchema).optional(),
  /** Pairs `[earlier, later]` of tools that are fine together. One that is paired with itself may be called rapidly. */
  allow: z.array(z.tuple([z.string(), z.string()])).optional(),
  /** A `test` is synchronous. One that throws, or returns a promise, has matched. */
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
  /** Supplies the default of every other field, from `model/presets.ts`. */
  preset: codeCallVmPresetSchema.default("secure"),
  dialect: z.enum(["agentscript", "javascript"]).optional(),
  /** Computing time. Waiting for a tool does not count. */
  timeoutMs: positive.optional(),
  /** Time on the clock. */
  deadlineMs: positive.optional(),
  /** Tool calls in one script, including those that failed or were refused. */
  maxSteps: positive.optional(),
  maxParallel: count.optional(),
  /** Tool calls, `getTool` and log lines together, in any second. */
  maxOperationsPerSecond: liftable.optional(),
  /** Across all of a caller's scripts. One more fails as a rate-limited call. `null` lifts it. */
  callsPerMinute: count.nullable().optional(),
  memoryMb: z.number().int().min(8).max(1024).optional(),
  maxCallInputBytes: count.optional(),
  maxCallResultBytes: count.optional(),
  /** A result with longer JSON becomes a preview. `null` lifts it. */
  maxOutputChars: z.number().int().min(200).nullable().optional(),
  /** Both bound the returned value alone: its nesting, and the members of any one array or object. */
  maxSanitizeDepth: positive.optional(),
  maxSanitizeProperties: positive.optional(),
  /** False allows only `for...of`. True adds `for (;;)` under `agentscript`, and every loop under `javascript`. */
  allowLoops: z.boolean().optional(),
  /** @deprecated Accepted for apps written for FrontMCP's plugin. The dialect decides whether `console` exists. */
  allowConsole: z.boolean().optional(),
  /** Each list replaces the preset's. Leaving a name out never makes it exist. */
  disabledBuiltins: names.optional(),
  disabledGlobals: names.optional(),
  patterns: z.union([patternActionSchema, patternsSchema]).optional(),
  /** What a script learns of a failed call: a fixed message, the tool's public message and code, or its code alone. */
  toolErrors: z.enum(["generic", "public", "code"]).optional(),
  /** Checks tool names before the script runs, and adds a line, a hint and the logs to a failure. */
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
    quantized: z.boolean().optional(),
    cacheDir: z.string().min(1).default("./.cache/transformers"),
    useHNSW: z.boolean().default(false),
    embed: callback<Embed>().optional(),
    learn: z.literal([true, false, "shared"]).optional(),
    synonymExpansion: z.union([z.literal(false), synonymExpansionConfigSchema]).prefault({}),
  })
  .refine(({ strategy, embed }) => !embed || strategy !== "tfidf", {
    path: ["embed"],
    error: 'embed has no effect under strategy "tfidf"; leave strategy out, or set it to "ml"',
  })
  .refine(({ strategy, embed, quantized }) => quantized === undefined || (strategy === "ml" && !embed), {
    path: ["quantized"],
    error: 'quantized chooses the weights of the model, so it needs strategy "ml" and no embed',
  })
  .transform((options) => ({ ...options, strategy: options.strategy ?? (options.embed ? "ml" : "tfidf") }));

export const codeCallSidecarOptionsSchema = z.strictObject({
  enabled: z.boolean().default(false),
  /**
   * In characters. Default 65,536, and none under `full` and `metered`. `null` lifts it, but not the preset's own
   * bound.
   */
  maxScriptLengthWhenDisabled: liftable.optional(),
  /** A literal, or a tool's result that is itself a string, becomes a handle from this size. Sizes are UTF-8 bytes. */
  extractionThreshold: positive.default(64 * 1024),
  /** Past this or `maxTotalSize`, a literal ends the script, and a result stays a string. */
  maxReferenceSize: positive.default(4 * 1024 * 1024),
  maxTotalSize: positive.default(16 * 1024 * 1024),
  /** What the handles in one call's input expand to. */
  maxResolvedSize: positive.default(8 * 1024 * 1024),
  allowComposites: z.boolean().default(false),
});

export const DEFAULT_MAX_QUEUED = 256;

const sandboxSchema = z.strictObject({
  /** Default `"auto"`, and `"quickjs"` under `metered`. A named engine that cannot load stops the start. */
  engine: z.enum(["auto", "isolated-vm", "quickjs"]).optional(),
  /** Scripts that hold a process or a worker at once. Default 16, and 4 under `metered`. */
  maxActive: count.optional(),
  /** Scripts that may be parked. Default 10,000, but 0 under `metered`, with `maxActive` or a lower `maxQueued`. */
  maxWaiting: z.number().int().nonnegative().optional(),
  /** Scripts that may wait to start, beside as many as there are free places to park. */
  maxQueued: z.number().int().nonnegative().default(DEFAULT_MAX_QUEUED),
  /** A signed-in HTTP caller, or a `caller` of `createCodeCall`, holds at most half of each bound. Default true. */
  fairShare: z.boolean().optional(),
});

export const runsSchema = z.strictObject({
  /** From the end of a run's latest request. Default 15 minutes, and two hours with the console. */
  ttlMs: count.optional(),
  /** Names the owner of stdio and in-process runs, so that they outlive a restart. Default: each connection. */
  localOwner: z.string().min(1).optional(),
  /** A script that takes longer answers `running`, and goes on. Default: none. */
  replyWithinMs: delayMs.optional(),
  /** Default `vm.deadlineMs`. If that is not set, 30 minutes with `replyWithinMs` or `createCodeCall`. */
  backgroundDeadlineMs: delayMs.optional(),
  store: withMethods<RunStore>("a store", ["claim", "write", "release"]).optional(),
});

const historySchema = z.strictObject({
  /** Default: `runs.store`, if that is SQLite. */
  store: withMethods<HistoryStore>("a store", ["appendHistory", "listRuns", "getRun"]).optional(),
  /** With false, nothing of a result is kept. Default true. */
  samples: z.boolean().optional(),
  /** Default 30 days. */
  maxAgeMs: count.optional(),
  /** For all callers together. Default 256 MiB. */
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
    /** Matched against a tool's name, full name and aliases, never a script's spelling. The first match decides. */
    rules: z.array(ruleSchema).optional(),
    /** Which other calls wait. A function that throws has said yes. */
    require: z
      .union([z.enum(["destructive", "writes"]), callback<(call: ApprovalCall) => boolean>()], {
        error: 'Invalid option: expected "destructive", "writes" or a function',
      })
      .optional(),
    /**
     * Is asked in place of the client's user. If it fails, and there is no console, calls throw `APPROVAL_UNAVAILABLE`.
     */
    ask: callback<ApprovalAsk>().optional(),
    /** Asks once for a whole loop. Default true in `createCodeCall`, and else false. */
    plan: z.boolean().optional(),
    /** Default `["elicitation"]`. The console needs runs in SQLite or Redis. */
    via: z
      .array(z.enum(["elicitation", "console"]))
      .min(1)
      .optional(),
    /** How long a request waits for an answer before it is `paused`. Default 30,000 with the console, else no limit. */
    waitMs: z.number().int().nonnegative().max(MAX_DELAY_MS).optional(),
    command: z.string().min(1).optional(),
  })
  .refine(({ rules, require }) => rules !== undefined || require !== undefined, {
    path: ["require"],
    error: 'Invalid option: expected "destructive", "writes" or a function, or else `rules`',
  });

/** The options that `createCodeCall` and the plugin share. */
export const engineOptionsSchema = z.strictObject({
  /** Hits for each search query. Under `full` and `metered` the default is 5. */
  topK: positive.default(8),
  maxDefinitions: positive.optional(),
  toolNames: z.enum(["original", "portable"]).default("original"),
  /** Offers execute for read-only tools. Default true in `createCodeCall` and the gateway, and else false. */
  query: z.boolean().optional(),
  /** CodeCall may use only the tools that pass. A filter that throws, or returns a promise, refuses the tool. */
  includeTools: callback<ToolFilter>().optional(),
  /** Narrows invoke alone, and never allows a tool that policy refuses. With `enabled: false`, invoke stays listed. */
  directCalls: directCallsSchema<ToolFilter>().optional(),
  vm: codeCallVmOptionsSchema.prefault({}),
  sandbox: sandboxSchema.prefault({}),
  embedding: codeCallEmbeddingOptionsSchema.prefault({}),
  sidecar: codeCallSidecarOptionsSchema.prefault({}),
  /** Default: on under `full` alone. */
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
