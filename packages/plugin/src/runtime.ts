import type { ApprovalInbox, CodeRequest, CodeResult, RuleReport, Sandbox } from "#core/plugin";
import type { Tool } from "codecall/core";
import type { ToolContext } from "codecall/host";

/**
 * A server's running CodeCall, for code that builds on the plugin as the gateway does. Get it with
 * `this.get(CodeCallRuntime)`, or inject it into a provider. It can be used once the plugin has started.
 */
export abstract class CodeCallRuntime {
  /** While this is set, execute and query are not listed, and a call of either fails with this message. */
  abstract executeDisabled: string | undefined;

  /** The engine that runs scripts, why that one does, and the counts of its pool now. */
  abstract readonly sandbox: Pick<Sandbox, "engine" | "engineReason" | "stats">;

  /** Changes `sandbox.maxActive` and `sandbox.maxWaiting` from now on. Undefined restores the option's value. */
  abstract resizeSandbox(maxActive: number | undefined, maxWaiting?: number): void;

  /** The tools that a caller who is not signed in may use. */
  abstract listTools(): Promise<Tool[]>;

  /** What `approvals` makes of each tool, and which of its rules decide nothing. */
  abstract reportRules(): RuleReport;

  /** The questions that wait in the run store. Undefined for a store of your own. Never offer it as a tool. */
  abstract readonly inbox: ApprovalInbox | undefined;

  /**
   * Removes the queries that `embedding.learn` has kept of one caller who is signed in, named as in audit events, or of
   * everyone. Rejects if the store fails.
   */
  abstract forgetSearches(caller?: string): Promise<void>;

  /** TypeScript declarations for these tools of `listTools`, as scripts call them. */
  abstract declareTools(tools: readonly Tool[]): Promise<string>;

  /**
   * Runs a script that has `input`, `call_tool` and `call_tools`, for the caller of the tool whose `context` this is.
   * That tool should set `codecall: { metaTool: true }`. If a call needs the approval of the client's user, the tool's
   * call ends with the question, and is repeated with the answer. Rejects with a `ZodError` for a wrong request.
   */
  abstract runCode(request: CodeRequest, context: ToolContext): Promise<CodeResult>;
}
