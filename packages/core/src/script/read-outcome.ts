import type { Outcome } from "#sandbox";
import { isRecord, nestsDeeper, tryParse } from "../data/json.js";
import { redactError, withoutStack } from "../data/redact.js";
import { clip, exceedsBytes } from "../data/text.js";
import type { GuestEnd } from "../guest/runtime.js";
import type { ToolError } from "../model/failure.js";
import { messages } from "../model/messages.js";
import type { Budgets, Profile } from "../model/profile.js";
import { cancelled, stopped, type Frame, type ScriptEnd } from "../model/script-end.js";

const MAX_MESSAGE_LENGTH = 2000;
/** Room for the envelope around a returned value. */
export const ENVELOPE_BYTES = '{"kind":"returned","value":}'.length;

const REFUSALS: Record<Extract<Outcome, { kind: "refused" }>["reason"], string> = {
  "queue-full": "The sandbox's queue is full. Nothing was run; try again shortly.",
  "share-full": "You have too many scripts running or waiting. Nothing was run; try again when one has ended.",
  overloaded: "The sandbox is too busy to start this script in time. Nothing was run; try again shortly.",
  nested: "A script's tool started another script, and the sandbox has no free slot for it. Nothing was run.",
  closed: "The server is shutting down. Nothing was run; try again shortly.",
};

/** How the script ended, from the sandbox's outcome. */
export function readOutcome(outcome: Outcome, profile: Profile, failures: readonly ToolError[]): ScriptEnd {
  const { budgets } = profile;
  switch (outcome.kind) {
    case "finished":
      return (
        readGuestEnd(outcome.text, profile, failures) ??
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
      return { kind: "timeout", afterMs: Math.min(budgets.timeoutMs, budgets.deadlineMs), limit: "computing" };
    case "deadline":
      return { kind: "timeout", afterMs: budgets.deadlineMs, limit: "deadline" };
    case "memory":
      return stopped("MEMORY", messages.outOfMemory(budgets.memoryMb));
    case "oversized":
      if (outcome.op === "store")
        return stopped("STORE_LIMIT", `store() takes at most ${budgets.maxResultBytes} bytes of JSON for one key.`);
      return outcome.op === undefined
        ? tooLarge(budgets)
        : stopped("CALL_INPUT", messages.requestTooLarge(budgets.maxCallInputBytes));
    case "aborted":
      return cancelled();
    case "refused":
      return stopped("SANDBOX_BUSY", REFUSALS[outcome.reason], Math.ceil(outcome.retryAfterMs / 1000));
    case "crashed":
      return stopped(
        "SANDBOX_CRASHED",
        `The sandbox stopped unexpectedly: ${redactError(outcome.message, 200)}. Calls that the script had already made stand. Try again, with \`resume\` if there is a runId.`,
      );
  }
}

/** Only `agentscript` hides paths, as FrontMCP does. A script holds only what its tools made public, and could return it. */
export function publicText(text: string, { language }: Profile): string {
  return (language.dialect === "agentscript" ? redactError : withoutStack)(text, MAX_MESSAGE_LENGTH);
}

function tooLarge({ maxResultBytes }: Budgets): ScriptEnd {
  return stopped("RESULT_SIZE", messages.valueTooLarge(maxResultBytes));
}

/** The text comes from the realm, so every field is checked, and the limits are applied again. */
function readGuestEnd(text: string, profile: Profile, failures: readonly ToolError[]): ScriptEnd | undefined {
  const { budgets } = profile;
  if (text.startsWith('{"kind":"returned"') && exceedsBytes(text, budgets.maxResultBytes + ENVELOPE_BYTES))
    return tooLarge(budgets);
  const parsed = tryParse(text);
  if (!isRecord(parsed)) return undefined;
  const end = parsed as GuestEnd;
  switch (end.kind) {
    case "returned":
      if (nestsDeeper(end.value, budgets.maxSanitizeDepth + 1)) return unserializable("depth", "", profile);
      return {
        kind: "returned",
        value: end.value,
        ...(typeof end.nulled === "string" && { nulled: clip(end.nulled, 300) }),
      };
    case "unserializable":
      return unserializable(String(end.problem), String(end.path), profile);
    case "tool": {
      const error = typeof end.failure === "number" ? failures[end.failure] : undefined;
      return (
        error && { kind: "tool", error, line: Number.isSafeInteger(end.line) && end.line > 0 ? end.line : undefined }
      );
    }
    case "threw":
      return {
        kind: "threw",
        name: typeof end.name === "string" ? redactError(end.name, 100) : undefined,
        message: publicText(String(end.message), profile),
        frames: framesOf(String(end.stack)),
      };
    case "stopped":
      return stopped("DIALECT_LIMIT", redactError(String(end.message), MAX_MESSAGE_LENGTH));
  }
}

function unserializable(problem: string, path: string, { budgets, features }: Profile): ScriptEnd {
  const kind = "unserializable";
  if (problem === "size") return tooLarge(budgets);
  if (problem === "depth") return { kind, message: messages.valueTooDeep(budgets.maxSanitizeDepth) };
  if (problem === "properties") return { kind, message: messages.valueTooWide(budgets.maxSanitizeProperties) };
  const message = `The returned value is not JSON: found ${problem} at result${path}.`;
  if (features.values !== "sanitized") return { kind, message };
  if (problem === "a function") return { kind, message: messages.valueIsFunction };
  return { kind, message, nonFinite: `non-finite-number at structuredContent.result${path}: ${problem}` };
}

function framesOf(stack: string): Frame[] {
  const frames = [...stack.matchAll(/^ +at .*?\bscript:([1-9]\d*):(\d+)\)?$/gm)].slice(0, 10);
  return frames.map(([, line, column]) => ({ line: Number(line), column: Number(column) }));
}
