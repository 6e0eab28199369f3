import type { Verdict } from "#agentscript";
import type { Outcome } from "#sandbox";
import { Breach } from "../gate/breach.js";
import type { ToolError } from "../gate/failure.js";
import type { GuestEnding } from "../guest/kit.js";
import { isRecord, nestsDeeper, tryParse } from "../json.js";
import { messages } from "../messages.js";
import type { Limits } from "../options/presets.js";
import { redactError } from "../redact.js";
import { exceedsBytes } from "../text.js";

/** How a script ended, before a meta-tool puts it in its own words. Lines are the script's own. */
export type Ending =
  | { readonly kind: "returned"; readonly value: unknown }
  | Exclude<Verdict, { kind: "ok" }>
  | { readonly kind: "tool"; readonly error: ToolError; readonly line?: number }
  | { readonly kind: "threw"; readonly name?: string; readonly message: string; readonly frames: readonly Frame[] }
  | { readonly kind: "unserializable"; readonly message: string; readonly nonFinite?: string }
  | { readonly kind: "stopped"; readonly breach: Breach; readonly line?: number }
  | { readonly kind: "timeout"; readonly afterMs: number };

export interface Frame {
  readonly line: number;
  readonly column: number;
}

export interface FailedCall {
  readonly error: ToolError;
  readonly line: number | undefined;
}

const MAX_MESSAGE_LENGTH = 2000;
/** Room for the envelope around a returned value. */
export const ENVELOPE_BYTES = '{"kind":"returned","value":}'.length;

const REFUSALS: Record<Extract<Outcome, { kind: "refused" }>["reason"], string> = {
  "queue-full": "The sandbox's queue is full. Nothing was run; try again shortly.",
  "share-full": "You have too many scripts running or waiting. Nothing was run; try again when one has ended.",
  nested: "A script's tool started another script, and the sandbox has no free slot for it. Nothing was run.",
  closed: "The server is shutting down. Nothing was run; try again shortly.",
};

export function stopped(code: string, message: string, name?: string): Ending {
  return { kind: "stopped", breach: new Breach(code, message, name) };
}

export function cancelled(): Ending {
  return stopped("CANCELLED", "The script was cancelled.", "AbortError");
}

export function endingOf(outcome: Outcome, limits: Limits, failures: readonly FailedCall[]): Ending {
  switch (outcome.kind) {
    case "finished":
      return (
        readEnding(outcome.text, limits, failures) ??
        stopped("SANDBOX_CRASHED", "The sandbox sent an unreadable result.")
      );
    case "invalid":
      return {
        kind: "threw",
        name: "SyntaxError",
        message: redactError(outcome.message, MAX_MESSAGE_LENGTH),
        frames: [],
      };
    case "stalled":
      return stopped("STALLED", "The script awaits a promise that nothing will ever settle.");
    case "timeout":
      return { kind: "timeout", afterMs: Math.min(limits.timeoutMs, limits.deadlineMs) };
    case "deadline":
      return { kind: "timeout", afterMs: limits.deadlineMs };
    case "memory":
      return stopped("MEMORY", messages.outOfMemory(limits.memoryMb), "MemoryLimitError");
    case "oversized":
      return outcome.op === undefined
        ? tooLarge(limits)
        : stopped("CALL_INPUT", messages.requestTooLarge(limits.maxCallInputBytes));
    case "aborted":
      return cancelled();
    case "refused":
      return stopped("SANDBOX_BUSY", REFUSALS[outcome.reason], "SandboxBusyError");
    case "crashed":
      return stopped(
        "SANDBOX_CRASHED",
        `The sandbox stopped unexpectedly: ${redactError(outcome.message, 200)}. Calls that the script had already made stand. Try again, with \`resume\` if there is a runId.`,
        "SandboxCrashError",
      );
  }
}

function tooLarge({ maxResultBytes }: Limits): Ending {
  return stopped("RESULT_SIZE", messages.valueTooLarge(maxResultBytes), "MemoryLimitError");
}

/** The text comes from the realm, so every field is checked, and the limits are applied again. */
function readEnding(text: string, limits: Limits, failures: readonly FailedCall[]): Ending | undefined {
  if (text.startsWith('{"kind":"returned"') && exceedsBytes(text, limits.maxResultBytes + ENVELOPE_BYTES))
    return tooLarge(limits);
  const parsed = tryParse(text);
  if (!isRecord(parsed)) return undefined;
  const ending = parsed as GuestEnding;
  switch (ending.kind) {
    case "returned":
      if (nestsDeeper(ending.value, limits.maxSanitizeDepth + 1)) return unserializable("depth", "", limits);
      return { kind: "returned", value: ending.value };
    case "unserializable":
      return unserializable(String(ending.problem), String(ending.path), limits);
    case "tool": {
      const failed = typeof ending.failure === "number" ? failures[ending.failure] : undefined;
      return failed && { kind: "tool", ...failed };
    }
    case "threw":
      return {
        kind: "threw",
        name: typeof ending.name === "string" ? redactError(ending.name, 100) : undefined,
        message: redactError(String(ending.message), MAX_MESSAGE_LENGTH),
        frames: framesOf(String(ending.stack)),
      };
    case "stopped":
      return stopped("DIALECT_LIMIT", redactError(String(ending.message), MAX_MESSAGE_LENGTH));
  }
}

function unserializable(problem: string, path: string, limits: Limits): Ending {
  const kind = "unserializable";
  if (problem === "size") return tooLarge(limits);
  if (problem === "depth") return { kind, message: messages.valueTooDeep(limits.maxSanitizeDepth) };
  if (problem === "properties") return { kind, message: messages.valueTooWide(limits.maxSanitizeProperties) };
  const message = `The returned value is not JSON: found ${problem} at result${path}.`;
  if (limits.values !== "sanitized") return { kind, message };
  if (problem === "a function") return { kind, message: messages.valueIsFunction };
  return { kind, message, nonFinite: `non-finite-number at structuredContent.result${path}: ${problem}` };
}

function framesOf(stack: string): Frame[] {
  const frames = [...stack.matchAll(/^ +at .*?\bscript:([1-9]\d*):(\d+)\)?$/gm)].slice(0, 10);
  return frames.map(([, line, column]) => ({ line: Number(line), column: Number(column) }));
}
