// The requests that one tool call takes: the call itself, its rounds of questions in the new era, and its task.
import { within } from "#core/sources";
import { isInputRequiredResult, specTypeSchemas, SdkError, SdkErrorCode } from "@modelcontextprotocol/client";
import type { CallToolRequestParams, CallToolResult, Client, Progress } from "@modelcontextprotocol/client";
import type { InputRequests, InputResponses, Tool as McpTool } from "@modelcontextprotocol/client";
import type { TasksClientExtension } from "@modelcontextprotocol/client/ext/tasks";
import { awaitOldTask, awaitTask, oldTaskOrResult, optionsOf, type Waiting } from "./tasks.js";

const MAX_ROUNDS = 10;
/** Before a round that brings no answer, which a server may use to poll. */
const ROUND_PAUSE_MS = 250;

/** What we take on where the client is our own. A client that we are lent answers by its owner's handlers. */
export interface Answering {
  readonly tasks: TasksClientExtension;
  /** Goes with each request of the call. */
  readonly meta: Record<string, unknown>;
  answer(requests: InputRequests): Promise<InputResponses>;
  onTask(taskId: string): void;
}

export interface Exchange extends Omit<Waiting, "onStatus"> {
  readonly tool: McpTool;
  readonly params: CallToolRequestParams;
  readonly answering: Answering | undefined;
  onProgress(progress: Progress): void;
  /** The server has taken the call up, so whatever fails from now on leaves it in doubt. */
  onBegun(): void;
}

export async function exchange(client: Client, call: Exchange): Promise<CallToolResult> {
  const { tool, params, answering, onProgress: onprogress } = call;
  let statuses = 0;
  const waiting: Waiting = { ...call, onStatus: (message) => onprogress({ progress: ++statuses, message }) };
  // With its output schema, the client would throw away a result that does not fit after the work was done.
  const toolDefinition = { name: tool.name, inputSchema: tool.inputSchema };
  const options = (): object => ({ ...optionsOf(waiting), onprogress, toolDefinition });

  if (client.getProtocolEra() !== "modern" && tool.execution?.taskSupport === "required") {
    const request = { method: "tools/call", params: { ...params, task: {} } };
    const answer = await client.request(request, oldTaskOrResult, options());
    call.onBegun();
    if (Array.isArray(answer.content)) return checked(answer);
    const task = answer.task as Parameters<typeof awaitOldTask>[1];
    answering?.onTask(task.taskId);
    return awaitOldTask(client, task, waiting);
  }
  if (client.getProtocolEra() !== "modern" || !answering) return client.callTool(params, options());

  const { tasks, meta, answer } = answering;
  let reply = {};
  for (let round = 0; round <= MAX_ROUNDS; round++) {
    const sent = { ...params, ...reply, _meta: { ...params._meta, ...meta } };
    const step = await tasks.callTool(sent, { ...options(), allowInputRequired: true });
    call.onBegun();
    if (step.kind === "task") return awaitTask(tasks, step.task.taskId, waiting, answer);
    const result: unknown = step.result;
    if (!isInputRequiredResult(result)) return step.result;
    const { inputRequests = {}, requestState } = result;
    const asks = Object.keys(inputRequests).length > 0;
    if (!asks) await within(ROUND_PAUSE_MS, undefined, call.signal);
    reply = { requestState, ...(asks && { inputResponses: await answer(inputRequests) }) };
  }
  throw new SdkError(SdkErrorCode.InputRequiredRoundsExceeded, `It still wants input after ${MAX_ROUNDS} rounds`);
}

async function checked(answer: unknown): Promise<CallToolResult> {
  const result = await specTypeSchemas.CallToolResult["~standard"].validate(answer);
  if (result.issues) throw new SdkError(SdkErrorCode.InvalidResult, "Invalid result for tools/call");
  return result.value;
}
