// What the commands that look at a gateway report.
import type { LocalClient } from "codecall/host";
import { estimateTokenCount } from "tokenx";
import type { GatewayConfig } from "./config/config.js";
import type { Gateway } from "./gateway.js";
import { findApiKey } from "./http/api-key.js";
import { ruleWarnings, toolRulesOf, type ToolRule } from "./rules.js";
import type { Storage } from "./storage.js";
import type { UpstreamStatus } from "./upstreams.js";
import { messageOf } from "./values.js";

export interface Checkup {
  readonly config: string;
  readonly engine: { readonly name: string; readonly reason: string };
  readonly preset: string;
  /** Where runs and their history are kept. */
  readonly storage: Storage["places"];
  readonly servers: readonly UpstreamStatus[];
  /** What each tool will get, denied ones included. */
  readonly rules: readonly ToolRule[];
  /**
   * Estimates, of the JSON that a client gets: every usable tool listed, against the gateway's own list. They leave out
   * what searches cost.
   */
  readonly tokens: { readonly direct: number; readonly gateway: number };
  readonly listedTools: readonly string[];
  readonly fieldsWithoutEffect: readonly string[];
  /** What the config asks for, and the servers run without. */
  readonly lostProtections: readonly string[];
  readonly warnings: readonly string[];
}

export async function checkUp(gateway: Gateway, client: LocalClient): Promise<Checkup> {
  const { config, runtime, upstreams, storage } = gateway;
  await upstreams.connect();
  const { tools: listed } = await client.listTools();
  const direct = (await runtime.listTools()).filter(({ resources }) => !resources);
  const tokensOf = (tools: readonly { name: string; description?: string; inputSchema: unknown }[]): number =>
    estimateTokenCount(
      tools.map(({ name, description, inputSchema }) => JSON.stringify({ name, description, inputSchema })).join(""),
    );
  const [servers, report] = [upstreams.status(), runtime.reportRules()];
  return {
    config: config.file,
    engine: { name: runtime.sandbox.engine, reason: runtime.sandbox.engineReason },
    preset: config.codecall.vm?.preset ?? "full",
    storage: storage.places,
    servers,
    rules: toolRulesOf(report, config.codecall),
    tokens: { direct: tokensOf(direct), gateway: tokensOf(listed) },
    listedTools: listed.map(({ name }) => name),
    fieldsWithoutEffect: config.unread,
    lostProtections: config.lostProtections,
    warnings: [
      ...config.warnings,
      ...(storage.warning ? [storage.warning] : []),
      ...ruleWarnings(report, servers, config.codecall),
      ...httpMistakes(config),
    ],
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
  await gateway.upstreams.connect();
  const tools = (await gateway.runtime.listTools()).filter(
    ({ name, appId = "" }) => names.length === 0 || names.includes(name) || names.includes(appId),
  );
  return {
    text: await gateway.runtime.declareTools(tools),
    unknown: names.filter((wanted) => !tools.some(({ name, appId }) => name === wanted || appId === wanted)),
  };
}
