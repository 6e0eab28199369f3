import type { Dialect } from "#agentscript";
import type { PatternsOption } from "./patterns.js";

/** Everything that differs between one way of running scripts and another. */
export interface Profile {
  readonly budgets: Budgets;
  readonly language: Language;
  readonly features: Features;
}

/** How much a script may use. `Infinity` is no limit. */
export interface Budgets {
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
  readonly maxResultBytes: number;
  readonly maxSanitizeDepth: number;
  readonly maxSanitizeProperties: number;
  readonly maxOutputChars: number;
  /** About how large the preview of a result over `maxOutputChars` is, where that is less. */
  readonly previewBytes: number;
}

/** What a script's text may hold. */
export interface Language {
  readonly dialect: Dialect;
  readonly allowLoops: boolean;
  readonly disabledBuiltins: readonly string[];
  readonly disabledGlobals: readonly string[];
}

/** How the engine behaves. */
export interface Features {
  readonly values: ValueRules;
  readonly patterns: PatternsOption;
  readonly toolErrors: "generic" | "public" | "code";
  /** Whether names are checked before a script runs, and a failure carries a line, a hint, the logs and shapes. */
  readonly diagnostics: boolean;
  /** Whether search and describe give TypeScript, with the shapes of results that have been seen. */
  readonly signatures: boolean;
  /** Whether search clips descriptions, counts only real matches as filtered, and names the apps when it finds none. */
  readonly conciseSearch: boolean;
  /** Whether a model may send JSON as a string or a blank for "not set", and invoke explains wrong arguments. */
  readonly lenientArguments: boolean;
  /** Whether media in a returned value reaches the client as content blocks. */
  readonly mediaBlocks: boolean;
  readonly reportsApiCalls: boolean;
  /** Whether scripts have `store` and `load`, and a result that was cut is kept for the next one. */
  readonly keptValues: boolean;
}

/**
 * What becomes of a value that JSON cannot hold.
 *
 * - `sanitized`: a cycle, a date, a BigInt and an error are converted. A function or a non-finite number is refused.
 * - `converted`: everything that has a sensible form as data takes it.
 * - `strict`: a cycle, a BigInt, a function, a symbol and a non-finite number are refused.
 * - `plain`: as `strict`, and a date, a regular expression, a map and a set are refused too.
 */
export type ValueRules = "sanitized" | "converted" | "strict" | "plain";

export function withDeadline(profile: Profile, deadlineMs: number | undefined): Profile {
  return deadlineMs === undefined ? profile : { ...profile, budgets: { ...profile.budgets, deadlineMs } };
}
