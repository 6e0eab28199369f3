// The code of a failure tells a run's journal whether the call may have taken effect. `REQUEST_TIMEOUT`, `CANCELLED`,
// `CONNECTION_CLOSED` and `INVALID_RESULT` leave that open. Any other says that it did not, so it is used only when
// that is certain, and has no `cause` in which the journal could find one of the four.
import { ProtocolError, SdkError, SdkErrorCode, type Client, type Tool } from "@modelcontextprotocol/client";
import { CancelledError, PublicMcpError, type CallToolResult, type ToolContext } from "codecall/host";
import { systemCodeOf } from "../text.js";
import { httpStatusOf } from "./problem.js";

/** The JSON-RPC code that stands in for an answer whose HTTP stream was cut. */
export const STREAM_CUT = -32_099;
/** The JSON-RPC code that stands in for an answer that could not be read. */
export const UNREADABLE_ANSWER = -32_098;
/** What a proxy answers when it gave up waiting: the first SDK's timeout, and a cancellation. */
const GAVE_UP = new Set<unknown>([-32_001, -32_800]);
/** Statuses below 500 that may follow the work: "see other", and a proxy's timeouts. */
const AFTER_WORK = new Set([303, 408, 499]);
const NEVER_CONNECTED = new Set(["ECONNREFUSED", "ENOTFOUND", "EAI_AGAIN", "UND_ERR_CONNECT_TIMEOUT"]);

export interface UpstreamCall {
  readonly server: string;
  readonly tool: Tool;
  readonly input: Record<string, unknown>;
  readonly context: Pick<ToolContext, "signal" | "progress">;
  readonly timeoutMs: number;
}

export function unavailable(server: string, why: string): PublicMcpError {
  return new PublicMcpError(
    `The server "${server}" is unavailable: ${why}. The call was not made.`,
    "UPSTREAM_UNAVAILABLE",
    503,
  );
}

/** Sends one call, once. Nothing of the caller but its arguments goes with it. */
export async function callUpstream(client: Client, call: UpstreamCall): Promise<CallToolResult> {
  const { tool, input, context, timeoutMs } = call;
  try {
    return await client.callTool(
      { name: tool.name, arguments: input },
      {
        signal: context.signal,
        timeout: timeoutMs,
        onprogress: ({ progress, total, message }) => void context.progress(progress, total, message),
        // With its output schema, the client would throw away a result that does not fit after the work was done.
        toolDefinition: { name: tool.name, inputSchema: tool.inputSchema },
      },
    );
  } catch (error) {
    throw failureOf(error, call);
  }
}

function failureOf(cause: unknown, { server, tool, context, timeoutMs }: UpstreamCall): PublicMcpError {
  const inDoubt = (what: string, code: string): PublicMcpError =>
    new PublicMcpError(`${what}. The call to "${tool.name}" may have taken effect.`, code, 502, { cause });
  if (context.signal.aborted) return new CancelledError(tool.name, cause);
  const code = cause instanceof SdkError || cause instanceof ProtocolError ? cause.code : undefined;
  if (code === SdkErrorCode.InvalidResult || code === UNREADABLE_ANSWER)
    return inDoubt(`The server "${server}" sent an answer that is not a tool result`, "INVALID_RESULT");
  if (cause instanceof ProtocolError && GAVE_UP.has(code))
    return inDoubt(`The server "${server}" gave up: ${cause.message}`, "REQUEST_TIMEOUT");
  // A proxy on the SDK's first version reports the loss of its own connection as an answer.
  if (cause instanceof ProtocolError && cause.code !== STREAM_CUT && !cause.message.endsWith("Connection closed"))
    return new PublicMcpError(cause.message, "UPSTREAM_ERROR", 502);

  const status = httpStatusOf(cause);
  if (status === 401) return unavailable(server, "it no longer accepts the gateway's credentials (HTTP 401)");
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
