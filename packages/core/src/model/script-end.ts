import type { Verdict } from "#agentscript";
import { StopError, type ErrorCode } from "./errors.js";
import type { ToolError } from "./failure.js";

/** How a script ended, before a meta-tool puts it in its own words. Lines are the script's own. */
export type ScriptEnd =
  | { readonly kind: "returned"; readonly value: unknown }
  | Exclude<Verdict, { kind: "ok" }>
  | { readonly kind: "tool"; readonly error: ToolError; readonly line?: number }
  | { readonly kind: "threw"; readonly name?: string; readonly message: string; readonly frames: readonly Frame[] }
  | { readonly kind: "unserializable"; readonly message: string; readonly nonFinite?: string }
  | { readonly kind: "stopped"; readonly error: StopError; readonly line?: number }
  | { readonly kind: "timeout"; readonly afterMs: number };

export interface Frame {
  readonly line: number;
  readonly column: number;
}

export function stopped(code: ErrorCode, message: string): ScriptEnd {
  return { kind: "stopped", error: new StopError(code, message) };
}

export function cancelled(): ScriptEnd {
  return stopped("CANCELLED", "The script was cancelled.");
}
