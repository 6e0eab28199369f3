import {
  ExecutionTimeoutError,
  type CallToolOptions,
  type CallToolResult,
  type Progress,
  type ToolContext,
  type ToolEntry,
} from "codecall/host";
import type { JsonObject } from "../json.js";
import { outcomeOfError, outcomeOfResult, type Operation } from "../telemetry/operation.js";
import { beginToolCall } from "../telemetry/requests.js";
import { isInterruption } from "./failure.js";

export type DispatchOutcome = { readonly result: CallToolResult } | { readonly error: unknown };

export type Answers = Pick<CallToolOptions, "inputResponses" | "requestState">;

export interface DispatchOptions {
  readonly answers: Answers | undefined;
  readonly timeoutMs: number;
  /** Takes from the caller's budget, and rejects when there is none left. */
  readonly spend: (() => Promise<void>) | undefined;
  onProgress(progress: Progress): void;
}

/** One call's trip through the host's flow, and how far it got. */
export class Dispatch {
  /** Whether the tool's own code began. */
  sent = false;
  #returned = false;
  #operation: Operation | undefined;
  readonly #controller = new AbortController();

  constructor(
    private readonly context: ToolContext,
    private readonly options: DispatchOptions,
  ) {}

  /** Never rejects. */
  send(tool: ToolEntry, input: JsonObject, onDispatch: () => void): Promise<DispatchOutcome> {
    const operation = (this.#operation = beginToolCall(this.context, tool));
    if (!operation) return this.#send(tool, input, onDispatch);
    return operation.run(async () => {
      const outcome = await this.#send(tool, input, onDispatch);
      operation.end("result" in outcome ? outcomeOfResult(outcome.result) : outcomeOfError(outcome.error));
      return outcome;
    });
  }

  async #send(tool: ToolEntry, input: JsonObject, onDispatch: () => void): Promise<DispatchOutcome> {
    const { timeoutMs, spend, onProgress, answers } = this.options;
    let timer: ReturnType<typeof setTimeout> | undefined;
    try {
      if (spend) await spend();
      const calling = this.context.callTool(tool, input, {
        ...answers,
        signal: this.#controller.signal,
        onProgress,
        onDispatch: () => {
          this.sent = true;
          onDispatch();
        },
        onReturn: () => (this.#returned = true),
      });
      if (timeoutMs === Infinity) return { result: await calling };
      const expiry = new Promise<never>((_, reject) => {
        timer = setTimeout(() => {
          reject(new ExecutionTimeoutError(tool.name, timeoutMs));
          this.#controller.abort();
        }, timeoutMs);
      });
      return { result: await Promise.race([calling, expiry]) };
    } catch (error) {
      return { error };
    } finally {
      clearTimeout(timer);
    }
  }

  abort(): void {
    // The tool may ignore its signal, and never return.
    this.#operation?.end({ error: "CANCELLED" });
    this.#controller.abort();
  }

  /** Whether a failed call may have taken effect: it began, and the failure is not the tool's own report. */
  leavesDoubt(outcome: DispatchOutcome): boolean {
    return this.sent && "error" in outcome && (this.#returned || isInterruption(outcome.error));
  }
}
