export { CodeCallPlugin, CodeCallPlugin as default } from "./plugin.js";
export { CodeCallRuntime } from "./runtime.js";
export type { CodeRequest, CodeResult } from "#core/plugin";
export { AuditLoggerService } from "./audit.js";
export { jsonSchemas } from "./json-schemas.js";
export { AUDIT_EVENT_TYPES } from "#core/plugin";
export type { AuditEventListener, AuditEventType } from "#core/plugin";
export { codeCallDirectCallsOptionsSchema, codeCallModeSchema, codeCallPluginOptionsSchema } from "./options.js";
export {
  codeCallEmbeddingOptionsSchema,
  codeCallSidecarOptionsSchema,
  codeCallVmOptionsSchema,
  codeCallVmPresetSchema,
  embeddingStrategySchema,
  synonymExpansionConfigSchema,
} from "#core/plugin";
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
} from "./options.js";
export type { ApprovalAnswer, ApprovalCall, ApprovalQuestion, AuditEvent, RunLease, RunStore } from "codecall/core";
