import {
  type AuthInfo,
  type Server,
  type ServerContext,
  createMcpHandler,
  isLegacyRequest,
} from "@modelcontextprotocol/server";
import { type LocalClient, createLocalClient } from "../client.js";
import { type AuthContext, type RequestContext, identify } from "../identity.js";
import { isRecord } from "../json.js";
import type { MaybePromise } from "../maybe.js";
import type { Exchange } from "../platform/contract.js";
import { createSdkServer, onToolsChanged } from "../protocol/sdk-server.js";
import type { Runtime } from "../runtime.js";
import { type SessionOptions, Sessions } from "./sessions.js";

export const MCP_PATH = "/mcp";

export interface EndpointOptions {
  /**
   * Runs first, on every request. Gives who is calling, `undefined` for an anonymous caller, or the `Response`
   * that refuses them. Default: everyone is anonymous.
   */
  authenticate?: (request: Request) => MaybePromise<AuthContext | Response | undefined>;
  /** Answers any other path than `/mcp`; `undefined` is a 404. `client` calls tools as this request's caller. */
  routes?: (request: Request, client: LocalClient) => MaybePromise<Response | undefined>;
  /** Sessions of clients before revision 2026-07-28. With `false` they get none, so any instance can serve them. */
  sessions?: SessionOptions | false;
}

export interface Endpoint {
  respond(request: Request, exchange: Exchange): Promise<Response>;
  close(): Promise<void>;
}

export function createEndpoint(runtime: Runtime, { authenticate, routes, ...options }: EndpointOptions): Endpoint {
  const createServer = (onRequest?: (ctx: ServerContext) => void): Server =>
    createSdkServer(runtime, (ctx) => {
      onRequest?.(ctx);
      return contextOf(ctx);
    });
  const sessions = options.sessions === false ? undefined : new Sessions(createServer, options.sessions);
  const handler = createMcpHandler(() => createServer(), {
    legacy: sessions ? "reject" : "stateless",
    onerror: (error) => runtime.scope.logger.debug("An HTTP request was refused", { error: error.message }),
  });
  const unsubscribe = onToolsChanged(runtime, () => {
    handler.notify.toolsChanged();
    return sessions?.announceToolsChanged();
  });

  return {
    async respond(request, exchange) {
      const auth = await authenticate?.(request);
      if (auth instanceof Response) return auth;
      // A `false` or a `null` was meant as a refusal, and must not pass for an anonymous caller.
      if (auth !== undefined && !(isRecord(auth) && (auth.user || auth.token))) {
        throw new TypeError("authenticate() must give { user } or { token }, a Response, or undefined");
      }
      const metadata = { clientIp: exchange.clientIp, userAgent: request.headers.get("user-agent") ?? undefined };
      const contextIn = (sessionId?: string): RequestContext => identify("http", auth, metadata, sessionId);

      if (new URL(request.url).pathname.replace(/\/$/, "") !== MCP_PATH) {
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

function contextOf({ http, sessionId }: ServerContext): RequestContext {
  const contextIn = http?.authInfo?.extra?.contextIn as (sessionId?: string) => RequestContext;
  return contextIn(sessionId);
}
