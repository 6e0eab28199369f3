// Guarantees: a session answers only the caller that opened it, and looks absent to any other. Anonymous callers
// hold a session by its unguessable id alone. Each session is small, their number is bounded, and an idle one expires.
// A caller that opens too many loses its own, and never pushes out one who has fewer.
import {
  type HandleRequestOptions,
  ProtocolErrorCode,
  type RequestId,
  type Server,
  type ServerContext,
  WebStandardStreamableHTTPServerTransport,
} from "@modelcontextprotocol/server";
import { budgetBytes } from "../memory/budgets.js";
import type { Exchange } from "../platform/contract.js";
import { randomHex } from "../random.js";
import { withSmallInitialize } from "./initialize.js";
import { rpcError } from "./responses.js";

export interface SessionOptions {
  /** How long a session lasts with no request or stream open. Default 30 minutes. */
  idleMs?: number;
  /** At this many, an idle one makes room, or a new client gets 503. Default 10,000, or fewer in a small heap. */
  max?: number;
}

const SESSION_BYTES = 16 * 1024;

type ServerFactory = (onRequest: (ctx: ServerContext) => void) => Server;

interface Session {
  readonly id: string;
  readonly owner: string | undefined;
  readonly server: Server;
  readonly transport: WebStandardStreamableHTTPServerTransport;
  openExchanges: number;
  /** Those of them that are not its stream of notifications. */
  openCalls: number;
}

/** Clients of the revisions before 2026-07-28 need a session for cancellation, questions and list changes. */
export class Sessions {
  readonly #all = new Map<string, Session>();
  /** Longest idle first, each with its expiry timer. */
  readonly #idle = new Map<Session, ReturnType<typeof setTimeout>>();
  readonly #countOf = new Map<string | undefined, number>();
  readonly #createServer: ServerFactory;
  readonly #idleMs: number;
  readonly #max: number;
  #closed = false;

  constructor(createServer: ServerFactory, { idleMs = 30 * 60_000, max }: SessionOptions = {}) {
    this.#createServer = createServer;
    this.#idleMs = idleMs;
    this.#max = max ?? Math.min(10_000, Math.floor(budgetBytes("sessions") / SESSION_BYTES));
  }

  async handle(
    request: Request,
    exchange: Exchange,
    caller: string | undefined,
    options: HandleRequestOptions,
  ): Promise<Response> {
    const id = request.headers.get("mcp-session-id");
    if (id === null) return this.#open(request, exchange, caller, options);
    const session = this.#all.get(id);
    if (!session || session.owner !== caller) return rpcError(404, -32001, "Session not found");
    this.#use(session, exchange, request.method !== "GET");
    return session.transport.handleRequest(request, options);
  }

  announceChange(kind: "tools" | "resources" | "prompts"): Promise<unknown> {
    const method = `notifications/${kind}/list_changed` as const;
    return Promise.allSettled([...this.#all.values()].map(({ server }) => server.notification({ method })));
  }

  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all([...this.#all.values()].map((session) => this.#end(session)));
  }

  async #open(
    request: Request,
    exchange: Exchange,
    owner: string | undefined,
    options: HandleRequestOptions,
  ): Promise<Response> {
    const session = this.#create(owner);
    const { id, server, transport } = session;
    await server.connect(transport);
    const response = await transport.handleRequest(request, {
      ...options,
      parsedBody: withSmallInitialize(options.parsedBody),
    });
    // The transport has refused anything but a sound `initialize`, and such a request must displace nobody.
    if (transport.sessionId === undefined) {
      await server.close();
      return response;
    }
    if (this.#closed || !this.#makeRoom(owner)) {
      await server.close();
      return rpcError(503, -32000, `The server is at its limit of ${this.#max} sessions`, { "retry-after": "5" });
    }
    this.#all.set(id, session);
    this.#count(owner, 1);
    this.#use(session, exchange, true);
    return response;
  }

  #create(owner: string | undefined): Session {
    const id = randomHex(16);
    const transport = new WebStandardStreamableHTTPServerTransport({ sessionIdGenerator: () => id });
    const server = this.#createServer(({ mcpReq }) =>
      mcpReq.signal.addEventListener("abort", () => forgetRequest(transport, mcpReq.id)),
    );
    const session: Session = { id, owner, server, transport, openExchanges: 0, openCalls: 0 };
    server.onclose = () => this.#forget(session);
    return session;
  }

  #makeRoom(newcomer: string | undefined): boolean {
    const leaving = this.#all.size >= this.#max && this.#nextToGo(newcomer);
    if (leaving) void this.#end(leaving);
    return this.#all.size < this.#max;
  }

  /** The longest idle of the caller that has the most. One that has over half also gives up those that only listen. */
  #nextToGo(newcomer: string | undefined): Session | undefined {
    const countOf = (owner: string | undefined): number => this.#countOf.get(owner) ?? 0;
    let idle: Session | undefined;
    let most = countOf(newcomer) - 1;
    for (const session of this.#idle.keys()) {
      if (countOf(session.owner) > most) [idle, most] = [session, countOf(session.owner)];
    }
    if (most > this.#max / 2) return idle;
    for (const session of this.#all.values()) {
      const isOverShare = countOf(session.owner) > Math.max(this.#max / 2, countOf(newcomer) + 1);
      if (isOverShare && session.openCalls === 0) return session;
    }
    return idle;
  }

  #use(session: Session, exchange: Exchange, isCall: boolean): void {
    this.#wake(session);
    session.openExchanges++;
    if (isCall) session.openCalls++;
    exchange.onEnd(() => {
      if (isCall) session.openCalls--;
      if (--session.openExchanges === 0 && this.#all.has(session.id)) this.#rest(session);
    });
  }

  #rest(session: Session): void {
    const expiry = setTimeout(() => void this.#end(session), this.#idleMs);
    this.#idle.set(session, expiry);
  }

  #wake(session: Session): void {
    clearTimeout(this.#idle.get(session));
    this.#idle.delete(session);
  }

  #forget(session: Session): void {
    this.#wake(session);
    if (this.#all.delete(session.id)) this.#count(session.owner, -1);
  }

  #count(owner: string | undefined, change: number): void {
    const count = (this.#countOf.get(owner) ?? 0) + change;
    if (count === 0) this.#countOf.delete(owner);
    else this.#countOf.set(owner, count);
  }

  #end(session: Session): Promise<void> {
    this.#forget(session);
    return session.server.close();
  }
}

/** A cancelled request gets no answer, and only an answer makes the transport end its stream and forget it. */
function forgetRequest(transport: WebStandardStreamableHTTPServerTransport, id: RequestId): void {
  transport.closeSSEStream(id);
  const error = { code: ProtocolErrorCode.InternalError, message: "Cancelled" };
  // With its stream closed, this reaches nobody. It fails if the request has been answered meanwhile.
  transport.send({ jsonrpc: "2.0", id, error }).catch(() => {});
}
