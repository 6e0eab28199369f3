// Guarantees: a session answers only the caller that opened it, and looks absent to any other. Anonymous callers
// hold a session by its unguessable id alone. The number of sessions is bounded, and an idle one expires.
import {
  type AuthInfo,
  type Server,
  type ServerContext,
  WebStandardStreamableHTTPServerTransport,
} from "@modelcontextprotocol/server";
import type { Exchange } from "../platform/contract.js";
import { randomHex } from "../random.js";
import { rpcError } from "./responses.js";

export interface SessionOptions {
  /** How long a session lasts with no request or stream open. Default 30 minutes. */
  idleMs?: number;
  /** At this many, the longest idle makes room; if none is idle, a new client gets 503. Default 10,000. */
  max?: number;
}

type ServerFactory = (onRequest: (ctx: ServerContext) => void) => Server;

interface Session {
  readonly id: string;
  readonly owner: string | undefined;
  readonly server: Server;
  readonly transport: WebStandardStreamableHTTPServerTransport;
  openExchanges: number;
}

/** Clients of the revisions before 2026-07-28 need a session for cancellation, questions and list changes. */
export class Sessions {
  readonly #all = new Map<string, Session>();
  /** Longest idle first, each with its expiry timer. */
  readonly #idle = new Map<Session, ReturnType<typeof setTimeout>>();
  readonly #createServer: ServerFactory;
  readonly #idleMs: number;
  readonly #max: number;
  #closed = false;

  constructor(createServer: ServerFactory, { idleMs = 30 * 60_000, max = 10_000 }: SessionOptions = {}) {
    this.#createServer = createServer;
    this.#idleMs = idleMs;
    this.#max = max;
  }

  async handle(
    request: Request,
    exchange: Exchange,
    caller: string | undefined,
    authInfo: AuthInfo,
  ): Promise<Response> {
    const id = request.headers.get("mcp-session-id");
    if (id === null) return this.#open(request, exchange, caller, authInfo);
    const session = this.#all.get(id);
    if (!session || session.owner !== caller) return rpcError(404, -32001, "Session not found");
    this.#use(session, exchange);
    return session.transport.handleRequest(request, { authInfo });
  }

  announceToolsChanged(): Promise<unknown> {
    return Promise.allSettled([...this.#all.values()].map(({ server }) => server.sendToolListChanged()));
  }

  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all([...this.#all.values()].map((session) => this.#end(session)));
  }

  async #open(request: Request, exchange: Exchange, owner: string | undefined, authInfo: AuthInfo): Promise<Response> {
    const id = randomHex(16);
    // A cancelled request gets no answer, so nothing else would ever end its stream.
    const server = this.#createServer(({ mcpReq }) =>
      mcpReq.signal.addEventListener("abort", () => transport.closeSSEStream(mcpReq.id)),
    );
    const transport = new WebStandardStreamableHTTPServerTransport({ sessionIdGenerator: () => id });
    const session: Session = { id, owner, server, transport, openExchanges: 0 };
    server.onclose = () => this.#forget(session);
    await server.connect(transport);
    const response = await transport.handleRequest(request, { authInfo });
    // The transport has refused anything but a sound `initialize`, and such a request must displace nobody.
    if (transport.sessionId === undefined) {
      await server.close();
      return response;
    }
    if (this.#closed || !this.#makeRoom()) {
      await server.close();
      return rpcError(503, -32000, `The server is at its limit of ${this.#max} sessions`, { "retry-after": "5" });
    }
    this.#all.set(id, session);
    this.#use(session, exchange);
    return response;
  }

  #makeRoom(): boolean {
    const [longestIdle] = this.#idle.keys();
    if (this.#all.size >= this.#max && longestIdle) void this.#end(longestIdle);
    return this.#all.size < this.#max;
  }

  #use(session: Session, exchange: Exchange): void {
    this.#wake(session);
    session.openExchanges++;
    exchange.onEnd(() => {
      if (--session.openExchanges > 0 || !this.#all.has(session.id)) return;
      const expiry = setTimeout(() => void this.#end(session), this.#idleMs);
      this.#idle.set(session, expiry);
    });
  }

  #wake(session: Session): void {
    clearTimeout(this.#idle.get(session));
    this.#idle.delete(session);
  }

  #forget(session: Session): void {
    this.#wake(session);
    this.#all.delete(session.id);
  }

  #end(session: Session): Promise<void> {
    this.#forget(session);
    return session.server.close();
  }
}
