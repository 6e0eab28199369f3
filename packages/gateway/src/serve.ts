import { realpathSync } from "node:fs";
import { FrontMcpInstance, serve, type DirectMcpServer, type RunningServer } from "codecall/host";
import type { GatewayConfig } from "./config/config.js";
import { ConfigError } from "./config/document.js";
import type { Listen } from "./config/listen.js";
import { ITSELF, PARENT_CONFIGS, type ServerEntry } from "./config/servers.js";
import { describeGateway, type Gateway, type GatewayOptions } from "./gateway.js";
import { keyFileOf, obtainApiKey, requireApiKey } from "./http/api-key.js";
import { restRoutes } from "./http/rest.js";
import { announceRunning } from "./http/running.js";
import { LifetimePlugin } from "./lifetime.js";
import { systemCodeOf } from "./values.js";

const LISTEN_FAILURES: Record<string, string> = {
  EADDRINUSE: "another program uses that port",
  EACCES: "this user may not use that port",
  EADDRNOTAVAIL: "that is not an address of this machine",
  ENOTFOUND: "that host name is unknown",
};

export function serveStdio(config: GatewayConfig, options?: GatewayOptions): Promise<RunningServer> {
  // An entry that reaches this command through a wrapper would otherwise start gateways without end.
  if (process.env[PARENT_CONFIGS]?.split("\n").includes(realpathSync(config.file))) {
    throw new ConfigError(`${config.file} has an entry that starts the gateway on this same file. Disable that entry`);
  }
  return serve(describeGateway(config, options).server, { stdio: true, drainMs: config.drainMs });
}

/** Serves `/mcp` and `/api/v1`, both behind the config's `auth`, or else the API key. */
export async function serveHttp(
  config: GatewayConfig,
  options: GatewayOptions & { listen?: Listen } = {},
): Promise<RunningServer<string>> {
  const { listen: configured, ...origins } = config.http();
  const listen = options.listen ?? configured;
  const tokens = config.auth();
  const auth = tokens ?? requireApiKey(obtainApiKey(config));
  const servers = config.servers.map((entry) => (pointsAt(entry, listen) ? { ...entry, target: ITSELF } : entry));
  const notice = { withdraw: (): void => undefined };
  const { server: described } = describeGateway({ ...config, servers }, { ...options, hasOneCaller: !tokens });
  const server = {
    ...described,
    auth,
    plugins: [...(described.plugins ?? []), LifetimePlugin.init({ close: () => notice.withdraw() })],
  };
  const running = await serve(server, {
    ...listen,
    ...origins,
    drainMs: config.drainMs,
    routes: restRoutes(config),
  }).catch((cause: unknown) => {
    const why = LISTEN_FAILURES[systemCodeOf(cause) ?? ""];
    throw why
      ? new ConfigError(`Cannot listen on ${listen.host}:${listen.port}: ${why}. Choose another with --listen`, {
          cause,
        })
      : cause;
  });
  // A command has no token to bring, so it is not told of this gateway.
  if (tokens) return running;
  const { logger } = running.scope;
  if (config.apiKey() === undefined)
    logger.info("Clients need the API key that is in this file", { file: keyFileOf(config) });
  notice.withdraw = announceRunning(config, new URL(running.url).origin, logger);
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
  if (!("url" in target) || target.url.protocol !== "http:" || Number(target.url.port || 80) !== port) return false;
  return [host, "localhost", "127.0.0.1", "[::1]", "0.0.0.0"].includes(target.url.hostname);
}
