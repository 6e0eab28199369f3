import {
  type AuthInfo,
  type Server,
  type ServerContext,
  createMcpHandler,
  isLegacyRequest,
} from "@modelcontextprotocol/server";
import type { SignIn } from "../auth/sign-in.js";
import { type LocalClient, createLocalClient } from "../client.js";
import { type RequestContext, identify } from "../identity.js";
import { isRecord } from "../json.js";
import type { MaybePromise } from "../maybe.js";
import type { Exchange } from "../platform/contract.js";
import { createSdkServer, onToolsChanged } from "../protocol/sdk-server.js";
import type { Runtime } from "../runtime.js";
import { SHUTTING_DOWN } from "../open-requests.js";
import { MCP_PATH, pathOf, unavailable } from "./responses.js";
import { type SessionOptions, Sessions } from "./sessions.js";

/** Newer clients that listen for changes. As many as older ones may have sessions; the SDK would stop at 1,024. */
const MAX_SUBSCRIPTIONS = 10_000;

export interface EndpointOptions {
  /** Answers any other path than `/mcp`; `undefined` is a 404. `client` calls tools as this request's caller. */
  routes?: (request: Request, client: LocalClient) => MaybePromise<Response | undefined>;
  /** Sessions of clients before revision 2026-07-28. With `false` they get none, so any instance can serve them. */
  sessions?: SessionOptions | false;
}

export interface Endpoint {
  respond(request: Request, exchange: Exchange): Promise<Response>;
  close(): Promise<void>;
}

export function createEndpoint(runtime: Runtime, signIn: SignIn, { routes, ...options }: EndpointOptions): Endpoint {
  const createServer = (onRequest?: (ctx: ServerContext) => void): Server =>
    createSdkServer(runtime, (ctx) => {
      onRequest?.(ctx);
      return contextOf(ctx);
    });
  const sessions = options.sessions === false ? undefined : new Sessions(createServer, options.sessions);
  const handler = createMcpHandler(() => createServer(), {
    legacy: sessions ? "reject" : "stateless",
    maxSubscriptions: MAX_SUBSCRIPTIONS,
    onerror: (error) => runtime.scope.logger.debug("An HTTP request was refused", { error: error.message }),
  });
  const unsubscribe = onToolsChanged(runtime, () => {
    handler.notify.toolsChanged();
    return sessions?.announceToolsChanged();
  });

  return {
    async respond(request, exchange) {
      const isMcp = pathOf(request.url) === MCP_PATH;
      if (runtime.requests.draining && !(isMcp && (await continuesWork(request)))) {
        return unavailable(request, "SHUTTING_DOWN", SHUTTING_DOWN, { connection: "close" });
      }
      if (!(isMcp && isSubscription(request))) exchange.onEnd(runtime.requests.begin());
      const auth = await signIn(request);
      if (auth instanceof Response) return auth;
      const metadata = { clientIp: exchange.clientIp, userAgent: request.headers.get("user-agent") ?? undefined };
      const contextIn = (sessionId?: string): RequestContext => ({
        ...identify("http", auth, metadata, sessionId),
        disconnected: request.signal,
      });

      if (!isMcp) {
        const client = createLocalClient(
          () => runtime,
          () => contextIn(),
          [request.signal],
        );
        return (await routes?.(request, client)) ?? new Response(`Not found. MCP is at ${MCP_PATH}\n`, { status: 404 });
      }
      // The SDK hands this object to the request's handler and reads nothing in it.
      const authInfo: AuthInfo = { token: "", clientId: "", scopes: [], extra: { contextIn } };
      return sessions && (await isLegacyRequest(request))
        ? sessions.handle(request, exchange, contextIn().caller, authInfo)
        : handler.fetch(request, { authInfo });
    },

    async close() {
      unsubscribe();
      await Promise.all([handler.close(), sessions?.close()]);
    },
  };
}

/** A stream that stays open for as long as its client does, and so is not waited for. */
function isSubscription({ method, headers }: Request): boolean {
  return method === "GET" || headers.get("mcp-method") === "subscriptions/listen";
}

/** In a session, a call under way may still need its client's answer to a question, or its cancellation. */
async function continuesWork(request: Request): Promise<boolean> {
  if (request.method !== "POST" || !request.headers.has("mcp-session-id")) return false;
  // A body that cannot be read continues nothing.
  const message: unknown = await request
    .clone()
    .json()
    .catch(() => undefined);
  return isRecord(message) && !("method" in message && "id" in message);
}

function contextOf({ http, sessionId }: ServerContext): RequestContext {
  const contextIn = http?.authInfo?.extra?.contextIn as (sessionId?: string) => RequestContext;
  return contextIn(sessionId);
}
