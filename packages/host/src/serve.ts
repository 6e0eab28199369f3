import { z } from "zod";
import { exitIfStuck, listen, nodeListener, openStdio } from "#host/platform";
import { type ServerConfig, portSchema, serverConfigOf } from "./declare/app.js";
import { type Class, callback, check, text } from "./declare/declarations.js";
import type { EndpointOptions } from "./http/endpoint.js";
import { type OriginOptions, hostnameOf, isLoopback, isWildcard } from "./http/origins.js";
import { MCP_PATH } from "./http/responses.js";
import { NEEDS_AUTH, serviceFields, startService } from "./http/service.js";
import { identify } from "./identity.js";
import type { Listener } from "./platform/contract.js";
import { serveConnection } from "./protocol/connection.js";
import { randomHex } from "./random.js";
import { Runtime } from "./runtime.js";
import type { Scope } from "./scope.js";
import { type StopOptions, type Stoppable, stopping } from "./stopping.js";

export interface HttpOptions extends StopOptions, OriginOptions, EndpointOptions {
  stdio?: false;
  /** Default: the config's `http.port`, else 3000. With 0, the system picks one. */
  port?: number;
  /** Default `"127.0.0.1"`. Any address beyond loopback needs the config's `auth`. */
  host?: string;
}

export type ServeOptions = ({ stdio: true } & StopOptions) | HttpOptions;

export interface RunningServer<Url extends string | undefined = string | undefined> extends Stoppable {
  /** The MCP endpoint, such as `http://127.0.0.1:3000/mcp`. A stdio server has none. */
  readonly url: Url;
  readonly scope: Scope;
}

/** While codecall/testing imports an entry file, that file's own `serve` call goes here. */
export const serveRedirect: { to?: (config: ServerConfig, options: ServeOptions) => Promise<RunningServer> } = {};

const stopFields = { handleSignals: z.boolean().optional(), drainMs: serviceFields.drainMs };
const stdioSchema = z.strictObject({ ...stopFields, stdio: z.literal(true) });
const httpSchema = z.strictObject({
  ...stopFields,
  ...serviceFields,
  stdio: z.literal(false).optional(),
  port: portSchema.optional(),
  host: text.optional(),
  routes: callback.optional(),
});

/** Starts a server for clients of both protocol eras. A stdio server closes by itself when its input ends. */
export function serve(server: Class | ServerConfig, options?: HttpOptions): Promise<RunningServer<string>>;
export function serve(server: Class | ServerConfig, options: ServeOptions): Promise<RunningServer>;
export async function serve(server: Class | ServerConfig, options: ServeOptions = {}): Promise<RunningServer> {
  check(options.stdio ? stdioSchema : httpSchema, options, "serve() options");
  const config = serverConfigOf(server);
  if (serveRedirect.to) return serveRedirect.to(config, options);
  return options.stdio ? overStdio(config, options) : overHttp(config, options);
}

async function overStdio(config: ServerConfig, options: StopOptions): Promise<RunningServer> {
  // Taken first, since a provider or a plugin may print as it starts.
  const stdio = openStdio();
  const runtime = await Runtime.start(config, { stdio: true }).catch((error: unknown) => {
    stdio.release();
    throw error;
  });
  const connection = serveConnection(runtime, stdio.transport, identify("stdio", {}, {}, randomHex(8)), () => {
    // Later, since closing the connection is what calls this.
    queueMicrotask(() => {
      const closed = stops.close();
      if (options.handleSignals !== false) void closed.then(exitIfStuck);
    });
  });
  runtime.clientElicitation.follow(stdio.transport);
  const stops = stopping(runtime, options, {
    refuseNewWork: () => (runtime.requests.refusing = true),
    async close() {
      await connection.close();
      await runtime.dispose();
      stdio.release();
    },
  });
  return { url: undefined, scope: runtime.scope, ...stops };
}

export async function overHttp(config: ServerConfig, options: HttpOptions): Promise<RunningServer<string>> {
  const { port = config.http?.port ?? 3000, host = "127.0.0.1" } = options;
  if (config.auth === undefined && !isLoopback(host)) {
    throw new Error(
      `Listening on ${host} with no sign-in would let anyone who can reach it call its tools. ${NEEDS_AUTH}`,
    );
  }
  let listener: Listener | undefined;
  const service = await startService(config, options, { mounted: false, host, stopListening: () => listener?.close() });
  const { runtime } = service;
  const { logger } = runtime.scope;
  try {
    const handler = await nodeListener(service);
    listener = await listen({ port, host: host.replace(/^\[(.*)\]$/, "$1"), handler, logger });
  } catch (error) {
    await service.close();
    throw error;
  }
  const url = `http://${isWildcard(host) ? "127.0.0.1" : hostnameOf(host)}:${listener.port}${MCP_PATH}`;
  const stops = stopping(runtime, options, service);
  logger.info("Listening", { url });
  if (isWildcard(host) && !options.allowedHosts?.length) {
    logger.warn("Only requests addressed to localhost are served. Put the server's other names in allowedHosts");
  }
  return { url, scope: runtime.scope, ...stops };
}
