// What `serve` and the mounted handlers have in common: a started server behind its checks.
import { z } from "zod";
import { METADATA_PATH } from "../auth/bearer.js";
import { asksToSignIn } from "../auth/options.js";
import { createSignIn } from "../auth/sign-in.js";
import type { ServerConfig } from "../declare/app.js";
import { durationMs, text } from "../declare/declarations.js";
import { budgetBytes } from "../memory/budgets.js";
import { Transfers } from "../memory/transfers.js";
import type { HttpService } from "../platform/contract.js";
import { Runtime } from "../runtime.js";
import { type Endpoint, type EndpointOptions, createEndpoint } from "./endpoint.js";
import { type OriginOptions, guardOrigins } from "./origins.js";
import { answerProbe } from "./probes.js";
import { pathOf, rpcError } from "./responses.js";

export const NEEDS_AUTH = 'Set auth in the server\'s config, or set it to "anonymous" if that is what you want';

export const serviceFields = {
  drainMs: durationMs.nonnegative().optional(),
  allowedHosts: z.array(text).optional(),
  allowedOrigins: z.array(text).optional(),
  sessions: z
    .union([z.literal(false), z.strictObject({ idleMs: durationMs.positive(), max: z.int().positive() }).partial()])
    .optional(),
};

type Placement =
  | { readonly mounted: true; readonly path: string | undefined }
  | { readonly mounted: false; readonly host: string; stopListening(): Promise<void> | undefined };

export interface Service extends HttpService {
  readonly runtime: Runtime;
  close(): Promise<void>;
}

export async function startService(
  config: ServerConfig,
  options: OriginOptions & EndpointOptions,
  placement: Placement,
): Promise<Service> {
  const { mounted } = placement;
  const runtime = await Runtime.start(config);
  const { logger } = runtime.scope;
  const hangUps = new Set<() => void>();
  let endpoint: Endpoint | undefined;
  const close = async (): Promise<void> => {
    await endpoint?.close();
    for (const hangUp of hangUps) hangUp();
    if (!mounted) await placement.stopListening();
    await runtime.dispose();
  };
  try {
    endpoint = createEndpoint(runtime, await createSignIn(config.auth, logger, mounted), options, mounted);
    const guarded = guardOrigins(mounted ? "localhost" : placement.host, options, endpoint.respond);
    const paths = mounted && placement.path !== undefined ? pathsAt(placement.path, config) : undefined;
    return {
      runtime,
      mounted,
      logger,
      hangUps,
      close,
      arriving: new Transfers(budgetBytes("arrivingBodies")),
      unread: new Transfers(budgetBytes("unreadAnswers")),
      takes: (path) => paths?.includes(path) ?? true,
      respond: async (request, exchange) =>
        (mounted ? refuseStranger(config, exchange.clientIp) : answerProbe(runtime, request)) ??
        guarded(request, exchange),
    };
  } catch (error) {
    await close();
    throw error;
  }
}

function pathsAt(given: string, { auth }: ServerConfig): string[] {
  const path = pathOf(`http://localhost${given}`);
  return asksToSignIn(auth) && typeof auth !== "function" ? [path, METADATA_PATH + path] : [path];
}

/** Without `auth`, `serve` listens on loopback alone. An app may listen anywhere, so its peers are checked. */
function refuseStranger({ auth }: ServerConfig, clientIp: string | undefined): Response | undefined {
  if (auth !== undefined || clientIp === undefined) return undefined;
  if (/^(::1|(::ffff:)?127(\.\d+){3})$/i.test(clientIp)) return undefined;
  return rpcError(403, -32000, `With no sign-in, only this machine is served. ${NEEDS_AUTH}`);
}
