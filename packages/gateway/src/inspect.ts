// What the commands that look at a gateway report.
import { Namespaces, declareAll, declaredTool, messageOf } from "#plugin";
import type { LocalClient } from "codecall/host";
import { estimateTokenCount } from "tokenx";
import type { GatewayConfig } from "./config/config.js";
import type { Gateway } from "./gateway.js";
import { findApiKey } from "./http/api-key.js";
import type { UpstreamStatus } from "./upstream/upstream.js";

export interface Checkup {
  readonly config: string;
  readonly engine: { readonly name: string; readonly reason: string };
  readonly preset: string;
  readonly servers: readonly UpstreamStatus[];
  /** Estimates, of the JSON that a client gets: every usable tool listed, against the gateway's own list. */
  readonly tokens: { readonly direct: number; readonly gateway: number };
  readonly listedTools: readonly string[];
  readonly fieldsWithoutEffect: readonly string[];
  readonly warnings: readonly string[];
}

/** Neither command has a caller who is signed in. */
const OPERATOR = { authInfo: { scopes: [], extra: {} }, surface: "mcp" } as const;

export async function checkUp(gateway: Gateway, client: LocalClient): Promise<Checkup> {
  await gateway.startUpstreams();
  const { config, runtime, upstreams } = gateway;
  const { tools: listed } = await client.listTools();
  const direct = (await runtime.policy.accessFor(OPERATOR))
    .list()
    .map(({ name, metadata, inputSchema }) => ({ name, description: metadata.description, inputSchema }));
  const tokensOf = (tools: readonly { name: string; description?: string; inputSchema: unknown }[]): number =>
    estimateTokenCount(
      tools.map(({ name, description, inputSchema }) => JSON.stringify({ name, description, inputSchema })).join(""),
    );
  return {
    config: config.file,
    engine: { name: runtime.sandbox.engine, reason: runtime.sandbox.engineReason },
    preset: config.codecall.vm?.preset ?? "full",
    servers: [...upstreams.values()].map(({ status }) => status),
    tokens: { direct: tokensOf(direct), gateway: tokensOf(listed) },
    listedTools: listed.map(({ name }) => name),
    fieldsWithoutEffect: config.unread,
    warnings: [...config.warnings, ...httpMistakes(config)],
  };
}

function httpMistakes(config: GatewayConfig): string[] {
  return [config.http, () => findApiKey(config)].flatMap((read) => {
    try {
      read();
      return [];
    } catch (error) {
      return [`codecall serve will not start: ${messageOf(error)}`];
    }
  });
}

/** TypeScript declarations for the named servers and tools, or for all. `unknown` has the names that match nothing. */
export async function declareTools(
  gateway: Gateway,
  names: readonly string[],
): Promise<{ text: string; unknown: string[] }> {
  await gateway.startUpstreams();
  const { policy, settings } = gateway.runtime;
  const access = await policy.accessFor(OPERATOR);
  const namespaces = new Namespaces(access, settings.limits.dialect);
  const tools = access
    .list()
    .filter(({ name, appId = "" }) => names.length === 0 || names.includes(name) || names.includes(appId));
  return {
    text: declareAll(tools.map((tool) => declaredTool(tool, access, undefined, namespaces))),
    unknown: names.filter((wanted) => !tools.some(({ name, appId }) => name === wanted || appId === wanted)),
  };
}
