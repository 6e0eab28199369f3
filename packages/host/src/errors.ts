import type { CallToolResult, InputRequiredResult } from "@modelcontextprotocol/server";
import type { z } from "zod";
import { isProduction } from "#host/platform";
import { randomHex } from "./random.js";

/** The base of the host's failures. Its message is the operator's, unless the subclass is public. */
export class McpError extends Error {
  /** Whether `message` was written for the client. */
  readonly isPublic: boolean = false;
  readonly code: string;
  readonly statusCode: number;

  constructor(message: string, code = "SERVER_ERROR", statusCode = 500, options?: ErrorOptions) {
    super(message, options);
    this.name = new.target.name;
    this.code = code;
    this.statusCode = statusCode;
  }

  /** Ties what the client saw to the line in the server's log. */
  get errorId(): string {
    return errorIdOf(this);
  }

  /** Text that is safe to show to anyone, whatever `NODE_ENV` says. */
  get publicMessage(): string {
    return this.isPublic
      ? this.message
      : `Internal FrontMCP error. Please contact support with error ID: ${this.errorId}`;
  }
}

/** A failure whose message and code reach the client, in production too. */
export class PublicMcpError extends McpError {
  override readonly isPublic: boolean = true;

  constructor(message: string, code = "PUBLIC_ERROR", statusCode = 400, options?: ErrorOptions) {
    super(message, code, statusCode, options);
  }
}

export class ToolNotFoundError extends PublicMcpError {
  constructor(name: string) {
    super(`Tool "${name}" not found`, "TOOL_NOT_FOUND", 404);
  }
}

export class ResourceNotFoundError extends PublicMcpError {
  readonly uri: string;

  constructor(uri: string) {
    super(`Resource not found: ${uri}`, "RESOURCE_NOT_FOUND", 404);
    this.uri = uri;
  }
}

export class InvalidInputError extends PublicMcpError {
  readonly issues: readonly z.core.$ZodIssue[];

  constructor(message = "Invalid tool input", issues: readonly z.core.$ZodIssue[] = []) {
    super(issues.length === 0 ? message : `${message}\nDetails: ${issuesAsJson(issues)}`, "INVALID_INPUT");
    this.issues = issues;
  }
}

export class RateLimitError extends PublicMcpError {
  readonly retryAfterSeconds: number | undefined;

  constructor(retryAfterSeconds?: number) {
    const advice = retryAfterSeconds === undefined ? "" : `. Retry after ${retryAfterSeconds} seconds`;
    super(`Rate limit exceeded${advice}`, "RATE_LIMIT_EXCEEDED", 429);
    this.retryAfterSeconds = retryAfterSeconds;
  }
}

export class AuthorityDeniedError extends PublicMcpError {
  constructor(fullName: string, reason: string) {
    super(`Access denied to Tool "${fullName}": ${reason}`, "AUTHORITY_DENIED", 403);
  }
}

export class ExecutionTimeoutError extends PublicMcpError {
  constructor(name: string, timeoutMs: number) {
    super(`Execution of "${name}" timed out after ${timeoutMs}ms`, "EXECUTION_TIMEOUT", 408);
  }
}

export class ConcurrencyLimitError extends PublicMcpError {
  constructor(name: string, maxConcurrent: number) {
    super(`Concurrency limit reached for "${name}" (max: ${maxConcurrent})`, "CONCURRENCY_LIMIT", 429);
  }
}

/** The call's signal was aborted, before the tool began or while it ran. */
export class CancelledError extends PublicMcpError {
  constructor(name: string, cause?: unknown) {
    super(`The call to "${name}" was cancelled`, "CANCELLED", 499, { cause });
  }
}

/** A tool asked the user a question, and its caller is code, which cannot answer. */
export class InputRequiredError extends PublicMcpError {
  /** What the tool returned. */
  readonly request: InputRequiredResult;

  constructor(name: string, request: InputRequiredResult) {
    super(`Tool "${name}" asks the user for input, which only a client's own call can answer`, "INPUT_REQUIRED");
    this.request = request;
  }
}

/** Wraps what a tool's `execute` threw, which is its `cause`. */
export class ToolExecutionError extends McpError {
  constructor(name: string, cause: unknown) {
    super(`Tool "${name}" execution failed: ${messageOf(cause)}`, "TOOL_EXECUTION_ERROR", 500, { cause });
  }
}

export class InvalidOutputError extends McpError {
  constructor(problem: string, options?: ErrorOptions) {
    super(`Tool output validation failed (${problem})`, "INVALID_OUTPUT", 500, options);
  }

  override get publicMessage(): string {
    return "Output validation failed. Please contact support.";
  }
}

/** What a client sees of a failure: never a stack, and in production no internal error's text. */
export function errorResult(error: unknown): CallToolResult {
  const { text, ...meta } = clientView(error);
  return { content: [{ type: "text", text }], isError: true, _meta: { ...meta, timestamp: new Date().toISOString() } };
}

export function clientView(error: unknown): { text: string; errorId: string; code: string } {
  const known = error instanceof McpError ? error : new McpError(messageOf(error));
  if (known !== error) errorIds.set(known, errorIdOf(error));
  const text = known.isPublic || isProduction() ? known.publicMessage : known.message;
  return { text, errorId: known.errorId, code: known.code };
}

const errorIds = new WeakMap<object, string>();

export function errorIdOf(error: unknown): string {
  if (typeof error !== "object" || error === null) return `err_${randomHex(8)}`;
  let id = errorIds.get(error);
  if (id === undefined) errorIds.set(error, (id = `err_${randomHex(8)}`));
  return id;
}

export function messageOf(error: unknown): string {
  if (typeof error !== "object" || error === null) return String(error);
  return "message" in error && typeof error.message === "string" ? error.message : "an object with no message";
}

export function asError(thrown: unknown): Error {
  return thrown instanceof Error ? thrown : new Error(messageOf(thrown), { cause: thrown });
}

function issuesAsJson(issues: readonly z.core.$ZodIssue[]): string {
  return JSON.stringify(issues, (_key, value: unknown) => (typeof value === "bigint" ? String(value) : value), 2);
}
