import { z } from "zod";
import { listen, openStdio } from "#host/platform";
import { type ServerConfig, portSchema, serverConfigOf } from "./declare/app.js";
import { type Class, callback, check, durationMs, text } from "./declare/declarations.js";
import { type EndpointOptions, MCP_PATH, createEndpoint } from "./http/endpoint.js";
import { type OriginOptions, guardOrigins, hostnameOf, isWildcard } from "./http/origins.js";
import { identify } from "./identity.js";
import { serveConnection } from "./protocol/connection.js";
import { randomHex } from "./random.js";
import { Runtime } from "./runtime.js";
import type { Scope } from "./scope.js";

export interface HttpOptions extends OriginOptions, EndpointOptions {
  stdio?: false;
  /** Default: the config's `http.port`, else 3000. With 0, the system picks one. */
  port?: number;
  /** Default `"127.0.0.1"`. */
  host?: string;
}

export type ServeOptions = { stdio: true } | HttpOptions;

export interface RunningServer<Url extends string | undefined = string | undefined> {
  /** The MCP endpoint, such as `http://127.0.0.1:3000/mcp`. A stdio server has none. */
  readonly url: Url;
  readonly scope: Scope;
  /** Stops serving, cancels the calls in flight and disposes the plugins. */
  close(): Promise<void>;
}

/** While codecall/testing imports an entry file, that file's own `serve` call goes here. */
export const serveRedirect: { to?: (config: ServerConfig, options: ServeOptions) => Promise<RunningServer> } = {};

const stdioSchema = z.strictObject({ stdio: z.literal(true) });
const httpSchema = z.strictObject({
  stdio: z.literal(false).optional(),
  port: portSchema.optional(),
  host: text.optional(),
  allowedHosts: z.array(text).optional(),
  allowedOrigins: z.array(text).optional(),
  authenticate: callback.optional(),
  routes: callback.optional(),
  sessions: z
    .union([z.literal(false), z.strictObject({ idleMs: durationMs.positive(), max: z.int().positive() }).partial()])
    .optional(),
});

/** Starts a server for clients of both protocol eras. A stdio server closes by itself when its input ends. */
export function serve(server: Class | ServerConfig, options?: HttpOptions): Promise<RunningServer<string>>;
export function serve(server: Class | ServerConfig, options: ServeOptions): Promise<RunningServer>;
export async function serve(server: Class | ServerConfig, options: ServeOptions = {}): Promise<RunningServer> {
  check(options.stdio ? stdioSchema : httpSchema, options, "serve() options");
  const config = serverConfigOf(server);
  if (serveRedirect.to) return serveRedirect.to(config, options);
  return options.stdio ? overStdio(config) : overHttp(config, options);
}

async function overStdio(config: ServerConfig): Promise<RunningServer> {
  // Taken first, since a provider or a plugin may print as it starts.
  const stdio = openStdio();
  const runtime = await Runtime.start(config).catch((error: unknown) => {
    stdio.release();
    throw error;
  });
  const dispose = (): Promise<void> => runtime.dispose().then(stdio.release);
  const connection = serveConnection(runtime, stdio.transport, identify("stdio", {}, {}, randomHex(8)), dispose);
  return { url: undefined, scope: runtime.scope, close: () => connection.close().then(dispose) };
}

export async function overHttp(config: ServerConfig, options: HttpOptions): Promise<RunningServer<string>> {
  const { port = config.http?.port ?? 3000, host = "127.0.0.1" } = options;
  const runtime = await Runtime.start(config);
  const { logger } = runtime.scope;
  const endpoint = createEndpoint(runtime, options);
  try {
    const listener = await listen({
      port,
      host: host.replace(/^\[(.*)\]$/, "$1"),
      respond: guardOrigins(host, options, endpoint.respond),
      onError: (error) => logger.error("An HTTP request failed", { error }),
    });
    const url = `http://${isWildcard(host) ? "127.0.0.1" : hostnameOf(host)}:${listener.port}${MCP_PATH}`;
    logger.info("Listening", { url });
    if (isWildcard(host) && !options.allowedHosts?.length) {
      logger.warn("Only requests addressed to localhost are served. Put the server's other names in allowedHosts");
    }
    let closing: Promise<void> | undefined;
    const close = async (): Promise<void> => {
      await endpoint.close();
      await listener.close();
      await runtime.dispose();
    };
    return { url, scope: runtime.scope, close: () => (closing ??= close()) };
  } catch (error) {
    await endpoint.close();
    await runtime.dispose();
    throw error;
  }
}
