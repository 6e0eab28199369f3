import type { Dialect } from "#agentscript";
import type { SandboxOptions } from "#sandbox";
import type { PatternsOption } from "../gate/patterns.js";
import type { ValueRules } from "../guest/values.js";
import type { CodeCallVmPreset } from "./schema.js";

/** Everything that differs between one way of running scripts and another. `Infinity` is no limit. */
export interface Limits {
  readonly dialect: Dialect;
  /** What the `script` argument may hold. */
  readonly script: { readonly min: number; readonly max: number; readonly unit: "characters" | "bytes" };
  /** The longest script that runs while the sidecar is off. */
  readonly maxScriptLength: number;
  /** Computing time. */
  readonly timeoutMs: number;
  /** Wall clock. */
  readonly deadlineMs: number;
  /** Set when a request may choose its own deadline. */
  readonly deadlineRangeMs?: readonly [number, number];
  /** Wall clock for one tool call. */
  readonly callTimeoutMs: number;
  readonly maxSteps: number;
  readonly maxParallel: number;
  readonly maxParallelItems: number;
  readonly maxOperationsPerSecond: number;
  readonly callsPerMinute: number;
  readonly memoryMb: number;
  readonly maxCallInputBytes: number;
  readonly maxCallResultBytes: number;
  /** Levels of nesting in a tool call's input and result. */
  readonly maxCallDepth: number;
  readonly values: ValueRules;
  readonly maxResultBytes: number;
  readonly maxSanitizeDepth: number;
  readonly maxSanitizeProperties: number;
  readonly maxOutputChars: number;
  readonly allowLoops: boolean;
  readonly disabledBuiltins: readonly string[];
  readonly disabledGlobals: readonly string[];
  readonly patterns: PatternsOption;
  readonly toolErrors: "generic" | "public" | "code";
  /** Whether names are checked before a script runs, and a failure carries a line, a hint, the logs and shapes. */
  readonly diagnostics: boolean;
  /** Whether a model gets TypeScript, observed shapes and returned media, and may send JSON as a string. */
  readonly assists: boolean;
  readonly reportsApiCalls: boolean;
}

export interface Preset extends Limits {
  readonly patterns: Extract<PatternsOption, string>;
  readonly runs: boolean;
  readonly engine: SandboxOptions["engine"];
  readonly maxActive: number;
}

const MIB = 1024 * 1024;

const secure: Preset = {
  dialect: "agentscript",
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
  values: "sanitized",
  maxResultBytes: MIB,
  maxSanitizeDepth: 50,
  maxSanitizeProperties: 2000,
  maxOutputChars: Infinity,
  allowLoops: false,
  disabledBuiltins: ["eval", "Function", "AsyncFunction"],
  disabledGlobals: ["require", "process", "fetch", "setTimeout", "setInterval", "setImmediate", "global", "globalThis"],
  patterns: "block",
  toolErrors: "generic",
  diagnostics: false,
  assists: false,
  reportsApiCalls: false,
  runs: false,
  engine: "auto",
  maxActive: 16,
};

const full: Preset = {
  ...secure,
  dialect: "javascript",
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
  values: "converted",
  maxResultBytes: 8 * MIB,
  maxSanitizeDepth: 100,
  maxSanitizeProperties: Infinity,
  maxOutputChars: 24_000,
  allowLoops: true,
  disabledBuiltins: [],
  disabledGlobals: [],
  patterns: "audit",
  toolErrors: "public",
  diagnostics: true,
  assists: true,
  runs: true,
};

export const PRESETS: Readonly<Record<CodeCallVmPreset, Preset>> = {
  locked_down: { ...secure, timeoutMs: 2000, maxSteps: 2000, maxSanitizeDepth: 10, maxSanitizeProperties: 1000 },
  secure,
  balanced: {
    ...secure,
    timeoutMs: 5000,
    maxSteps: 10_000,
    allowLoops: true,
    maxSanitizeProperties: 5000,
    disabledGlobals: ["require", "process", "fetch"],
  },
  experimental: {
    ...secure,
    timeoutMs: 10_000,
    maxSteps: 20_000,
    allowLoops: true,
    maxSanitizeDepth: 100,
    maxSanitizeProperties: 20_000,
    disabledGlobals: ["require", "process"],
  },
  full,
  metered: {
    ...full,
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
    values: "strict",
    maxResultBytes: 2 * MIB,
    maxSanitizeDepth: 40,
    maxOutputChars: Infinity,
    toolErrors: "code",
    diagnostics: false,
    assists: false,
    reportsApiCalls: true,
    runs: false,
    engine: "quickjs",
    maxActive: 4,
  },
};

/** The gateway's `code_execution`, which sets the deadline and counts calls by request. It is not a public preset. */
export const CODE_EXECUTION: Limits = {
  ...full,
  script: { min: 1, max: 262_144, unit: "bytes" },
  timeoutMs: Infinity,
  maxSteps: Infinity,
  maxParallel: 32,
  values: "plain",
  maxOutputChars: Infinity,
  diagnostics: false,
};
