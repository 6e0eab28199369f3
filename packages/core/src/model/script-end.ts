import type { Verdict } from "#agentscript";
import { StopError, type ErrorCode } from "./errors.js";
import type { ToolError } from "./failure.js";
import type { RunFailure } from "./history.js";
import { messages } from "./messages.js";

/** How a script ended, before a meta-tool puts it in its own words. Lines are the script's own. */
export type ScriptEnd =
  /** `nulled` names the first thing in the value that JSON turned into null, and its place. */
  | { readonly kind: "returned"; readonly value: unknown; readonly nulled?: string }
  | Exclude<Verdict, { kind: "ok" }>
  | { readonly kind: "tool"; readonly error: ToolError; readonly line?: number }
  | { readonly kind: "threw"; readonly name?: string; readonly message: string; readonly frames: readonly Frame[] }
  | { readonly kind: "unserializable"; readonly message: string; readonly nonFinite?: string }
  | { readonly kind: "stopped"; readonly error: StopError; readonly line?: number }
  | { readonly kind: "timeout"; readonly afterMs: number; readonly limit: "computing" | "deadline" };

export interface Frame {
  readonly line: number;
  readonly column: number;
}

const CODES = {
  syntax: "SYNTAX_ERROR",
  refused: "ILLEGAL_ACCESS",
  threw: "SCRIPT_ERROR",
  unserializable: "UNSERIALIZABLE",
} as const;

/** A code and a message for an operator, whatever the meta-tool tells the model. */
export function failureOfEnd(end: Exclude<ScriptEnd, { kind: "returned" }>): RunFailure {
  if (end.kind === "tool" || end.kind === "stopped") return { code: end.error.code, message: end.error.message };
  if (end.kind === "timeout") return { code: "TIMEOUT", message: messages.timedOut(end.afterMs) };
  return { code: CODES[end.kind], message: end.message };
}

export function stopped(code: ErrorCode, message: string, retryAfterSeconds?: number): ScriptEnd {
  return { kind: "stopped", error: new StopError(code, message, retryAfterSeconds) };
}

export function cancelled(): ScriptEnd {
  return stopped("CANCELLED", "The script was cancelled.");
}
