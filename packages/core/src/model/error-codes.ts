// The one catalogue of error codes. Results take their hints and names from it, and the manual its tables.

/** What `ERROR_CODES` says of one code. */
export interface ErrorInfo {
  /** What happened, and what an operator can do about it. */
  readonly meaning: string;
  /** What a failed script's result tells the model, under `vm.diagnostics`. */
  readonly hint?: string;
  /**
   * - `safe`: nothing was done, and the same request may succeed later.
   * - `change`: nothing was done, and the same request would fail again.
   * - `resume`: the script's earlier calls stand, so send it with `resume`, if there is a `runId`.
   * - `check`: it may have taken effect, so find out before you send it again.
   */
  readonly retry: "safe" | "change" | "resume" | "check";
}

export interface ErrorEntry extends ErrorInfo {
  /** The error's `name` in a result of execute, where it has one of its own. */
  readonly name?: string;
  /** The code under which `code_execution` reports a script that it ended. Default: `RUNTIME_ERROR`. */
  readonly inCodeExecution?: string;
}

/** For a failure that is the tool's own answer, whatever code it gave. */
export const CATCH_HINT = "To go on past a failed call, catch the error or pass { throwOnError: false }.";

/** One call failed. A script can catch these. */
const CALL = {
  ACCESS_DENIED: {
    meaning: "The name is misspelt, outside `allowedTools`, or refused by policy. The audit event says which.",
    retry: "change",
  },
  SELF_REFERENCE: {
    meaning: "The call names one of CodeCall's own tools.",
    hint: "Call that tool from the client. In a script, getTool(name) gives a tool's schema.",
    retry: "change",
  },
  NOT_READ_ONLY: {
    meaning: "A query called a tool without `readOnlyHint`. Use execute, or name the tool in `read_only_tools`.",
    retry: "change",
  },
  INVALID_INPUT: {
    meaning: "The arguments do not fit the tool's schema.",
    hint: "Fix the arguments as the message says.",
    retry: "change",
  },
  INVALID_OUTPUT: { meaning: "The tool ran, and its result does not fit its schema or is not JSON.", retry: "check" },
  INEXACT_NUMBER: {
    meaning: "The arguments hold a long integer that has been rounded, or that the tool's connection would round.",
    hint: "JSON.parse and Number round long integers. parseLiteral(text) keeps them as strings.",
    retry: "change",
  },
  EXECUTION: { meaning: "The tool failed, and gave no code of its own.", hint: CATCH_HINT, retry: "check" },
  NOT_FOUND: { meaning: 'The same, with "not found" in its message.', hint: CATCH_HINT, retry: "change" },
  TIMEOUT: {
    meaning: 'The same, with "timeout" or "timed out" in its message. Also a `code_execution` that ran out of time.',
    retry: "check",
  },
  EXECUTION_TIMEOUT: { meaning: "The call outlasted the tool's `timeout`, or the preset's.", retry: "check" },
  TOOL_NOT_FOUND: { meaning: "A client called a tool that is not listed, or the tool has gone.", retry: "change" },
  AUTHORITY_DENIED: { meaning: "The tool's `authorities` refuse this caller these arguments.", retry: "change" },
  RATE_LIMIT_EXCEEDED: {
    meaning: "The tool's `rateLimit`, the server's `throttle` or `vm.callsPerMinute` is used up.",
    hint: "Wait for details.retryAfterSeconds, and make fewer calls at once.",
    retry: "safe",
  },
  RATE_LIMIT_UNAVAILABLE: { meaning: "Redis is down, so the rate limit cannot be counted.", retry: "safe" },
  CONCURRENCY_LIMIT: { meaning: "The tool's `concurrency` has no free slot.", retry: "safe" },
  INPUT_REQUIRED: { meaning: "The tool asks the user a question, which a script cannot wait for.", retry: "check" },
  URL_REQUIRED: { meaning: "The user must first open the address in the message.", retry: "change" },
  QUESTION_NOT_FOUND: { meaning: "A tool's question has expired, or was answered before.", retry: "check" },
  APPROVAL_DECLINED: {
    meaning: "A person declined the call.",
    hint: "Do not retry the call unless the user asks for it.",
    retry: "change",
  },
  APPROVAL_UNAVAILABLE: {
    meaning: 'Nobody could be asked. Add `"console"` to `approvals.via`, or set `approvals.ask`.',
    hint: "Tell the user that the call needs an approval which this client could not give. No change to the script helps.",
    retry: "safe",
  },
  WRITE_UNKNOWN: {
    meaning: "The same write was sent earlier in the run and its outcome is unknown, so it was not sent again.",
    hint: "To go on without this call, catch the error or leave the call out, and resume.",
    retry: "check",
  },
  RESULT_NOT_KEPT: {
    meaning: "The write was done earlier in the run, with a result too large to keep.",
    retry: "check",
  },
  NOT_SENT: { meaning: "In `writes`: the script ended before this write was sent.", retry: "safe" },
  UPSTREAM_ERROR: { meaning: "An MCP server answered with an error.", hint: CATCH_HINT, retry: "check" },
  HTTP_ERROR: {
    meaning: "An API answered with an error, or a redirect that is not followed. `details.status` has the status.",
    hint: CATCH_HINT,
    retry: "check",
  },
  UPSTREAM_UNAVAILABLE: {
    meaning: "A server is down or needs a login. `codecall doctor` says why.",
    retry: "safe",
  },
  REQUEST_TIMEOUT: { meaning: "A server, or a proxy before it, did not answer in time.", retry: "check" },
  CONNECTION_CLOSED: { meaning: "The connection to a server was lost during the call.", retry: "check" },
  INVALID_RESULT: { meaning: "An MCP server's answer is not a tool result, or an API's is too large.", retry: "check" },
  queue_full: {
    meaning: "A server has as many calls as it may, and its queue is full.",
    retry: "safe",
  },
  queue_timeout: {
    meaning: "The call waited too long in a server's queue.",
    retry: "safe",
  },
} as const satisfies Record<string, ErrorEntry>;

/** The whole script ended. It cannot catch these. */
const SCRIPT = {
  SCRIPT_SIZE: {
    meaning: "The script is longer than `sidecar.maxScriptLengthWhenDisabled`.",
    retry: "change",
    name: "ScriptTooLargeError",
  },
  MAX_STEPS: {
    meaning: "It made more calls than `vm.maxSteps`.",
    hint: "Check that each loop ends, and prefer tools that take a list.",
    retry: "resume",
  },
  MAX_OPERATIONS: {
    meaning: "It logged or called `getTool` too often.",
    hint: "Log a summary rather than every item.",
    retry: "resume",
  },
  MAX_TIMERS: { meaning: "It had too many timers at once.", retry: "resume" },
  OPERATION_RATE: { meaning: "It went faster than `vm.maxOperationsPerSecond`.", retry: "resume" },
  DIALECT_LIMIT: { meaning: "It passed a limit of its dialect, such as a loop's iterations.", retry: "resume" },
  CALL_INPUT: {
    meaning: "A call's arguments are over `vm.maxCallInputBytes`, or nest too deep.",
    hint: "Send the data in smaller parts.",
    retry: "resume",
  },
  CALL_RESULT: {
    meaning: "A call's result is over `vm.maxCallResultBytes`, or nests too deep. The call was made.",
    hint: "Ask the tool for less, with its own filter or paging.",
    retry: "resume",
  },
  MEMORY: {
    meaning: "It used more than `vm.memoryMb`.",
    hint: "Keep running totals rather than every record, and work a page at a time.",
    retry: "resume",
    name: "MemoryLimitError",
  },
  RESULT_SIZE: {
    meaning: "The value that it returned is too large to leave the sandbox.",
    hint: "Filter, count or slice in the script.",
    retry: "resume",
    name: "MemoryLimitError",
    inCodeExecution: "SERIALIZATION_ERROR",
  },
  STORE_LIMIT: {
    meaning: "It passed a limit of `store` or `load`.",
    hint: "Keep only what the next script needs, under a few keys.",
    retry: "resume",
  },
  STALLED: {
    meaning: "It awaits a promise that nothing will settle.",
    hint: "Check that every `new Promise` calls resolve or reject.",
    retry: "resume",
  },
  SUSPICIOUS_PATTERN: {
    meaning: "Its calls matched a pattern. Split the work, or set `vm.patterns`.",
    retry: "resume",
  },
  SIDECAR: { meaning: "It passed a limit of the `sidecar`, or misused a reference.", retry: "resume" },
  CANCELLED: {
    meaning: "The client cancelled, or the server shut down. Also a call that was cut off.",
    retry: "check",
    name: "AbortError",
    inCodeExecution: "CANCELLED",
  },
  SANDBOX_BUSY: {
    meaning: "The sandbox is full, or could not start the script in time. Try again, or raise its limits.",
    hint: "Send it again after details.retryAfterSeconds.",
    retry: "safe",
    name: "SandboxBusyError",
    inCodeExecution: "EXECUTION_FAILED",
  },
  SANDBOX_CRASHED: {
    meaning: "Its process was killed, most often by the system for memory. The next script gets a new one.",
    retry: "resume",
    name: "SandboxCrashError",
    inCodeExecution: "EXECUTION_FAILED",
  },
  INTERNAL_ERROR: {
    meaning: "A fault of CodeCall's own. The log says why.",
    retry: "resume",
    inCodeExecution: "EXECUTION_FAILED",
  },
  APPROVAL_PENDING: {
    meaning: "A person has not answered yet, or the client will ask no more in this request.",
    retry: "resume",
  },
  RUN_INTERRUPTED: {
    meaning:
      "An earlier run with the same script or write made writes, and then paused or lost its reply. This one was stopped.",
    retry: "resume",
    name: "RunError",
    inCodeExecution: "RUN_INTERRUPTED",
  },
  RUN_DIVERGED: {
    meaning:
      "A resumed script would send a write that might stand in for a finished one. Send one that does what is left.",
    retry: "check",
    name: "RunError",
    inCodeExecution: "RUN_DIVERGED",
  },
  RUN_FULL: { meaning: "The run has recorded as many calls as it can. Split the work.", retry: "check" },
  RUN_NOT_FOUND: {
    meaning: "The run has expired, was pushed out of a full store, or is another caller's.",
    retry: "check",
    name: "RunError",
    inCodeExecution: "RUN_NOT_FOUND",
  },
  RUN_BUSY: {
    meaning: "Another request holds the run, or took it over. Wait until that one has ended.",
    retry: "resume",
    name: "RunError",
    inCodeExecution: "RUN_BUSY",
  },
  RUN_STORE_UNAVAILABLE: {
    meaning: "The run store is down, so no write is made that it should have recorded.",
    retry: "resume",
    name: "RunError",
    inCodeExecution: "EXECUTION_FAILED",
  },
  RUN_UNREADABLE: {
    meaning: "The stored run is damaged, or is in a later format than this version reads.",
    retry: "check",
    name: "RunError",
    inCodeExecution: "RUN_UNREADABLE",
  },
} as const satisfies Record<string, ErrorEntry>;

/** Only `code_execution` and its routes give these. */
const CODE_EXECUTION = {
  SYNTAX_ERROR: { meaning: "The script does not parse, or uses something that is refused.", retry: "change" },
  RUNTIME_ERROR: { meaning: "The script threw, or met a limit that has no code here.", retry: "check" },
  SERIALIZATION_ERROR: { meaning: "The script's value is missing, too large, or not plain JSON.", retry: "check" },
  MAX_TOOL_CALLS_EXCEEDED: {
    meaning: "The script made more calls than `max_tool_calls`.",
    retry: "check",
    inCodeExecution: "MAX_TOOL_CALLS_EXCEEDED",
  },
  SERVER_NOT_ALLOWED: {
    meaning: "The script called a server outside `allowed_servers`.",
    retry: "check",
    inCodeExecution: "SERVER_NOT_ALLOWED",
  },
  INVALID_ARGS: { meaning: "`call_tool` or `call_tools` was given the wrong arguments.", retry: "change" },
  EXECUTION_FAILED: { meaning: "The fault is the gateway's, not the script's.", retry: "check" },
  FEATURE_DISABLED: { meaning: "Scripts are switched off. See `enable_code_execution`.", retry: "change" },
  INVALID_REQUEST: { meaning: "A field is wrong, or not exactly one of `code` and `script` is set.", retry: "change" },
  INVALID_LANGUAGE: { meaning: "`language` is unknown, or is not that of the stored script.", retry: "change" },
  INVALID_SCRIPT_NAME: { meaning: "A stored script's name has a character that it may not.", retry: "change" },
  SCRIPT_NOT_FOUND: { meaning: "No stored script has that name. The message lists those that exist.", retry: "change" },
  SCRIPT_UNUSABLE: { meaning: "The stored script is ambiguous, empty, too large or unreadable.", retry: "change" },
  UNAUTHORIZED: { meaning: "The HTTP request lacks the API key.", retry: "change" },
  METHOD_NOT_ALLOWED: { meaning: "The route takes another HTTP method.", retry: "change" },
} as const satisfies Record<string, ErrorEntry>;

/** The host gives these to a client. */
const HOST = {
  PUBLIC_ERROR: { meaning: "A tool threw a `PublicMcpError` with no code of its own.", retry: "check" },
  TOOL_EXECUTION_ERROR: { meaning: "A tool threw another error. The log has it, under its `errorId`.", retry: "check" },
  SERVER_ERROR: { meaning: "A hook or the host failed. The log has it, under its `errorId`.", retry: "check" },
  NESTING_LIMIT: { meaning: "Tools call each other too many levels deep.", retry: "check" },
  RESOURCE_NOT_FOUND: { meaning: "No resource has that URI.", retry: "change" },
  PROMPT_NOT_FOUND: { meaning: "No prompt has that name.", retry: "change" },
  RESULT_TOO_LARGE: { meaning: "The tool ran, and its result is too large for a client on stdio.", retry: "check" },
  PAYLOAD_TOO_LARGE: { meaning: "The body of the HTTP request is too large. Nothing was run.", retry: "change" },
  AUTH_UNAVAILABLE: {
    meaning: "The token cannot be checked now, as when its issuer's keys cannot be fetched.",
    retry: "safe",
  },
  SERVER_BUSY: { meaning: "The server holds as many open requests as its memory allows.", retry: "safe" },
  SHUTTING_DOWN: { meaning: "The server is draining, and takes no new request.", retry: "safe" },
} as const satisfies Record<string, ErrorEntry>;

export const ERROR_GROUPS = { CALL, SCRIPT, CODE_EXECUTION, HOST };

export const ERROR_TABLE = { ...CALL, ...SCRIPT, ...CODE_EXECUTION, ...HOST };

export type ErrorCode = keyof typeof ERROR_TABLE;

/** Every code that CodeCall gives, with its meaning and whether a retry is safe. A tool may have others of its own. */
export const ERROR_CODES: Readonly<Record<string, ErrorInfo | undefined>> = Object.freeze(
  Object.assign(Object.create(null), ERROR_TABLE),
);
