export { createCodeCall } from "./engine/create-code-call.js";
export type { AgentTool, CodeCall, InvokeResult, RequestOptions, ToolsOptions } from "./engine/in-process/code-call.js";
export type { CodeCallOptions } from "./engine/options/create.js";
export type { FunctionTool } from "./sources/functions.js";

export type { DescribeInput, DescribeResult } from "./engine/meta-tools/describe.js";
export type { ExecuteResult } from "./engine/meta-tools/execute-result.js";
export type { ExecuteInput } from "./engine/meta-tools/execute-input.js";
export type { InvokeInput } from "./engine/meta-tools/invoke.js";
export type { SearchInput, SearchResult } from "./engine/meta-tools/search.js";
export type { PlanReport } from "./runs/plan.js";
export { ERROR_CODES } from "./model/error-codes.js";

export type {
  SourceCallContext,
  CallOutcome,
  InputCheck,
  Outage,
  Source,
  SourceContext,
  ToolCallContext,
} from "./model/source.js";
export type { Tool } from "./model/tool.js";

export type { ActivityRecord } from "./engine/activity.js";
export { AUDIT_EVENT_TYPES, type AuditEvent } from "./engine/audit.js";
export type { ApprovalAnswer, ApprovalCall, ApprovalQuestion } from "./model/approval.js";
export type { RunLease, RunStore } from "./model/store.js";
