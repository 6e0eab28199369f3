// What the plugin needs in order to serve the engine over MCP, and the playground to explain its decisions.
// Users cannot import it.
export type { Sandbox } from "#sandbox";
export type { SearchIndex } from "#search";
export type { Cached } from "./catalogue/answer-cache.js";
export { declaredTool } from "./catalogue/describe.js";
export { describeOffer } from "./catalogue/offer.js";
export { queryFields, rank, type SearchWarning } from "./catalogue/rank.js";
export { isRecord, tryParse } from "./data/json.js";
export { digest } from "./data/text.js";
export { AUDIT_EVENT_TYPES, type AuditEventListener, type AuditEventType } from "./engine/audit.js";
export type { CodeResult } from "./engine/code-execution/result.js";
export { runCode, type CodeRequest } from "./engine/code-execution/run-code.js";
export { Engine } from "./engine/engine.js";
export { LIST, READ_ONLY, mendArguments, outline, type MetaToolDefinition } from "./engine/meta-tools/definition.js";
export { defineDescribe, describe } from "./engine/meta-tools/describe.js";
export { defineExecute, execute } from "./engine/meta-tools/execute.js";
export { defineInvoke, invoke, type InvokeReply } from "./engine/meta-tools/invoke.js";
export { listedInput } from "./engine/meta-tools/listed-input.js";
export { defineQuery, query } from "./engine/meta-tools/query.js";
export { defineSearch, search } from "./engine/meta-tools/search.js";
export { presetSettings, resolveSettings } from "./engine/options/resolve.js";
export {
  callback,
  codeCallEmbeddingOptionsSchema,
  codeCallSidecarOptionsSchema,
  codeCallVmOptionsSchema,
  codeCallVmPresetSchema,
  directCallsSchema,
  embeddingStrategySchema,
  engineOptionsSchema,
  synonymExpansionConfigSchema,
} from "./engine/options/schema.js";
export { failureOutcome, type SpanOutcome } from "./engine/telemetry/operation.js";
export { startRequestSpan, type RequestSpan } from "./engine/telemetry/spans.js";
export { rateLimited } from "./gate/call-budget.js";
export { approvalInbox } from "./journal/questions.js";
export { APPROVAL_ANSWERS, toApprovalAnswer, type ApprovalInbox } from "./model/approval.js";
export { hasMetaPrefix, listedName, metaToolsOf } from "./model/meta-tools.js";
export type { EngineRequest, FormReply, RequestOrigin } from "./model/request.js";
export type { Settings } from "./model/settings.js";
export type { Progress } from "./model/source.js";
export { isTracking } from "./model/store.js";
export { Namespaces } from "./policy/namespaces.js";
export type { Permissions, Rights } from "./policy/permissions.js";
export { rulingOn, type RuleReport } from "./policy/rules.js";
export type { ClientQuestion } from "./runs/approvals.js";
export { findRefusedName } from "./script/check-names.js";
export { compileScript } from "./script/compile.js";
export { toolHint } from "./script/diagnosis.js";
export { callSource, type SourceReply } from "./sources/call.js";
export { SourceLifetime } from "./sources/lifetime.js";
export { instructionsOf } from "./sources/registry.js";
