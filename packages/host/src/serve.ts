import { z } from "zod";
import { exitIfStuck, listen, onStopSignal, openStdio } from "#host/platform";
import { createSignIn } from "./auth/sign-in.js";
import { type ServerConfig, portSchema, serverConfigOf } from "./declare/app.js";
import { type Class, callback, check, durationMs, text } from "./declare/declarations.js";
import { type Endpoint, type EndpointOptions, createEndpoint } from "./http/endpoint.js";
import { type OriginOptions, guardOrigins, hostnameOf, isLoopback, isWildcard } from "./http/origins.js";
import { answerProbe } from "./http/probes.js";
import { MCP_PATH } from "./http/responses.js";
import { identify } from "./identity.js";
import { budgetBytes } from "./memory/budgets.js";
import type { Listener } from "./platform/contract.js";
import { serveConnection } from "./protocol/connection.js";
import { randomHex } from "./random.js";
import { Runtime } from "./runtime.js";
import type { Scope } from "./scope.js";

interface StopOptions {
  /** Whether SIGTERM and SIGINT drain the server and then end the process. Default true. */
  handleSignals?: boolean;
  /** How long draining waits for the calls in flight before it cancels them. Default 20,000. */
  drainMs?: number;
}

export interface HttpOptions extends StopOptions, OriginOptions, EndpointOptions {
  stdio?: false;
  /** Default: the config's `http.port`, else 3000. With 0, the system picks one. */
  port?: number;
  /** Default `"127.0.0.1"`. Any address beyond loopback needs the config's `auth`. */
  host?: string;
}

export type ServeOptions = ({ stdio: true } & StopOptions) | HttpOptions;

export interface RunningServer<Url extends string | undefined = string | undefined> {
  /** The MCP endpoint, such as `http://127.0.0.1:3000/mcp`. A stdio server has none. */
  readonly url: Url;
  readonly scope: Scope;
  /** Stops serving, cancels the calls in flight and disposes the plugins. */
  close(): Promise<void>;
  /** Takes no new work, gives the calls in flight `drainMs` to finish, and then closes. */
  drain(): Promise<void>;
}

/** While codecall/testing imports an entry file, that file's own `serve` call goes here. */
export const serveRedirect: { to?: (config: ServerConfig, options: ServeOptions) => Promise<RunningServer> } = {};

const DEFAULT_DRAIN_MS = 20_000;

const stopFields = { handleSignals: z.boolean().optional(), drainMs: durationMs.nonnegative().optional() };
const stdioSchema = z.strictObject({ ...stopFields, stdio: z.literal(true) });
const httpSchema = z.strictObject({
  ...stopFields,
  stdio: z.literal(false).optional(),
  port: portSchema.optional(),
  host: text.optional(),
  allowedHosts: z.array(text).optional(),
  allowedOrigins: z.array(text).optional(),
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
      `Listening on ${host} with no sign-in would let anyone who can reach it call its tools. ` +
        'Set auth in the server\'s config, or set it to "anonymous" if that is what you want',
    );
  }
  const runtime = await Runtime.start(config);
  const { logger } = runtime.scope;
  let endpoint: Endpoint | undefined;
  let listener: Listener | undefined;
  const close = async (): Promise<void> => {
    await endpoint?.close();
    await listener?.close();
    await runtime.dispose();
  };
  try {
    endpoint = createEndpoint(runtime, await createSignIn(config.auth, logger), options);
    const guarded = guardOrigins(host, options, endpoint.respond);
    listener = await listen({
      port,
      host: host.replace(/^\[(.*)\]$/, "$1"),
      respond: async (request, exchange) => answerProbe(runtime, request) ?? guarded(request, exchange),
      logger,
      maxArrivingBytes: budgetBytes("arrivingBodies"),
      maxUnreadBytes: budgetBytes("unreadAnswers"),
    });
  } catch (error) {
    await close();
    throw error;
  }
  const url = `http://${isWildcard(host) ? "127.0.0.1" : hostnameOf(host)}:${listener.port}${MCP_PATH}`;
  const stops = stopping(runtime, options, { close });
  logger.info("Listening", { url });
  if (isWildcard(host) && !options.allowedHosts?.length) {
    logger.warn("Only requests addressed to localhost are served. Put the server's other names in allowedHosts");
  }
  return { url, scope: runtime.scope, ...stops };
}

/** The two ways to stop a server. Each does its work once. */
function stopping(
  { requests, scope: { logger } }: Runtime,
  { handleSignals = true, drainMs = DEFAULT_DRAIN_MS }: StopOptions,
  transport: { refuseNewWork?(): void; close(): Promise<void> },
): Pick<RunningServer, "close" | "drain"> {
  let closing: Promise<void> | undefined;
  let draining: Promise<void> | undefined;
  const close = (): Promise<void> => (closing ??= transport.close().finally(releaseSignals));
  const finishWork = async (): Promise<void> => {
    transport.refuseNewWork?.();
    logger.info("Draining", { drainMs });
    if (!(await requests.drain(drainMs))) logger.warn("Calls that outlasted drainMs were cancelled", { drainMs });
    // The SDK sends an answer a few promise turns after its handler has returned.
    await new Promise((resolve) => setTimeout(resolve));
    await close();
  };
  const drain = (): Promise<void> => (draining ??= closing ?? finishWork());
  const releaseSignals = handleSignals ? onStopSignal(drain) : undefined;
  return { close, drain };
}
