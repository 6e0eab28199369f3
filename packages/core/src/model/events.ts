// The one stream of events. Audit, telemetry, the activity record and history each read it, and choose what may leave.
import type { ApprovalAnswer, Asked } from "./approval.js";
import type { Failure } from "./failure.js";
import type { RunFailure } from "./history.js";
import type { ScriptEnd } from "./script-end.js";
import type { FailedOutcome } from "./source.js";
import type { Tool } from "./tool.js";

/** A call that has passed policy. Its start and its end carry the same object. */
export interface ToolCall {
  readonly tool: Tool;
  /** As the caller is shown it. */
  readonly name: string;
  readonly input: Record<string, unknown>;
  /** The JSON of `input`, where that is at hand. */
  readonly json?: string;
  /** Its number in a script, from 1. A lone call has none. */
  readonly ordinal?: number;
}

/** A meta-tool's answer to a script, in that tool's own words. */
export interface ScriptAnswer {
  readonly tool: "codecall_execute" | "codecall_query" | "code_execution";
  /** A stored script's name. */
  readonly script?: string;
  readonly language?: string;
  readonly code?: string;
  readonly input?: unknown;
  readonly ok: boolean;
  /** The result's status or code. */
  readonly error?: string;
  readonly cancelled?: true;
}

export type EngineEvent =
  | { readonly type: "search"; readonly queries: readonly string[]; readonly resultCount: number }
  | { readonly type: "describe"; readonly toolNames: readonly string[] }
  | { readonly type: "invoke"; readonly toolName: string; readonly success: boolean }
  | { readonly type: "script:start"; readonly script: string }
  | { readonly type: "script:refused"; readonly code: string | undefined; readonly reason: string | undefined }
  | { readonly type: "script:end"; readonly end: ScriptEnd; readonly callCount: number }
  | { readonly type: "script:paused" }
  /** The engine itself failed. */
  | { readonly type: "script:error"; readonly error: unknown }
  | { readonly type: "script:answered"; readonly answer: ScriptAnswer }
  | { readonly type: "call:start"; readonly call: ToolCall }
  | { readonly type: "call:success"; readonly call: ToolCall; readonly json?: string }
  | {
      readonly type: "call:failure";
      readonly call: ToolCall;
      readonly code: Failure["code"] | "CANCELLED";
      readonly outcome: FailedOutcome;
    }
  | { readonly type: "call:replayed"; readonly call: ToolCall; readonly code: Failure["code"] | undefined }
  /** A call of `code_execution` that reached no tool. */
  | {
      readonly type: "call:refused";
      readonly server: string;
      readonly tool: string;
      readonly input: unknown;
      readonly code: string;
    }
  | {
      readonly type: "access:refused";
      readonly name: string;
      readonly code: "SELF_REFERENCE" | "ACCESS_DENIED" | "NOT_READ_ONLY";
      readonly reason: string;
    }
  | {
      readonly type: "pattern";
      readonly pattern: string;
      readonly description: string;
      readonly toolName: string;
      readonly blocked: boolean;
    }
  | {
      readonly type: "approval";
      readonly step: "requested" | "unavailable" | ApprovalAnswer;
      readonly asked?: Asked;
      /** One for each call. */
      readonly toolNames: readonly string[];
    }
  | {
      readonly type: "run:start";
      readonly metaTool: string;
      readonly how: "started" | "resumed" | "edited" | "answered";
      readonly input: { readonly script: string; readonly input?: unknown };
    }
  /** The request's part of the run is over. */
  | {
      readonly type: "run:end";
      readonly outcome: { readonly value: unknown } | RunFailure | "paused" | "interrupted";
      readonly replayed?: number;
    }
  | { readonly type: "run:saved" }
  | { readonly type: "run:resumed"; readonly edited: boolean };
