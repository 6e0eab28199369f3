import type { ToolError } from "../../model/failure.js";
import type { Progress } from "../../model/source.js";
import type { ContentBlock, JsonSchema, ToolAnnotations } from "../../model/tool.js";
import type { DescribeInput, DescribeResult } from "../meta-tools/describe.js";
import type { ExecuteResult } from "../meta-tools/execute-result.js";
import type { ExecuteInput } from "../meta-tools/execute-input.js";
import type { InvokeInput } from "../meta-tools/invoke.js";
import type { SearchInput, SearchResult } from "../meta-tools/search.js";

export interface RequestOptions {
  /**
   * Who is asking, such as a user's id. Runs, observed shapes and budgets each belong to one caller, and audit events
   * name it. Requests without one are all the same caller's.
   */
  readonly caller?: string;
  /** Cancels the request, and the calls that it has under way. */
  readonly signal?: AbortSignal;
  /** Anything that your tools need of this request. They get it as `context.context`. */
  readonly context?: unknown;
  /** Gets what the tools report with `context.progress`. */
  readonly onProgress?: (progress: Progress) => void;
}

export interface ToolsOptions extends RequestOptions {
  /**
   * Gives schemas that pass OpenAI's strict mode. Every field is then required, null stands for one that is left out,
   * and invoke's `input` is JSON text. Default: false.
   */
  readonly strict?: boolean;
}

export type InvokeResult =
  /** `content` has the blocks of an MCP result, when they hold more than `result` does. */
  | {
      readonly status: "ok";
      readonly result?: unknown;
      readonly content?: readonly ContentBlock[];
      readonly hint?: string;
    }
  /** `effect` says whether the call may have done its work all the same. One that is `paused` waits for a person. */
  | {
      readonly status: "tool_error" | "paused";
      /** With `paused`: send the call again with this as `resume`. */
      readonly runId?: string;
      /** With `paused` under an agent SDK's adapter: the input for `codecall_ask_approval`. */
      readonly approval?: { readonly summary: string; readonly ticket: string };
      readonly error: ToolError & { readonly effect: "none" | "unknown"; readonly hint?: string };
    };

/** A meta-tool, for an agent SDK or a model API. */
export interface AgentTool {
  readonly name: string;
  readonly description: string;
  readonly inputSchema: JsonSchema & { readonly type: "object" };
  readonly annotations?: ToolAnnotations;
  /** Gives plain JSON for the model, also for arguments that do not fit: `{ status: "invalid_input", error }`. */
  execute(input: unknown, options?: Pick<RequestOptions, "signal">): Promise<object>;
}

/**
 * A script's or a tool's failure is a result. A method rejects only for input that does not fit its meta-tool (with a
 * `ZodError`), or after `close`.
 */
export interface CodeCall {
  search(input: SearchInput, options?: RequestOptions): Promise<SearchResult>;
  describe(input: DescribeInput, options?: RequestOptions): Promise<DescribeResult>;
  invoke(input: InvokeInput, options?: RequestOptions): Promise<InvokeResult>;
  /** Media in the script's value moves to `content`, and leaves its `contentIndex` behind. */
  execute(
    input: ExecuteInput,
    options?: RequestOptions,
  ): Promise<ExecuteResult & { readonly content?: readonly ContentBlock[] }>;
  /** As `execute`, for tools with `readOnlyHint` alone. Rejects when the option `query` is off. */
  query(
    input: ExecuteInput,
    options?: RequestOptions,
  ): Promise<ExecuteResult & { readonly content?: readonly ContentBlock[] }>;
  /** The meta-tools, bound to these options. */
  tools(options?: ToolsOptions): AgentTool[];
  /** What to tell the model in its system prompt. It ends with the sources' own instructions. */
  readonly instructions: string;
  /** Removes the queries that `embedding.learn` has kept of this caller, or of everyone. Rejects if the store fails. */
  forgetSearches(caller?: string): Promise<void>;
  /** Cancels the requests under way, and ends the sandbox's processes and the sources. */
  close(): Promise<void>;
}
