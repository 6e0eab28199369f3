// The one place that tells, for MCP, whether a failed call may have taken effect. It says `none` only when that is
// certain.
import { cancelledCall, failed, invalidInput, readsAsInterruption, reportedFailure, unavailable } from "#core/sources";
import type { FailedOutcome } from "#core/sources";
import { checkArguments, replaceLongIntegers } from "#schema";
import { ProtocolError, SdkError, SdkErrorCode, type Client, type Tool as McpTool } from "@modelcontextprotocol/client";
import type { CallContext, CallOutcome, Tool } from "codecall/core";
import { markLongIntegers } from "./exact-integers.js";
import { httpStatusOf, loginProblemOf, phraseOf } from "./problem.js";
import { systemCodeOf } from "./system-errors.js";

/** The JSON-RPC code that stands in for an answer whose HTTP stream was cut. */
export const STREAM_CUT = -32_099;
/** The JSON-RPC code that stands in for an answer that could not be read. */
export const UNREADABLE_ANSWER = -32_098;
const INVALID_PARAMS = -32_602;
/** What a proxy answers when it gave up waiting: the first SDK's timeout, and a cancellation. */
const GAVE_UP = new Set<unknown>([-32_001, -32_800]);
/** Statuses below 500 that may follow the work: "see other", and a proxy's timeouts. */
const AFTER_WORK = new Set([303, 408, 499]);
const NEVER_CONNECTED = new Set(["ECONNREFUSED", "ENOTFOUND", "EAI_AGAIN", "UND_ERR_CONNECT_TIMEOUT"]);

interface ServerCall {
  readonly server: string;
  readonly tool: McpTool;
  readonly input: Record<string, unknown>;
  readonly context: Pick<CallContext, "signal" | "progress" | "idempotencyKey">;
  readonly timeoutMs: number;
}

/** The failure of a call whose arguments plainly do not fit. Every finer rule is the server's to apply. */
export function refuseArguments(
  { name, inputSchema }: Tool,
  input: Record<string, unknown>,
): FailedOutcome | undefined {
  const mistake = checkArguments(inputSchema, replaceLongIntegers(inputSchema, input, Number));
  return mistake === undefined ? undefined : invalidInput(name, mistake);
}

/** Sends one call, once. Nothing of the caller but its arguments and its key goes with it. */
export async function callServer(client: Client, call: ServerCall): Promise<CallOutcome> {
  const { tool, input, context, timeoutMs } = call;
  const { idempotencyKey } = context;
  try {
    const result = await client.callTool(
      {
        name: tool.name,
        arguments: markLongIntegers(tool.inputSchema, input),
        ...(idempotencyKey && { _meta: { idempotencyKey } }),
      },
      {
        signal: context.signal,
        timeout: timeoutMs,
        onprogress: ({ progress, total, message }) => context.progress(progress, total, message),
        // With its output schema, the client would throw away a result that does not fit after the work was done.
        toolDefinition: { name: tool.name, inputSchema: tool.inputSchema },
      },
    );
    return result.isError ? reportedFailure(result) : { kind: "result", result };
  } catch (cause) {
    return { ...failureOf(cause, call), cause };
  }
}

function failureOf(cause: unknown, { server, tool, context, timeoutMs }: ServerCall): FailedOutcome {
  const inDoubt = (what: string, code: "INVALID_RESULT" | "REQUEST_TIMEOUT" | "CONNECTION_CLOSED"): FailedOutcome =>
    failed("unknown", code, `${what}. The call to "${tool.name}" may have taken effect.`);
  if (context.signal.aborted) return cancelledCall(tool.name, "unknown");
  const code = cause instanceof SdkError || cause instanceof ProtocolError ? cause.code : undefined;
  if (code === SdkErrorCode.InvalidResult || code === UNREADABLE_ANSWER)
    return inDoubt(`The server "${server}" sent an answer that is not a tool result`, "INVALID_RESULT");
  if (cause instanceof ProtocolError && GAVE_UP.has(code))
    return inDoubt(`The server "${server}" gave up: ${cause.message}`, "REQUEST_TIMEOUT");
  // A proxy on the SDK's first version reports the loss of its own connection as an answer.
  if (cause instanceof ProtocolError && cause.code !== STREAM_CUT && !cause.message.endsWith("Connection closed"))
    return {
      ...failed(
        code !== INVALID_PARAMS && readsAsInterruption(cause.message) ? "unknown" : "none",
        "UPSTREAM_ERROR",
        cause.message,
      ),
      details: cause.data,
    };

  const login = loginProblemOf(cause);
  if (login) return unavailable(server, phraseOf(login));
  const status = httpStatusOf(cause);
  if (status === 401) return unavailable(server, "it no longer accepts our credentials (HTTP 401)");
  if (status !== undefined && status < 500 && !AFTER_WORK.has(status))
    return unavailable(server, `it refused the request with HTTP ${status}`);
  if (NEVER_CONNECTED.has(systemCodeOf(cause) ?? "")) return unavailable(server, "it cannot be reached");

  if (code === SdkErrorCode.RequestTimeout)
    return inDoubt(`The server "${server}" timed out after ${timeoutMs} ms`, "REQUEST_TIMEOUT");
  return inDoubt(
    `The connection to the server "${server}" was lost${status ? ` (HTTP ${status})` : ""}`,
    "CONNECTION_CLOSED",
  );
}
