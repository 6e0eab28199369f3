import type { SandboxOptions } from "#sandbox";
import type { PatternAction } from "./patterns.js";
import type { Budgets, Features, Language, Profile } from "./profile.js";

export const PRESET_NAMES = ["locked_down", "secure", "balanced", "experimental", "full", "metered"] as const;

export interface Preset extends Profile {
  readonly features: Features & { readonly patterns: PatternAction };
  /** The defaults of the options `runs` and `sandbox`. */
  readonly defaults: {
    readonly runs: boolean;
    readonly engine: SandboxOptions["engine"];
    readonly maxActive: number;
    readonly maxWaiting: number;
  };
}

interface Changes {
  readonly budgets?: Partial<Budgets>;
  readonly language?: Partial<Language>;
  readonly features?: Partial<Preset["features"]>;
  readonly defaults?: Partial<Preset["defaults"]>;
}

function derive(base: Preset, { budgets, language, features, defaults }: Changes): Preset {
  return {
    budgets: { ...base.budgets, ...budgets },
    language: { ...base.language, ...language },
    features: { ...base.features, ...features },
    defaults: { ...base.defaults, ...defaults },
  };
}

const MIB = 1024 * 1024;

const secure: Preset = {
  budgets: {
    script: { min: 23, max: 102_400, unit: "characters" },
    maxScriptLength: 65_536,
    timeoutMs: 3500,
    deadlineMs: 600_000,
    callTimeoutMs: Infinity,
    maxSteps: 5000,
    maxParallel: 100,
    maxParallelItems: 100,
    maxOperationsPerSecond: 100,
    callsPerMinute: Infinity,
    memoryMb: 64,
    maxCallInputBytes: 5 * MIB,
    maxCallResultBytes: 5 * MIB,
    maxCallDepth: Infinity,
    maxResultBytes: MIB,
    maxSanitizeDepth: 50,
    maxSanitizeProperties: 2000,
    maxOutputChars: Infinity,
    previewBytes: Infinity,
  },
  language: {
    dialect: "agentscript",
    allowLoops: false,
    disabledBuiltins: ["eval", "Function", "AsyncFunction"],
    disabledGlobals: [
      "require",
      "process",
      "fetch",
      "setTimeout",
      "setInterval",
      "setImmediate",
      "global",
      "globalThis",
    ],
  },
  features: {
    values: "sanitized",
    patterns: "block",
    toolErrors: "generic",
    diagnostics: false,
    signatures: false,
    conciseSearch: false,
    lenientArguments: false,
    mediaBlocks: false,
    reportsApiCalls: false,
    keptValues: false,
  },
  defaults: { runs: false, engine: "auto", maxActive: 16, maxWaiting: 10_000 },
};

const full = derive(secure, {
  budgets: {
    script: { min: 1, max: 262_144, unit: "characters" },
    maxScriptLength: Infinity,
    timeoutMs: 10_000,
    deadlineMs: 120_000,
    maxParallel: 16,
    maxParallelItems: Infinity,
    maxOperationsPerSecond: Infinity,
    memoryMb: 128,
    maxCallInputBytes: 8 * MIB,
    maxCallResultBytes: 32 * MIB,
    maxResultBytes: 8 * MIB,
    maxSanitizeDepth: 100,
    maxSanitizeProperties: Infinity,
    maxOutputChars: 24_000,
    previewBytes: 2000,
  },
  language: { dialect: "javascript", allowLoops: true, disabledBuiltins: [], disabledGlobals: [] },
  features: {
    values: "converted",
    patterns: "audit",
    toolErrors: "public",
    diagnostics: true,
    signatures: true,
    conciseSearch: true,
    lenientArguments: true,
    mediaBlocks: true,
    keptValues: true,
  },
  defaults: { runs: true },
});

export const PRESETS: Readonly<Record<(typeof PRESET_NAMES)[number], Preset>> = {
  locked_down: derive(secure, {
    budgets: { timeoutMs: 2000, maxSteps: 2000, maxSanitizeDepth: 10, maxSanitizeProperties: 1000 },
  }),
  secure,
  balanced: derive(secure, {
    budgets: { timeoutMs: 5000, maxSteps: 10_000, maxSanitizeProperties: 5000 },
    language: { allowLoops: true, disabledGlobals: ["require", "process", "fetch"] },
  }),
  experimental: derive(secure, {
    budgets: { timeoutMs: 10_000, maxSteps: 20_000, maxSanitizeDepth: 100, maxSanitizeProperties: 20_000 },
    language: { allowLoops: true, disabledGlobals: ["require", "process"] },
  }),
  full,
  metered: derive(full, {
    budgets: {
      script: { min: 1, max: 65_536, unit: "bytes" },
      timeoutMs: Infinity,
      deadlineMs: 15_000,
      deadlineRangeMs: [1000, 30_000],
      callTimeoutMs: 30_000,
      maxSteps: 20,
      maxParallel: 4,
      callsPerMinute: 60,
      memoryMb: 32,
      maxCallInputBytes: MIB,
      maxCallResultBytes: 2 * MIB,
      maxCallDepth: 40,
      maxResultBytes: 2 * MIB,
      maxSanitizeDepth: 40,
      maxOutputChars: Infinity,
    },
    features: { ...secure.features, values: "strict", patterns: "audit", toolErrors: "code", reportsApiCalls: true },
    defaults: { runs: false, engine: "quickjs", maxActive: 4, maxWaiting: 0 },
  }),
};

/** For `code_execution`, whose requests set the deadline and count their own calls. It is not a public preset. */
export const CODE_EXECUTION_PROFILE: Profile = derive(full, {
  budgets: {
    script: { min: 1, max: 262_144, unit: "bytes" },
    timeoutMs: Infinity,
    maxSteps: Infinity,
    maxParallel: 32,
    maxOutputChars: Infinity,
  },
  features: { values: "plain", diagnostics: false },
});
