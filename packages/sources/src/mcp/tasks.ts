// A task is a call whose result is fetched later. Its caller sees an ordinary call.
import { within } from "#core/sources";
import { ProtocolError, ProtocolErrorCode, SdkError, SdkErrorCode } from "@modelcontextprotocol/client";
import type { CallToolResult, Client, InputRequests, InputResponses } from "@modelcontextprotocol/client";
import { specTypeSchemas, type RequestOptions } from "@modelcontextprotocol/client";
import type { TasksClientExtension } from "@modelcontextprotocol/client/ext/tasks";
import { z } from "zod";

const DEFAULT_POLL_MS = 1000;
const MIN_POLL_MS = 50;
const MAX_POLL_MS = 5000;
const CANCEL = { timeout: 5000 };
/** JSON-RPC's code for a request that was cancelled. */
const CANCELLED = -32_800;

export interface Waiting {
  readonly signal: AbortSignal;
  /** The `performance.now()` at which the whole call has timed out. */
  readonly deadline: number;
  onStatus(message: string): void;
}

const oldTask = z.looseObject({
  taskId: z.string(),
  status: z.string(),
  statusMessage: z.string().nullish(),
  pollInterval: z.number().nullish(),
});
/** A server may have the result at once after all. */
export const oldTaskOrResult = z.union([
  z.looseObject({ task: oldTask }),
  z.looseObject({ content: z.array(z.any()) }),
]);

/** In the old era. The server puts its questions while `tasks/result` is open. */
export async function awaitOldTask(
  client: Client,
  first: z.output<typeof oldTask>,
  waiting: Waiting,
): Promise<CallToolResult> {
  const params = { taskId: first.taskId };
  const cancel = (): Promise<unknown> => client.request({ method: "tasks/cancel", params }, z.unknown(), CANCEL);
  return cancellingOnExit(waiting, cancel, async () => {
    let task = first;
    while (task.status === "working") {
      await pause(task.pollInterval, task.statusMessage, waiting);
      task = await client.request({ method: "tasks/get", params }, oldTask, optionsOf(waiting));
    }
    if (task.status === "cancelled") throw cancelled(task.statusMessage);
    const { status, statusMessage } = task;
    const fetching = client.request(
      { method: "tasks/result", params },
      specTypeSchemas.CallToolResult,
      optionsOf(waiting),
    );
    if (status !== "failed") return fetching;
    const content = [{ type: "text" as const, text: statusMessage ?? "The task failed." }];
    // A task that failed may have left nothing but its status.
    return {
      ...(await fetching.catch((error) => (statusMessage ? { content } : Promise.reject(error)))),
      isError: true,
    };
  });
}

/** In the new era, where tasks are an extension. */
export async function awaitTask(
  tasks: TasksClientExtension,
  taskId: string,
  waiting: Waiting,
  answer: (requests: InputRequests) => Promise<InputResponses>,
): Promise<CallToolResult> {
  const answered = new Set<string>();
  return cancellingOnExit(
    waiting,
    () => tasks.cancel(taskId, CANCEL),
    async () => {
      for (;;) {
        const task = await tasks.get(taskId, optionsOf(waiting));
        // The extension has checked that it is a tool's result.
        if (task.status === "completed") return task.result as CallToolResult;
        if (task.status === "cancelled") throw cancelled(task.statusMessage);
        if (task.status === "failed")
          throw ProtocolError.fromError(task.error.code, task.error.message, task.error.data);
        const requests = task.status === "input_required" ? Object.entries(task.inputRequests) : [];
        // A request stays listed until the server has taken its answer in.
        const unanswered = requests.filter(([key]) => answered.size < answered.add(key).size);
        if (unanswered.length === 0) await pause(task.pollIntervalMs, task.statusMessage, waiting);
        else {
          const responses = await answer(Object.fromEntries(unanswered) as InputRequests);
          await tasks.update(taskId, responses as never, optionsOf(waiting));
        }
      }
    },
  );
}

/** A task outlives its requests, so one that we stop following must be told. */
async function cancellingOnExit(
  { signal }: Waiting,
  cancel: () => Promise<unknown>,
  follow: () => Promise<CallToolResult>,
): Promise<CallToolResult> {
  try {
    return await follow();
  } catch (error) {
    const hasEnded = error instanceof ProtocolError && error.code !== ProtocolErrorCode.InternalError;
    // The call has failed either way, and is reported as one that may have taken effect.
    if (signal.aborted || !hasEnded) cancel().catch(() => undefined);
    throw error;
  }
}

function pause(ms: number | null | undefined, status: string | null | undefined, waiting: Waiting): Promise<void> {
  if (status) waiting.onStatus(status);
  const wanted = Math.min(Math.max(ms ?? DEFAULT_POLL_MS, MIN_POLL_MS), MAX_POLL_MS);
  return within(Math.min(wanted, waiting.deadline - performance.now()), undefined, waiting.signal);
}

/** Throws once the call's time is up. */
export function optionsOf({ signal, deadline }: Waiting): RequestOptions {
  const timeout = Math.round(deadline - performance.now());
  if (timeout <= 0) throw new SdkError(SdkErrorCode.RequestTimeout, "Request timed out");
  return { signal, timeout };
}

function cancelled(message: string | null | undefined): ProtocolError {
  return new ProtocolError(CANCELLED, message ?? "The task was cancelled");
}
