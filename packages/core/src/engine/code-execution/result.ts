// The result of code_execution. Its codes and fixed messages are mcpproxy's, which clients' programs match.
import { errorEntry } from "../../model/errors.js";
import type { ScriptEnd } from "../../model/script-end.js";
import type { PlanReport } from "../../runs/plan.js";
import type { Receipt } from "../../runs/receipt.js";
import type { Omission } from "../../script/observations.js";

/**
 * What `CodeCallRuntime.runCode` gives: the script's value, or why there is none. A run that can go on adds its `runId`
 * and `writes`. A failure after writes, and a write in doubt, add `writes` too.
 */
export type CodeResult = Partial<Receipt> & {
  /** What tools sent that `callTool` did not give the script. */
  readonly omitted?: readonly Omission[];
  /** Set when something was left out, rounded or turned into null. */
  readonly hint?: string;
  /** Set for a dry run, whose `value` is null. */
  readonly plan?: PlanReport;
} & (
    | { readonly ok: true; readonly value: unknown }
    | {
        readonly ok: false;
        readonly error: {
          readonly code: string;
          readonly message: string;
          readonly stack: string;
          readonly details?: { readonly retryAfterSeconds: number };
        };
      }
  );

const NOT_JSON = "Result contains non-JSON-serializable values (functions, circular references, etc.)";
const NO_VALUE = "The script has no value. End it with an expression, or with `return` and the answer";

export function failure(code: string, message: string, stack = "", retryAfterSeconds?: number): CodeResult {
  return { ok: false, error: { code, message, stack, ...(retryAfterSeconds && { details: { retryAfterSeconds } }) } };
}

export function resultOf(end: ScriptEnd): CodeResult {
  switch (end.kind) {
    case "returned":
      return end.value === undefined ? failure("SERIALIZATION_ERROR", NO_VALUE) : { ok: true, value: end.value };
    case "unserializable":
      return failure("SERIALIZATION_ERROR", NOT_JSON);
    case "syntax":
      return failure("SYNTAX_ERROR", `SyntaxError: ${end.reason} (${end.line}:${end.column})`);
    case "refused": {
      const issues = end.issues
        .map(({ text, line }) => `${text.replace("callTool", "call_tool")} (line ${line})`)
        .join("\n");
      return end.issues[0]?.code === "COMPILER_FAILED"
        ? failure("EXECUTION_FAILED", issues)
        : failure("SYNTAX_ERROR", `SyntaxError: ${issues}`);
    }
    case "threw": {
      const message = end.name === undefined ? end.message : `${end.name}: ${end.message}`;
      const frames = end.frames.map(({ line, column }) => `    at <eval>:${line}:${column}`);
      return failure("RUNTIME_ERROR", message, [message, ...frames].join("\n"));
    }
    case "tool":
      return failure("RUNTIME_ERROR", end.error.message);
    case "stopped":
      return failure(
        errorEntry(end.error.code)?.inCodeExecution ?? "RUNTIME_ERROR",
        end.error.message,
        "",
        end.error.retryAfterSeconds,
      );
    case "timeout":
      return failure("TIMEOUT", "JavaScript execution timed out");
  }
}
