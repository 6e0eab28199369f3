import { realpathSync } from "node:fs";
import { FrontMcpInstance, serve, type DirectMcpServer, type RunningServer } from "codecall/host";
import type { GatewayConfig } from "./config/config.js";
import { ConfigError } from "./config/document.js";
import type { Listen } from "./config/listen.js";
import { ITSELF, PARENT_CONFIGS, type ServerEntry } from "./config/entry.js";
import { describeGateway, type Gateway, type GatewayOptions } from "./gateway.js";
import { keyFileOf, obtainApiKey, requireApiKey } from "./http/api-key.js";
import { explainListenFailure } from "./http/listen-failure.js";
import { restRoutes } from "./http/rest.js";
import { announceRunning } from "./http/running.js";
import { LifetimePlugin } from "./lifetime.js";

export function serveStdio(config: GatewayConfig, options?: GatewayOptions): Promise<RunningServer> {
  // An entry that reaches this command through a wrapper would otherwise start gateways without end.
  if (process.env[PARENT_CONFIGS]?.split("\n").includes(realpathSync(config.file))) {
    throw new ConfigError(`${config.file} has an entry that starts the gateway on this same file. Disable that entry`);
  }
  return serve(describeGateway(config, options).server, { stdio: true, drainMs: config.drainMs });
}

interface HttpGatewayOptions extends GatewayOptions {
  readonly listen?: Listen;
  /** Starts something that lives as long as the gateway, once that listens. A rejection closes the gateway. */
  beside?(gateway: Gateway, onClose: (close: () => unknown) => void): Promise<void>;
}

/** Serves `/mcp` and `/api/v1`, both behind the config's `auth`, or else the API key. */
export async function serveHttp(
  config: GatewayConfig,
  options: HttpGatewayOptions = {},
): Promise<RunningServer<string>> {
  const { listen: configured, ...origins } = config.http();
  const listen = options.listen ?? configured;
  const tokens = config.auth();
  const auth = tokens ?? requireApiKey(obtainApiKey(config));
  const servers = config.servers.map((entry) => (pointsAt(entry, listen) ? { ...entry, target: ITSELF } : entry));
  const closers: (() => unknown)[] = [];
  const { server: described, gateway } = describeGateway({ ...config, servers }, { ...options, hasOneCaller: !tokens });
  const server = {
    ...described,
    auth,
    plugins: [
      ...(described.plugins ?? []),
      LifetimePlugin.init({ close: () => Promise.all(closers.map((close) => close())) }),
    ],
  };
  const running = await serve(server, {
    ...listen,
    ...origins,
    drainMs: config.drainMs,
    routes: restRoutes(config),
  }).catch((cause: unknown) => {
    throw explainListenFailure(cause, listen, "--listen");
  });
  await options
    .beside?.(gateway(), (close) => closers.push(close))
    .catch(async (error: unknown) => {
      await running.close();
      throw error;
    });
  // A command has no token to bring, so it is not told of this gateway.
  if (tokens) return running;
  const { logger } = running.scope;
  if (config.apiKey() === undefined)
    logger.info("Clients need the API key that is in this file", { file: keyFileOf(config) });
  closers.push(announceRunning(config, "gateway", { origin: new URL(running.url).origin }, logger));
  return running;
}

/** A gateway in this process, for a command that does one thing and ends. */
export async function openGateway(
  config: GatewayConfig,
  options?: GatewayOptions,
): Promise<{ host: DirectMcpServer; gateway: Gateway }> {
  const { server, gateway } = describeGateway(config, { oneShot: true, ...options });
  return { host: await FrontMcpInstance.createDirect(server), gateway: gateway() };
}

function pointsAt({ target }: ServerEntry, { host, port }: Listen): boolean {
  if (!("url" in target) || target.url?.protocol !== "http:" || Number(target.url.port || 80) !== port) return false;
  return [host, "localhost", "127.0.0.1", "[::1]", "0.0.0.0"].includes(target.url.hostname);
}
