// The one place that tells, for MCP, whether a failed call may have taken effect. It says `none` only when that is
// certain.
import { cancelledCall, failed, invalidInput, readsAsInterruption, reportedFailure, unavailable } from "#core/sources";
import type { FailedOutcome } from "#core/sources";
import { checkArguments, isRecord, replaceLongIntegers } from "#schema";
import { ProtocolError, SdkError, SdkErrorCode, type Client } from "@modelcontextprotocol/client";
import type { SourceCallContext, CallOutcome, Tool } from "codecall/core";
import { inClientSpan } from "./client-span.js";
import { callResourceTool, type Asking, type ServerTool } from "./content.js";
import { markLongIntegers } from "../upstream/marked-integers.js";
import { exchange, type Answering } from "./exchange.js";
import type { Address, Command } from "./options.js";
import { loginProblemOf, phraseOf } from "../upstream/problem.js";
import { httpStatusOf } from "./problem.js";
import { CANNOT_WAIT, Unanswered, needsVisits } from "./questions.js";
import { isRefusal, neverConnected } from "../upstream/doubt.js";

/** The JSON-RPC code that stands in for an answer whose HTTP stream was cut. */
export const STREAM_CUT = -32_099;
/** The JSON-RPC code that stands in for an answer that could not be read. */
export const UNREADABLE_ANSWER = -32_098;
const INVALID_PARAMS = -32_602;
const MISSING_CAPABILITY = -32_021;
const URL_REQUIRED = -32_042;
/** What a proxy answers when it gave up waiting: the first SDK's timeout, and a cancellation. */
const GAVE_UP = new Set<unknown>([-32_001, -32_800]);

export interface ServerCall {
  readonly server: string;
  readonly tool: ServerTool;
  /** The name by which a model knows the tool. */
  readonly listedAs: string;
  readonly input: Record<string, unknown>;
  readonly context: Pick<SourceCallContext, "signal" | "progress" | "idempotencyKey" | "user" | "trace">;
  readonly timeoutMs: number;
  readonly target?: Command | Address;
  readonly answering?: Answering;
}

/** The failure of a call whose arguments plainly do not fit. Every finer rule is the server's to apply. */
export function refuseArguments(
  { name, inputSchema }: Tool,
  input: Record<string, unknown>,
): FailedOutcome | undefined {
  const mistake = checkArguments(inputSchema, replaceLongIntegers(inputSchema, input, Number));
  return mistake === undefined ? undefined : invalidInput(name, mistake);
}

/** Sends one call, once. Nothing of the caller but its arguments, its key and its trace goes with it. */
export async function callServer(client: Client, call: ServerCall): Promise<CallOutcome> {
  const { tool, input, context, timeoutMs, target, answering } = call;
  const { idempotencyKey, signal, trace: parent } = context;
  if (tool.resources) {
    const method = `resources/${tool.resources}`;
    return request(client, call, method, (asking) => callResourceTool(client, tool, input, asking));
  }
  return inClientSpan(client, { method: "tools/call", tool: tool.name, parent, target }, async (trace) => {
    let hasBegun = false;
    try {
      const _meta = { ...trace, ...(idempotencyKey && { idempotencyKey }) };
      const result = await exchange(client, {
        tool,
        params: { name: tool.name, arguments: markLongIntegers(tool.inputSchema, input), _meta },
        signal,
        deadline: performance.now() + timeoutMs,
        answering,
        onProgress: ({ progress, total, message }) => context.progress(progress, total, message),
        onBegun: () => (hasBegun = true),
      });
      return result.isError ? reportedFailure(result) : { kind: "result", result };
    } catch (cause) {
      const failure = failureOf(cause, call);
      return { ...(hasBegun ? afterStart(failure, cause, call) : failure), cause };
    }
  });
}

/** Sends a request that is no tool call, and tells its failures in the same words. Never rejects. */
export function request(
  client: Client,
  call: Omit<ServerCall, "input">,
  method: string,
  send: (asking: Asking) => Promise<CallOutcome>,
): Promise<CallOutcome> {
  const { context, target, timeoutMs: timeout } = call;
  return inClientSpan(client, { method, parent: context.trace, target }, (meta) =>
    send({ meta, signal: context.signal, timeout }).catch((cause: unknown) => ({ ...failureOf(cause, call), cause })),
  );
}

/** A later request of the call has failed. Even if that one was refused, the first was not. */
function afterStart(failure: FailedOutcome, cause: unknown, { server, tool }: ServerCall): FailedOutcome {
  if (failure.code !== "UPSTREAM_UNAVAILABLE") return { ...failure, effect: "unknown" };
  const status = httpStatusOf(cause);
  const lost = `The connection to the server "${server}" was lost${status ? ` (HTTP ${status})` : ""}`;
  return failed("unknown", "CONNECTION_CLOSED", `${lost}. The call to "${tool.name}" may have taken effect.`);
}

/** The failure of a tool that needs its user, who must open a page or could not be asked. */
function needsUser({ code, data }: ProtocolError, listedAs: string): FailedOutcome | undefined {
  const { elicitations, requiredCapabilities } = isRecord(data) ? data : ({} as Record<string, unknown>);
  if (code === MISSING_CAPABILITY && isRecord(requiredCapabilities) && requiredCapabilities.elicitation)
    return failed("unknown", "INPUT_REQUIRED", `Tool "${listedAs}" ${CANNOT_WAIT}`);
  const pages = Array.isArray(elicitations) ? elicitations.filter((page) => typeof page?.url === "string") : [];
  if (code !== URL_REQUIRED || pages.length === 0) return undefined;
  return failed("none", "URL_REQUIRED", `Tool "${listedAs}" ${needsVisits(pages)}`);
}

function failureOf(cause: unknown, call: Omit<ServerCall, "input">): FailedOutcome {
  const { server, tool, context, timeoutMs } = call;
  const inDoubt = (what: string, code: Parameters<typeof failed>[1]): FailedOutcome =>
    failed("unknown", code, `${what}. The call to "${tool.name}" may have taken effect.`);
  if (context.signal.aborted) return cancelledCall(tool.name, "unknown");
  const code = cause instanceof SdkError || cause instanceof ProtocolError ? cause.code : undefined;
  if (code === SdkErrorCode.InvalidResult || code === UNREADABLE_ANSWER)
    return inDoubt(`The server "${server}" sent an answer that is not a tool result`, "INVALID_RESULT");
  if (cause instanceof Unanswered || code === SdkErrorCode.InputRequiredRoundsExceeded)
    return inDoubt(`The server "${server}" did not get the answer that it asked for`, "INPUT_REQUIRED");
  const forUser = cause instanceof ProtocolError && needsUser(cause, call.listedAs);
  if (forUser) return forUser;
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
  if (status !== undefined && isRefusal(status))
    return unavailable(server, `it refused the request with HTTP ${status}`);
  if (neverConnected(cause)) return unavailable(server, "it cannot be reached");

  if (code === SdkErrorCode.RequestTimeout)
    return inDoubt(`The server "${server}" timed out after ${timeoutMs} ms`, "REQUEST_TIMEOUT");
  return inDoubt(
    `The connection to the server "${server}" was lost${status ? ` (HTTP ${status})` : ""}`,
    "CONNECTION_CLOSED",
  );
}
