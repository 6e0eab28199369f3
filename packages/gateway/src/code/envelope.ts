// The result of code_execution. Its codes and fixed messages are mcpproxy's, which clients' programs match.
import type { Ending } from "#plugin";

export type Envelope =
  | { readonly ok: true; readonly value: unknown }
  | { readonly ok: false; readonly error: { readonly code: string; readonly message: string; readonly stack: string } };

/** The gateway's own fault, not the script's. */
export const FAULT = "EXECUTION_FAILED";

const NOT_JSON = "Result contains non-JSON-serializable values (functions, circular references, etc.)";
const BREACH_CODES: Record<string, string> = {
  MAX_TOOL_CALLS_EXCEEDED: "MAX_TOOL_CALLS_EXCEEDED",
  SERVER_NOT_ALLOWED: "SERVER_NOT_ALLOWED",
  RESULT_SIZE: "SERIALIZATION_ERROR",
  CANCELLED: "CANCELLED",
  RUN_NOT_FOUND: "RUN_NOT_FOUND",
  RUN_BUSY: "RUN_BUSY",
  RUN_UNREADABLE: "RUN_UNREADABLE",
  RUN_STORE_UNAVAILABLE: FAULT,
  SANDBOX_BUSY: FAULT,
  SANDBOX_CRASHED: FAULT,
  INTERNAL_ERROR: FAULT,
};

export function failure(code: string, message: string, stack = ""): Envelope {
  return { ok: false, error: { code, message, stack } };
}

export function envelopeOf(ending: Ending): Envelope {
  switch (ending.kind) {
    case "returned":
      return ending.value === undefined ? failure("SERIALIZATION_ERROR", NOT_JSON) : { ok: true, value: ending.value };
    case "unserializable":
      return failure("SERIALIZATION_ERROR", NOT_JSON);
    case "syntax":
      return failure("SYNTAX_ERROR", `SyntaxError: ${ending.reason} (${ending.line}:${ending.column})`);
    case "refused": {
      const issues = ending.issues
        .map(({ text, line }) => `${text.replace("callTool", "call_tool")} (line ${line})`)
        .join("\n");
      return ending.issues[0]?.code === "COMPILER_FAILED"
        ? failure(FAULT, issues)
        : failure("SYNTAX_ERROR", `SyntaxError: ${issues}`);
    }
    case "threw": {
      const message = ending.name === undefined ? ending.message : `${ending.name}: ${ending.message}`;
      const frames = ending.frames.map(({ line, column }) => `    at <eval>:${line}:${column}`);
      return failure("RUNTIME_ERROR", message, [message, ...frames].join("\n"));
    }
    case "tool":
      return failure("RUNTIME_ERROR", ending.error.message);
    case "stopped":
      return failure(BREACH_CODES[ending.breach.code] ?? "RUNTIME_ERROR", ending.breach.message);
    case "timeout":
      return failure("TIMEOUT", "JavaScript execution timed out");
  }
}
