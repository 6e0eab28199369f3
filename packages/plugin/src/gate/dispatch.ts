import {
  ExecutionTimeoutError,
  type CallToolResult,
  type Progress,
  type ToolContext,
  type ToolEntry,
} from "codecall/host";
import type { JsonObject } from "../json.js";
import { isInterruption } from "./failure.js";

export type DispatchOutcome = { readonly result: CallToolResult } | { readonly error: unknown };

export interface DispatchOptions {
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
  readonly #controller = new AbortController();

  constructor(
    private readonly context: ToolContext,
    private readonly options: DispatchOptions,
  ) {}

  /** Never rejects. */
  async send(tool: ToolEntry, input: JsonObject, onDispatch: () => void): Promise<DispatchOutcome> {
    const { timeoutMs, spend, onProgress } = this.options;
    let timer: ReturnType<typeof setTimeout> | undefined;
    try {
      if (spend) await spend();
      const calling = this.context.callTool(tool, input, {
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
          this.abort();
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
    this.#controller.abort();
  }

  /** Whether a failed call may have taken effect: it began, and the failure is not the tool's own report. */
  leavesDoubt(outcome: DispatchOutcome): boolean {
    return this.sent && "error" in outcome && (this.#returned || isInterruption(outcome.error));
  }
}
