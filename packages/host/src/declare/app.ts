import type { Server, ServerContext } from "@modelcontextprotocol/server";
import { z } from "zod";
import { type AuthConfig, type PublicAuth, authSchema } from "../auth/options.js";
import type { PromptDeclaration } from "../content/prompts.js";
import type { ResourceDeclaration } from "../content/resources.js";
import type { Skill } from "../content/skills.js";
import { type AuthoritiesConfig, authoritiesConfigSchema } from "../guards/authorities.js";
import { type ThrottleConfig, throttleSchema } from "../guards/limits.js";
import type { RequestContext } from "../identity.js";
import type { RpcInfo } from "../request.js";
import { LOG_LEVELS, type LoggingOptions } from "../logger.js";
import { type RedisOptions, redisSchema } from "../redis/connection.js";
import { type Class, Declarations, type Decorator, callback, check, list, text } from "./declarations.js";
import type { PluginRegistration } from "./plugin.js";
import type { ProviderEntry } from "./provider.js";
import type { ToolDeclaration } from "./tool.js";
import { type TransportConfig, transportSchema } from "./transport.js";

/** What a server, an app and a plugin can each hold. */
export interface Members {
  tools?: readonly ToolDeclaration[];
  plugins?: readonly (Class | PluginRegistration)[];
  providers?: readonly ProviderEntry[];
  skills?: readonly Skill[];
  resources?: readonly ResourceDeclaration[];
  prompts?: readonly PromptDeclaration[];
}

export interface AppMetadata extends Members {
  name: string;
  /** Default: `name`, with each run of other characters than `A-Za-z0-9_-` turned into a hyphen. */
  id?: string;
  description?: string;
}

export interface ServerConfig extends Members {
  info: { name: string; version: string; title?: string; description?: string; websiteUrl?: string };
  /** Sent to clients, for the model to read. */
  instructions?: string;
  apps?: readonly Class[];
  /** How HTTP callers sign in. Without it they are anonymous, and `serve` listens on loopback only. */
  auth?: AuthConfig | PublicAuth;
  /** A Redis or Valkey, or its URL, in which instances share their rate limits and CodeCall's runs. Needs `ioredis`. */
  redis?: string | RedisOptions;
  throttle?: ThrottleConfig;
  authorities?: AuthoritiesConfig;
  /**
   * Signs the `requestState` of `inputRequired` and ties it to its caller. `key` has 32 bytes or more, and is the same
   * on every instance. A state lasts `ttlSeconds`, 600 by default. Without this, states travel unprotected.
   * A signed state is not encrypted, and can be sent twice.
   */
  requestState?: { key: string | Uint8Array; ttlSeconds?: number };
  /** The port that `serve` uses when it is given none. */
  http?: { port?: number };
  transport?: TransportConfig;
  logging?: LoggingOptions;
  /**
   * Called with each of the MCP SDK's servers before it connects, to add or replace handlers and capabilities. One is
   * made for each connection or HTTP request. `callerOf` says who sent a request, and `serve` counts one among those
   * under way. Only the gateway uses it.
   * @internal
   */
  onSdkServer?: (
    server: Server,
    callerOf: (ctx: ServerContext) => RequestContext,
    serve: <Result>(
      ctx: ServerContext,
      params: object,
      task: (request: { signal: AbortSignal; trace: RpcInfo["trace"] }) => Promise<Result>,
    ) => Promise<Result>,
  ) => void;
}

const members = { tools: list, plugins: list, providers: list, skills: list, resources: list, prompts: list };
const optionalText = z.string().optional();

export const appSchema = z.strictObject({ ...members, name: text, id: text.optional(), description: optionalText });
export const portSchema = z.int().min(0).max(65_535);

const serverSchema = z.strictObject({
  ...members,
  info: z.object({ name: text, version: text, title: optionalText, description: optionalText }),
  instructions: optionalText,
  apps: list,
  auth: authSchema.optional(),
  redis: redisSchema.optional(),
  onSdkServer: callback.optional(),
  throttle: throttleSchema.optional(),
  authorities: authoritiesConfigSchema.optional(),
  requestState: z
    .strictObject({
      key: z
        .union([z.string(), z.instanceof(Uint8Array)])
        .refine((key) => key.length >= 32, "Expected 32 bytes or more"),
      ttlSeconds: z.int().positive().optional(),
    })
    .optional(),
  http: z.strictObject({ port: portSchema.optional() }).optional(),
  transport: transportSchema.optional(),
  logging: z
    .strictObject({
      level: z.enum(LOG_LEVELS).optional(),
      logger: z.object({ debug: callback, info: callback, warn: callback, error: callback }).optional(),
      format: callback.optional(),
    })
    .optional(),
});

export const apps = new Declarations<AppMetadata>("@App");
export const servers = new Declarations<ServerConfig>("@FrontMcp");

export function App(metadata: AppMetadata): Decorator {
  check(appSchema, metadata, `@App "${metadata?.name}"`);
  return apps.decorator(metadata);
}

/** Describes a server, and starts nothing: `serve` and `FrontMcpInstance.createDirect` do. */
export function FrontMcp(config: ServerConfig): Decorator {
  return servers.decorator(serverConfigOf(config));
}

export function serverConfigOf(server: Class | ServerConfig): ServerConfig {
  if (typeof server !== "function") {
    check(serverSchema, server, "server config");
    return server;
  }
  const config = servers.find(server);
  if (config) return config;
  throw new TypeError(`${server.name} is not a server: declare it with @FrontMcp, and list its apps there`);
}
