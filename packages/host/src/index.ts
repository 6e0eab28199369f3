export { z } from "zod";
export { acceptedContent, inputRequired } from "@modelcontextprotocol/server";
export type { CallToolResult, Progress, ToolAnnotations } from "@modelcontextprotocol/server";

export { App, FrontMcp, type AppMetadata, type ServerConfig } from "./declare/app.js";
export {
  DynamicPlugin,
  Plugin,
  type DeferredOptions,
  type PluginMetadata,
  type PluginRegistration,
} from "./declare/plugin.js";
export { Provider, ProviderScope, type ProviderEntry, type Token } from "./declare/provider.js";
export { Tool, tool, type FunctionTool, type ToolDeclaration, type ToolMetadata } from "./declare/tool.js";
export { ToolContext, type CallToolOptions } from "./tools/context.js";
export type { ToolEntry } from "./tools/entry.js";

export { Prompt, PromptContext, prompt, type PromptFunction } from "./content/prompts.js";
export {
  Resource,
  ResourceContext,
  ResourceTemplate,
  resource,
  resourceTemplate,
  type ResourceFunction,
} from "./content/resources.js";
export { skill, type Skill, type SkillEntry } from "./content/skills.js";

export type { FlowCtxOf } from "./flows/flows.js";
export { FlowHooksOf, ListToolsHook, ToolHook } from "./flows/hooks.js";

export type { AuthConfig } from "./auth/options.js";
export type { Authorities } from "./guards/authorities.js";
export { createGuardManager, type GuardManager } from "./guards/guards.js";
export { buildPartitionContext, type RateLimitStore, type ThrottleConfig } from "./guards/limits.js";

export {
  AuthorityDeniedError,
  CancelledError,
  ConcurrencyLimitError,
  ExecutionTimeoutError,
  InputRequiredError,
  InvalidInputError,
  InvalidOutputError,
  McpError,
  PublicMcpError,
  RateLimitError,
  ResourceNotFoundError,
  ToolExecutionError,
  ToolNotFoundError,
  errorResult,
} from "./errors.js";

export type { LocalClient } from "./client.js";
export type { DirectCallOptions, DirectMcpServer } from "./direct.js";
export type { FetchHandler, HandlerOptions, NodeHandler } from "./handlers.js";
export { FrontMcpInstance } from "./instance.js";
export type { AuthContext, AuthInfo, RequestContext } from "./identity.js";
export type { JsonSchema } from "./json.js";
export { LogLevel, type Logger } from "./logger.js";
export type { Surface } from "./request.js";
export { Scope } from "./scope.js";
export { serve, type RunningServer, type ServeOptions } from "./serve.js";
