import type { CallToolResult, Progress, ProgressToken } from "@modelcontextprotocol/server";
import { type Execution, ExecutionContext } from "../context.js";
import type { ToolMetadata } from "../declare/tool.js";
import type { CallFields } from "../flows/flows.js";
import type { ToolEntry } from "./entry.js";

export interface CallToolOptions {
  /** Cancels this call alone. The calling tool's own signal does too, unless `detached` is set. */
  signal?: AbortSignal;
  /** Keeps the calling tool's own signal from cancelling it, for work that outlasts that tool's request. */
  detached?: boolean;
  /** What the tool finds in its own `idempotencyKey`. */
  idempotencyKey?: string;
  /** Sends the tool's progress to the client under this token. */
  progressToken?: ProgressToken;
  /** @internal Fires before the hooks of `execute`. What it throws fails the call. */
  onValidated?: (input: Record<string, unknown>) => void;
  /** Fires just before the tool's `execute` begins. A call that fails without it has done nothing. */
  onDispatch?: () => void;
  /** Fires when the tool's `execute` has returned. A call that fails after it has still done its work. */
  onReturn?: () => void;
  /** @internal Gets the JSON of the result's structured content, where the host has made it and no hook could change that. */
  onJson?: (json: string) => void;
  onProgress?: (progress: Progress) => unknown;
  /** With `requestState`, the client's answers to the question in an earlier call's `InputRequiredError`. */
  inputResponses?: Record<string, unknown>;
  requestState?: string;
}

export interface ToolCall extends Execution {
  readonly tool: ToolEntry;
  readonly state: CallFields;
  callTool(target: string | ToolEntry, args: unknown, options: CallToolOptions | undefined): Promise<CallToolResult>;
}

/** The base class of a tool. A new instance serves each call. */
export abstract class ToolContext<Input = unknown> extends ExecutionContext {
  readonly #call: ToolCall;
  #input: Input | undefined;
  /** What `execute` returned. A hook may replace it. */
  output: unknown;
  /**
   * Set when CodeCall makes a write. It is the same each time that a run sends this write, so a service can refuse a
   * repeat.
   */
  idempotencyKey?: string;

  constructor(call: ToolCall) {
    super(call, call.tool.name);
    this.#call = call;
  }

  /**
   * Gets the parsed input: defaults applied, unknown keys stripped. A returned object's `_meta` moves to the result.
   * Null or nothing gives the text `null` alone. A value that is not JSON, or holds NaN or an infinity, fails the call.
   */
  abstract execute(input: Input): unknown;

  /** The call's arguments, parsed once `validateInput` has run. A hook may replace them. */
  get input(): Input {
    return this.#input ?? (this.#call.state.input.arguments as Input);
  }

  set input(input: Input) {
    this.#input = input;
  }

  get metadata(): ToolMetadata {
    return this.#call.tool.metadata;
  }

  /** The tools whose `callTool` led here, outermost first. */
  get parents(): readonly ToolEntry[] {
    return this.#call.state.parents;
  }

  /**
   * Runs another tool through the whole flow, as the same caller. It reaches hidden and internal tools too, up to 32 deep.
   * Resolves to the result, also one with `isError`, and rejects with the error of a call that failed.
   */
  callTool(tool: string | ToolEntry, args?: object, options?: CallToolOptions): Promise<CallToolResult> {
    return this.#call.callTool(tool, args, options);
  }
}
