export { CodeCallPlugin, CodeCallPlugin as default } from "./plugin.js";
export { AUDIT_EVENT_TYPES, AuditLoggerService } from "./audit.js";
export type { AuditEvent, AuditEventListener, AuditEventType } from "./audit.js";
export {
  codeCallDirectCallsOptionsSchema,
  codeCallEmbeddingOptionsSchema,
  codeCallModeSchema,
  codeCallPluginOptionsSchema,
  codeCallSidecarOptionsSchema,
  codeCallVmOptionsSchema,
  codeCallVmPresetSchema,
  embeddingStrategySchema,
  synonymExpansionConfigSchema,
} from "./options/schema.js";
export type {
  CodeCallDirectCallsOptions,
  CodeCallEmbeddingOptions,
  CodeCallEmbeddingOptionsInput,
  CodeCallMode,
  CodeCallPluginOptions,
  CodeCallPluginOptionsInput,
  CodeCallSidecarOptions,
  CodeCallToolMetadata,
  CodeCallVmOptions,
  CodeCallVmPreset,
  DirectCallsFilterFn,
  DirectCallsFilterToolInfo,
  EmbeddingStrategy,
  IncludeToolsFilterFn,
  IncludeToolsFilterToolInfo,
  SynonymExpansionConfig,
} from "./options/schema.js";
export type { ApprovalAnswer, ApprovalCall, ApprovalQuestion } from "./runs/approvals.js";
export type { RunLease, RunStore } from "./runs/store.js";
