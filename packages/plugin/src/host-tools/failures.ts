import { categoryOf, invalidInput, messageOf, type FailedOutcome } from "#core/sources";
import { explainIssues } from "#schema";
import type { Tool } from "codecall/core";
import { InvalidInputError, McpError, PublicMcpError, RateLimitError, ToolExecutionError } from "codecall/host";
import { wordedProblem } from "../json-schemas.js";

/** Carries the failure of a mounted source through the host's flow. */
export class SourceError extends PublicMcpError {
  constructor(readonly outcome: FailedOutcome) {
    super(outcome.message ?? "", outcome.code, 502, { cause: outcome.cause });
  }
}

/** What the tool threw. The host's wrapping has the tool's name in its message, which might hold any word. */
export function unwrapped(error: unknown): unknown {
  return error instanceof ToolExecutionError ? error.cause : error;
}

/** An error of the host's flow, as a failure that had no effect. */
export function failureOfError(error: unknown, call?: { tool: Tool; input: Record<string, unknown> }): FailedOutcome {
  if (error instanceof SourceError) return { ...error.outcome, effect: "none", cause: error };
  if (error instanceof InvalidInputError && call) {
    const { tool, input } = call;
    const { issues, message } = error;
    const why = issues.length > 0 ? (wordedProblem(issues) ?? explainIssues(tool.inputSchema, input, issues)) : message;
    return { ...invalidInput(tool.name, why), cause: error };
  }
  const known = error instanceof McpError ? error : undefined;
  return {
    kind: "failure",
    effect: "none",
    category: categoryOf(messageOf(unwrapped(error))),
    code: known?.code ?? "SERVER_ERROR",
    message: known?.isPublic ? known.publicMessage : undefined,
    retryAfterSeconds: error instanceof RateLimitError ? error.retryAfterSeconds : undefined,
    cause: error,
  };
}
