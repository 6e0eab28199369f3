import {
  type AuthInfo,
  type Server,
  type ServerContext,
  createMcpHandler,
  isInitializeRequest,
  isLegacyRequest,
} from "@modelcontextprotocol/server";
import type { SignIn } from "../auth/sign-in.js";
import { type LocalClient, createLocalClient } from "../client.js";
import { protocolOf } from "../declare/transport.js";
import { type RequestContext, identify } from "../identity.js";
import { isRecord } from "../json.js";
import type { MaybePromise } from "../maybe.js";
import { budgetBytes } from "../memory/budgets.js";
import { BUSY, REQUEST_BYTES, Shares } from "../memory/shares.js";
import type { Exchange } from "../platform/contract.js";
import { createSdkServer, onContentChanged, onToolsChanged } from "../protocol/sdk-server.js";
import type { Runtime } from "../runtime.js";
import { SHUTTING_DOWN } from "../open-requests.js";
import { NESTED_TOO_DEEP, readBody } from "./body.js";
import { answerInJson, takesOnlyJson } from "./json-only.js";
import { MCP_PATH, isForMcp, isResponse, refused, unavailable } from "./responses.js";
import { type SessionOptions, Sessions } from "./sessions.js";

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

/** What a request's handler needs from the endpoint. */
interface Admission {
  contextIn(sessionId?: string): RequestContext;
  /** Counts the request against its caller's share until the result is called. */
  hold(): () => void;
}

export function createEndpoint(
  runtime: Runtime,
  signIn: SignIn,
  { routes, ...options }: EndpointOptions,
  mounted: boolean,
): Endpoint {
  const { json: offersJson = false, strictSession = true } = protocolOf(runtime.config);
  let closed = false;
  const createServer = (onRequest?: (ctx: ServerContext) => void): Server =>
    createSdkServer(
      runtime,
      (ctx) => {
        onRequest?.(ctx);
        return admissionOf(ctx).contextIn(ctx.sessionId);
      },
      // In a session, a call goes on after its client has hung up.
      (ctx) => admissionOf(ctx).hold(),
    );
  const calls = new Shares(budgetBytes("openRequests"));
  const subscriptions = new Shares(budgetBytes("subscriptions"));
  const sessions = options.sessions === false ? undefined : new Sessions(createServer, options.sessions);
  const handler = createMcpHandler(() => createServer(), {
    legacy: sessions && strictSession ? "reject" : "stateless",
    // They are bounded in bytes, for each caller.
    maxSubscriptions: Number.MAX_SAFE_INTEGER,
    onerror: (error) => runtime.scope.logger.debug("An HTTP request was refused", { error: error.message }),
  });
  const unsubscribe = onToolsChanged(runtime, () => {
    handler.notify.toolsChanged();
    return sessions?.announceChange("tools");
  });
  const stopAnnouncing = onContentChanged(runtime, (kind) => {
    handler.notify[`${kind}Changed`]();
    return sessions?.announceChange(kind);
  });

  return {
    async respond(request, exchange) {
      const isMcp = isForMcp(request.url, mounted);
      const shuttingDown = (): Response => unavailable(isMcp, "SHUTTING_DOWN", SHUTTING_DOWN, { connection: "close" });
      if (closed) return shuttingDown();
      if (runtime.requests.draining && !(isMcp && continuesWork(request, (await readBody(request)).json))) {
        return shuttingDown();
      }
      const subscribes = isMcp && isSubscription(request);
      if (!subscribes) exchange.onEnd(runtime.requests.begin());
      const auth = await signIn(request, exchange.context);
      if (isResponse(auth)) return auth;
      const metadata = { clientIp: exchange.clientIp, userAgent: request.headers.get("user-agent") ?? undefined };
      const contextIn = (sessionId?: string): RequestContext => ({
        ...identify("http", auth, metadata, sessionId),
        disconnected: request.signal,
      });

      const { caller } = contextIn();
      const { json, bytes } = await readBody(request);
      if (bytes === Infinity) return refused(isMcp, NESTED_TOO_DEEP);
      if (closed) return shuttingDown();
      const shares = subscribes ? subscriptions : calls;
      if (!shares.hasRoom(caller) && !(isMcp && continuesWork(request, json))) {
        return unavailable(isMcp, "SERVER_BUSY", BUSY);
      }
      const hold = shares.holder(caller, REQUEST_BYTES + bytes);
      exchange.onEnd(hold());
      exchange.admit();

      if (!isMcp) {
        const client = createLocalClient(
          () => runtime,
          () => contextIn(),
          [request.signal],
        );
        const release = hold();
        try {
          const response = await routes?.(request, client);
          return response ?? new Response(`Not found. MCP is at ${MCP_PATH}\n`, { status: 404 });
        } finally {
          release();
        }
      }
      // The SDK hands this object to the request's handler and reads nothing in it.
      const authInfo: AuthInfo = {
        token: "",
        clientId: "",
        scopes: [],
        extra: { contextIn, hold } satisfies Admission,
      };
      const given = { authInfo, parsedBody: json };
      if (offersJson && takesOnlyJson(request) && (await isLegacyRequest(request, json))) {
        return answerInJson(createServer(), request, given);
      }
      const needsSession = strictSession || request.headers.has("mcp-session-id") || isInitializeRequest(json);
      return sessions && needsSession && (await isLegacyRequest(request, json))
        ? sessions.handle(request, exchange, caller, given)
        : handler.fetch(request, given);
    },

    async close() {
      closed = true;
      unsubscribe();
      stopAnnouncing();
      await Promise.all([handler.close(), sessions?.close()]);
    },
  };
}

/** A stream that stays open for as long as its client does, and so is not waited for. */
function isSubscription({ method, headers }: Request): boolean {
  return method === "GET" || headers.get("mcp-method") === "subscriptions/listen";
}

/** In a session, a call under way may still need its client's answer to a question, or its cancellation. */
function continuesWork({ method, headers }: Request, message: unknown): boolean {
  if (method !== "POST" || !headers.has("mcp-session-id")) return false;
  return isRecord(message) && !("method" in message && "id" in message);
}

function admissionOf({ http }: ServerContext): Admission {
  // `respond` put it there.
  return http?.authInfo?.extra as unknown as Admission;
}
