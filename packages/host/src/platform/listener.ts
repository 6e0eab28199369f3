// Guarantees: bodies that are still arriving and answers that are not yet read take bounded memory, whoever sends them.
import { once } from "node:events";
import { type IncomingMessage, type ServerResponse, createServer } from "node:http";
import type { AddressInfo, Socket } from "node:net";
import { type NodeServerResponseLike, toNodeHandler } from "@modelcontextprotocol/node";
import { DEFAULT_MAX_REQUEST_BODY_SIZE } from "@modelcontextprotocol/server";
import { MCP_PATH, type Refusal, pathOf, refusalBody } from "../http/responses.js";
import { REQUEST_BYTES } from "../memory/shares.js";
import { type Transfer, Transfers } from "../memory/transfers.js";
import { CHATTER_DROPPED, MAX_UNREAD_BYTES, isChatter } from "../protocol/chatter.js";
import type { Exchange, ListenOptions, Listener } from "./contract.js";

/** Longer than load balancers keep an idle connection, so that none sends a request into one that is closing. */
const KEEP_ALIVE_MS = 75_000;
/** What a chunk takes besides its bytes. */
const CHUNK_BYTES = 256;
const CROWDED: Refusal = {
  status: 503,
  code: "SERVER_BUSY",
  message: "Too many requests are arriving at once. Nothing was run; try again shortly",
};

export async function listen(options: ListenOptions): Promise<Listener> {
  const { port, host, respond, logger } = options;
  const arriving = new Transfers(options.maxArrivingBytes);
  const unread = new Transfers(options.maxUnreadBytes);
  const onError = (error: unknown): void => logger.error("An HTTP request failed", { error });

  async function handle(req: IncomingMessage, res: ServerResponse): Promise<void> {
    const oddity = oddityOf(req);
    if (oddity) return refuse(req, res, oddity);
    const onEnd = endOf(req.socket, res);
    const upload = new Upload(req, arriving);
    try {
      const chunks = await upload.whole;
      if (!chunks) return refuse(req, res, CROWDED);
      const exchange: Exchange = { clientIp: req.socket.remoteAddress, onEnd, admit: () => arriving.remove(upload) };
      const { method, url, headers } = req;
      const body = async function* (): AsyncGenerator<Buffer> {
        yield* chunks.splice(0);
      };
      const handler = toNodeHandler({ fetch: (request) => respond(request, exchange) }, { onerror: onError });
      await handler({ method, url, headers, [Symbol.asyncIterator]: body }, answerTo(req, res, onEnd));
    } finally {
      arriving.remove(upload);
    }
  }

  function answerTo(req: IncomingMessage, res: ServerResponse, onEnd: Exchange["onEnd"]): NodeServerResponseLike {
    const download: Transfer = {
      cut() {
        logger.warn("A connection was closed, since its client did not read", { bytes: unread.bytesOf(download) });
        req.socket.destroy();
        return true;
      },
    };
    let isMcpStream = false;
    let dropped = 0;
    onEnd(() => {
      unread.remove(download);
      if (dropped > 0) logger.warn(CHATTER_DROPPED, { dropped });
    });
    return {
      writeHead(status, headers) {
        res.writeHead(status, headers);
        if (!headers?.["content-type"]?.startsWith("text/event-stream")) return;
        // Node holds headers back until the first byte of the body, which on an event stream may be a long way off.
        res.flushHeaders();
        isMcpStream = isForMcp(req);
      },
      write(chunk) {
        if (isMcpStream && unread.bytesOf(download) > MAX_UNREAD_BYTES && isChatterEvent(chunk)) {
          dropped++;
          return true;
        }
        const bytes = chunk.length + CHUNK_BYTES;
        if (req.socket.destroyed || !unread.add(download, bytes)) return isMcpStream;
        // The SDK's streams heed no pushback: their events would only pile up where they cannot be counted.
        return res.write(chunk, () => unread.remove(download, bytes)) || isMcpStream;
      },
      end: (chunk) => res.end(chunk),
      on: (event, listener) => (event === "close" ? onEnd(listener) : res.on(event, listener)),
      get destroyed() {
        return res.destroyed;
      },
    };
  }

  const server = createServer({ keepAliveTimeout: KEEP_ALIVE_MS }, (req, res) => {
    handle(req, res).catch((error: unknown) => {
      onError(error);
      res.destroy();
    });
  });
  // Node would hang up without a word.
  server.on("connect", (_req, socket) => {
    socket
      .on("error", () => {})
      .end("HTTP/1.1 405 Method Not Allowed\r\nconnection: close\r\n\r\n", () => socket.destroy());
  });
  await once(server.listen(port, host), "listening");
  server.on("error", onError);
  return {
    port: (server.address() as AddressInfo).port,
    close: () =>
      new Promise((done) => {
        server.close(() => done());
        server.closeAllConnections();
      }),
  };
}

/** A request's body. It is counted from its first byte until its sender is known, when it joins that caller's share. */
class Upload implements Transfer {
  /** Undefined if it was cut. It stops just past the limit of a body, which the SDK then refuses. */
  readonly whole: Promise<Buffer[] | undefined>;
  #end: ((chunks?: Buffer[]) => void) | undefined;

  constructor(req: IncomingMessage, arriving: Transfers) {
    const chunks: Buffer[] = [];
    let length = 0;
    const keep = (chunk: Buffer): void => {
      if (!arriving.add(this, chunk.length + CHUNK_BYTES)) return void this.cut();
      chunks.push(chunk);
      if ((length += chunk.length) > DEFAULT_MAX_REQUEST_BODY_SIZE) this.#end?.(chunks);
    };
    this.whole = new Promise((resolve) => {
      this.#end = (given) => {
        this.#end = undefined;
        req.off("data", keep);
        if (!given) chunks.length = 0;
        resolve(given);
      };
    });
    const declared = Number(req.headers["content-length"] ?? (req.headers["transfer-encoding"] ? NaN : 0));
    if (declared === 0 || declared > DEFAULT_MAX_REQUEST_BODY_SIZE) this.#end?.(chunks);
    else if (!arriving.add(this, REQUEST_BYTES)) this.cut();
    else {
      req.on("data", keep);
      req.once("end", () => this.#end?.(chunks)).once("close", () => this.cut());
    }
  }

  cut(): boolean {
    const wasArriving = this.#end !== undefined;
    this.#end?.();
    return wasArriving;
  }
}

/** What Node's parser lets through, and a web `Request` cannot hold or would read as another address. */
function oddityOf({ method, url = "", headers: { host = "localhost" } }: IncomingMessage): Refusal | undefined {
  const bad = (message: string): Refusal => ({ status: 400, code: "INVALID_REQUEST", message });
  if (method === "TRACE") return { status: 405, code: "METHOD_NOT_ALLOWED", message: "The method TRACE is not served" };
  if (/[\s/\\?#@]/.test(host) || !URL.canParse(`http://${host}`))
    return bad("The Host header is not a host name or an address, with an optional port");
  return url.startsWith("/") ? undefined : bad("The request's target must be a path that starts with /");
}

function isForMcp({ url = "" }: IncomingMessage): boolean {
  return url.startsWith("/") && pathOf(`http://localhost${url}`) === MCP_PATH;
}

function refuse(req: IncomingMessage, res: ServerResponse, refusal: Refusal): void {
  res.writeHead(refusal.status, {
    "content-type": "application/json",
    connection: "close",
    ...(refusal.status === 405 && { allow: "GET, POST, DELETE" }),
    ...(refusal.status === 503 && { "retry-after": "1" }),
  });
  res.end(JSON.stringify(refusalBody(isForMcp(req), refusal)));
}

const openExchanges = new WeakMap<Socket, Set<() => void>>();

/** A response that waits behind another on its connection is not told when that closes, so the socket is watched too. */
function endOf(socket: Socket, res: ServerResponse): Exchange["onEnd"] {
  let listeners: (() => void)[] | undefined = [];
  const open = openExchanges.get(socket) ?? new Set();
  if (!openExchanges.has(socket)) {
    openExchanges.set(socket, open);
    socket.once("close", endAll);
  }
  const end = (): void => {
    const due = listeners ?? [];
    listeners = undefined;
    open.delete(end);
    for (const listener of due) listener();
  };
  open.add(end);
  res.once("close", end);
  return (listener) => (listeners ? void listeners.push(listener) : listener());
}

function endAll(this: Socket): void {
  for (const end of openExchanges.get(this) ?? []) end();
}

/** The SDK writes one whole event at a time. */
function isChatterEvent(chunk: string | Uint8Array): boolean {
  const text = typeof chunk === "string" ? chunk : new TextDecoder().decode(chunk);
  const start = text.indexOf("data: {");
  return start >= 0 && isChatter(JSON.parse(text.slice(start + "data: ".length)));
}
