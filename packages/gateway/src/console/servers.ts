// The servers and tools that a console shows: a running gateway's, or those of connections that the console opens.
import { CodeCallPlugin } from "codecall";
import type { Source } from "codecall/core";
import { FrontMcpInstance, type DirectMcpServer, type LocalClient } from "codecall/host";
import type { GatewayConfig } from "../config/config.js";
import type { Gateway, GatewayOptions } from "../gateway.js";
import { ruleWarnings, toolRulesOf, type ToolRule } from "../rules.js";
import { openGateway } from "../serve.js";
import type { UpstreamStatus } from "../upstreams.js";
import { VERSION } from "../version.js";

export type ToolRow = ToolRule & { readonly description: string };

export type ServersReport =
  | { readonly kind: "none"; readonly why: "no-config" | "app-store" }
  | { readonly kind: "not-started"; readonly config: string; readonly names: readonly string[] }
  | {
      /** Whose connections they are. */
      readonly kind: "gateway" | "console";
      readonly config: string;
      readonly servers: readonly UpstreamStatus[];
      readonly tools: readonly ToolRow[];
      readonly warnings: readonly string[];
    };

export interface ServersView {
  /** Starts nothing. */
  report(): ServersReport;
  /** Opens the console's own connections, or opens them anew from the config as it is now. */
  start?(): Promise<void>;
  /** The search tool's structured result. Undefined while there is nothing to search. */
  search(query: string): Promise<unknown>;
  close(): Promise<void>;
}

export function noServers(why: "no-config" | "app-store"): ServersView {
  return { report: () => ({ kind: "none", why }), search: async () => undefined, close: async () => undefined };
}

export function ownServers(first: GatewayConfig, reread: () => GatewayConfig, options: GatewayOptions): ServersView {
  let opened: Awaited<ReturnType<typeof openGateway>> | undefined;
  let starting: Promise<void> | undefined;
  const stop = async (): Promise<void> => {
    const { host } = opened ?? {};
    opened = undefined;
    await host?.dispose();
  };
  const start = async (): Promise<void> => {
    const config = reread();
    await stop();
    opened = await openGateway(config, options);
    // The report shows each server's state meanwhile.
    void opened.gateway.upstreams.connect();
  };
  return {
    report: () =>
      opened
        ? reportOn(opened.gateway, "console")
        : { kind: "not-started", config: first.file, names: first.servers.map(({ name }) => name) },
    start: () => (starting ??= start().finally(() => (starting = undefined))),
    search: async (query) => opened && searchWith(opened.host, query),
    // A start that fails has told its own caller.
    close: () => Promise.resolve(starting).then(stop, stop),
  };
}

/**
 * A server that listens takes calls only from those who have signed in to it, and the console never does. So it
 * searches a host of its own, which has the same options and borrows the gateway's list of tools.
 */
export function gatewayServers(gateway: Gateway): ServersView {
  const { config, upstreams, scope } = gateway;
  let unsubscribe: (() => void) | undefined;
  let opening: Promise<DirectMcpServer> | undefined;
  const borrowed: Source = {
    start: ({ toolsChanged }) => void (unsubscribe = scope.tools.subscribe(toolsChanged)),
    tools: () => upstreams.tools(),
    outages: () => upstreams.outages(),
    instructionsFor: (tool) => upstreams.instructionsFor(tool),
    call: () => Promise.reject(new Error("The console calls no tool")),
    close: () => unsubscribe?.(),
  };
  const open = (): Promise<DirectMcpServer> =>
    FrontMcpInstance.createDirect({
      info: { name: "console", version: VERSION },
      logging: { level: "off" },
      plugins: [
        CodeCallPlugin.init({
          ...config.codecall,
          // Its rules hide the same tools. It asks nobody, and so needs no store.
          approvals: config.codecall.approvals && { ...config.codecall.approvals, via: ["elicitation"] },
          // This engine starts no process.
          sandbox: { engine: "quickjs" },
          sources: [borrowed],
        }),
      ],
    });
  return {
    report: () => reportOn(gateway, "gateway"),
    search: async (query) => searchWith(await (opening ??= open()), query),
    close: async () => (await opening?.catch(() => undefined))?.dispose(),
  };
}

async function searchWith(client: LocalClient, query: string): Promise<unknown> {
  return (await client.callTool("codecall:search", { queries: [query] })).structuredContent;
}

function reportOn({ config, runtime, storage, upstreams }: Gateway, kind: "gateway" | "console"): ServersReport {
  const [servers, rules] = [upstreams.status(), runtime.reportRules()];
  const descriptions = new Map(rules.tools.map(({ tool }) => [tool.name, tool.description]));
  return {
    kind,
    config: config.file,
    servers,
    tools: toolRulesOf(rules, config.codecall).map((rule) => ({
      ...rule,
      description: descriptions.get(rule.tool) ?? "",
    })),
    warnings: [
      ...config.warnings,
      ...(storage.warning ? [storage.warning] : []),
      ...ruleWarnings(rules, servers, config.codecall),
      ...config.unread.map((field) => `The field ${field} has no effect`),
    ],
  };
}
