// Guarantees: bodies that are still arriving and answers that are not yet read take bounded memory, whoever sends them.
import type { IncomingMessage, ServerResponse } from "node:http";
import type { Socket } from "node:net";
import { type NodeServerResponseLike, toNodeHandler } from "@modelcontextprotocol/node";
import { DEFAULT_MAX_REQUEST_BODY_SIZE } from "@modelcontextprotocol/server";
import { WIRE_HEADERS, restoreBody } from "../http/body.js";
import { Download } from "../http/download.js";
import { CROWDED, type Refusal, isEventStream, isForMcp, pathOf, refusalBody } from "../http/responses.js";
import { REQUEST_BYTES } from "../memory/shares.js";
import { CHUNK_BYTES, type Transfer, type Transfers } from "../memory/transfers.js";
import type { Exchange, HttpService, NodeListener } from "./contract.js";

/** With what Express adds. It strips its prefix from `url`. */
type AppRequest = IncomingMessage & { originalUrl?: string; body?: unknown };

export function nodeListener(service: HttpService): NodeListener {
  const { arriving, hangUps, logger } = service;
  const onError = (error: unknown): void => logger.error("An HTTP request failed", { error });

  async function handle(req: AppRequest, res: ServerResponse, nextOrBody: unknown): Promise<void> {
    const { method, socket, originalUrl: url = req.url ?? "" } = req;
    const address = `http://localhost${url.startsWith("/") ? url : ""}`;
    const next = typeof nextOrBody === "function" ? nextOrBody : undefined;
    if (!service.takes(pathOf(address))) return void (next ? next() : res.writeHead(404).end());
    // The client left while the app's middleware ran, and nothing would say so again.
    if (socket.destroyed) return;
    const isMcp = isForMcp(address, service.mounted);
    const oddity = oddityOf(method, url, req.headers.host);
    if (oddity) return refuse(res, isMcp, oddity);

    const onEnd = endOf(socket, res);
    const hangUp = (): void => void (res.writableEnded || socket.destroy());
    hangUps.add(hangUp);
    onEnd(() => hangUps.delete(hangUp));
    const answer = (chunks: Uint8Array[], headers: IncomingMessage["headers"], admit: () => void): Promise<void> => {
      const exchange: Exchange = { clientIp: socket.remoteAddress, context: req, onEnd, admit };
      const body = async function* (): AsyncGenerator<Uint8Array> {
        yield* chunks.splice(0);
      };
      const handler = toNodeHandler({ fetch: (request) => service.respond(request, exchange) }, { onerror: onError });
      return handler({ method, url, headers, [Symbol.asyncIterator]: body }, answerTo(socket, res, isMcp, onEnd));
    };

    if (req.readableEnded) {
      const body = req.readableDidRead ? restoreBody((next ? undefined : nextOrBody) ?? req.body) : new Uint8Array();
      if ("status" in body) return refuse(res, isMcp, body);
      const headers = Object.entries(req.headers).filter(([name]) => !WIRE_HEADERS.includes(name));
      return answer([body], Object.fromEntries(headers), () => {});
    }
    const upload = new Upload(req, arriving);
    try {
      const chunks = await upload.whole;
      await (chunks ? answer(chunks, req.headers, () => arriving.remove(upload)) : refuse(res, isMcp, CROWDED));
    } finally {
      arriving.remove(upload);
    }
  }

  function answerTo(
    socket: Socket,
    res: ServerResponse,
    isMcp: boolean,
    onEnd: Exchange["onEnd"],
  ): NodeServerResponseLike {
    const download = new Download(service, () => socket.destroy());
    onEnd(() => download.end());
    return {
      writeHead(status, headers) {
        res.writeHead(status, headers);
        if (!isEventStream(headers?.["content-type"])) return;
        // Node holds headers back until the first byte of the body, which on an event stream may be a long way off.
        res.flushHeaders();
        download.isMcpStream = isMcp;
      },
      write(chunk) {
        const { length } = chunk;
        if (socket.destroyed || !download.add(chunk)) return download.isMcpStream;
        // The SDK's streams heed no pushback: their events would only pile up where they cannot be counted.
        return res.write(chunk, () => download.read(length)) || download.isMcpStream;
      },
      end: (chunk) => res.end(chunk),
      on: (event, listener) => (event === "close" ? onEnd(listener) : res.on(event, listener)),
      get destroyed() {
        return res.destroyed;
      },
    };
  }

  // The public type names only as much of Node's two classes as tells them from a web `Request`.
  return (req, res, nextOrBody) =>
    handle(req as AppRequest, res as ServerResponse, nextOrBody).catch((error: unknown) => {
      onError(error);
      (res as ServerResponse).destroy();
    });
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
    const mayStream = req.headers["transfer-encoding"] !== undefined || req.httpVersionMajor > 1;
    const declared = Number(req.headers["content-length"] ?? (mayStream ? NaN : 0));
    if (declared === 0 || declared > DEFAULT_MAX_REQUEST_BODY_SIZE) this.#end?.(chunks);
    else if (!arriving.add(this, REQUEST_BYTES)) this.cut();
    else {
      req.on("data", keep).resume();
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
function oddityOf(method: string | undefined, url: string, host = "localhost"): Refusal | undefined {
  const bad = (message: string): Refusal => ({ status: 400, code: "INVALID_REQUEST", message });
  if (method === "TRACE") return { status: 405, code: "METHOD_NOT_ALLOWED", message: "The method TRACE is not served" };
  if (/[\s/\\?#@]/.test(host) || !URL.canParse(`http://${host}`))
    return bad("The Host header is not a host name or an address, with an optional port");
  return url.startsWith("/") ? undefined : bad("The request's target must be a path that starts with /");
}

function refuse(res: ServerResponse, isMcp: boolean, refusal: Refusal): void {
  res.writeHead(refusal.status, {
    "content-type": "application/json",
    connection: "close",
    ...(refusal.status === 405 && { allow: "GET, POST, DELETE" }),
    ...(refusal.status === 503 && { "retry-after": "1" }),
  });
  res.end(JSON.stringify(refusalBody(isMcp, refusal)));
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
