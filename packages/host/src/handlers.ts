import { z } from "zod";
import { nodeListener } from "#host/platform";
import { type ServerConfig, serverConfigOf } from "./declare/app.js";
import { type Class, check } from "./declare/declarations.js";
import type { EndpointOptions } from "./http/endpoint.js";
import { type FetchOptions, answerFetch } from "./http/fetch.js";
import { type OriginOptions, isLoopback } from "./http/origins.js";
import { NEEDS_AUTH, type Service, serviceFields, startService } from "./http/service.js";
import type { NodeListener } from "./platform/contract.js";
import type { Scope } from "./scope.js";
import { type StopOptions, type Stoppable, stopping } from "./stopping.js";

export interface HandlerOptions extends OriginOptions, Pick<EndpointOptions, "sessions">, Pick<StopOptions, "drainMs"> {
  /**
   * The endpoint's whole path. The handler then answers only that and its sign-in metadata, and leaves other requests
   * to `next()` or gives them 404. By default it answers every request that the app gives it.
   */
  path?: string;
}

/** It leaves the process's signals and the app's server alone. Once closed, it answers 503. */
interface Mounted extends Stoppable {
  readonly scope: Scope;
}

/**
 * Takes Node's request and response, and then Express's `next` or the body that a framework has parsed. It also finds
 * that body in `request.body`. It never rejects.
 */
export type NodeHandler = NodeListener & Mounted;

/** It never rejects. */
export interface FetchHandler extends Mounted {
  (request: Request, options: FetchOptions): Promise<Response>;
  // Apart, so that it fits a server that passes a second argument of its own.
  (request: Request): Promise<Response>;
}

const optionsSchema = z.strictObject({
  ...serviceFields,
  path: z
    .string()
    .regex(/^\/[^?#*:]*$/, "Expected a path such as /api/mcp, without a pattern or a query")
    .optional(),
});

export async function createHandler(server: Class | ServerConfig, options: HandlerOptions = {}): Promise<NodeHandler> {
  const { service, members } = await mount(server, options, "createHandler() options");
  try {
    return Object.assign(await nodeListener(service), members);
  } catch (error) {
    await members.close();
    throw error;
  }
}

export async function createFetchHandler(
  server: Class | ServerConfig,
  options: HandlerOptions = {},
): Promise<FetchHandler> {
  const { service, members } = await mount(server, options, "createFetchHandler() options");
  return Object.assign((request: Request, given?: FetchOptions) => answerFetch(service, request, given ?? {}), members);
}

async function mount(
  server: Class | ServerConfig,
  options: HandlerOptions,
  what: string,
): Promise<{ service: Service; members: Mounted }> {
  check(optionsSchema, options, what);
  const config = serverConfigOf(server);
  const named = config.auth === undefined && options.allowedHosts?.find((host) => !isLoopback(host));
  if (named) throw new Error(`Serving ${named} with no sign-in would let anyone call its tools. ${NEEDS_AUTH}`);
  const service = await startService(config, options, { mounted: true, path: options.path });
  const stops = stopping(service.runtime, { drainMs: options.drainMs, handleSignals: false }, service);
  return { service, members: { scope: service.runtime.scope, ...stops } };
}
