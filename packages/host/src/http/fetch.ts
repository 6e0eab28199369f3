// Guarantees: as on Node's own server, bodies that are arriving and event streams that are not read take bounded
// memory, and a client that hangs up is noticed, whether the app's server aborts the request or cancels the answer.
import { DEFAULT_MAX_REQUEST_BODY_SIZE, readRequestBody } from "@modelcontextprotocol/server";
import { REQUEST_BYTES } from "../memory/shares.js";
import { CHUNK_BYTES, type Transfer } from "../memory/transfers.js";
import type { Exchange, HttpService } from "../platform/contract.js";
import { WIRE_HEADERS, restoreBody } from "./body.js";
import { Download } from "./download.js";
import { CROWDED, FAILED, type Refusal, isEventStream, pathOf, refused } from "./responses.js";

export interface FetchOptions {
  /** The sender's address, which a `Request` does not hold. Limits by IP need it. */
  clientIp?: string;
  /** The body, if the app has already read it. */
  parsedBody?: unknown;
  /** The second argument of an `auth` function, such as Hono's context. */
  context?: unknown;
}

/** A function, since reading the SDK's constant loads the SDK, which a short command may never need. */
const tooLarge = (): Refusal => ({
  status: 413,
  code: "PAYLOAD_TOO_LARGE",
  message: `Payload Too Large: Request body must not exceed ${DEFAULT_MAX_REQUEST_BODY_SIZE} bytes`,
});
const UNREADABLE: Refusal = { status: 400, code: "INVALID_REQUEST", message: "The request's body could not be read" };

export async function answerFetch(service: HttpService, request: Request, options: FetchOptions): Promise<Response> {
  if (!service.takes(pathOf(request.url))) return new Response(null, { status: 404 });
  const exchange = new FetchExchange(service, request, options);
  let response: Response;
  try {
    const own = await exchange.receive(options.parsedBody);
    response =
      "status" in own
        ? refused(true, own, own === CROWDED ? { "retry-after": "1" } : undefined)
        : await service.respond(own, exchange);
  } catch (error) {
    service.logger.error("An HTTP request failed", { error });
    response = refused(true, FAILED);
  }
  if (response.body && isEventStream(response.headers.get("content-type"))) {
    return new Response(relay(response.body, service, exchange), response);
  }
  exchange.end();
  return response;
}

class FetchExchange implements Exchange, Transfer {
  readonly clientIp: string | undefined;
  readonly context: unknown;
  readonly #service: HttpService;
  readonly #given: Request;
  readonly #gone = new AbortController();
  /** Held, since a request's signal stops following ours once the request is collected. */
  #own: Request | undefined;
  #listeners: (() => void)[] | undefined = [];
  #upload: "arriving" | "cut" | "whole" = "arriving";

  constructor(service: HttpService, request: Request, { clientIp, context }: FetchOptions) {
    this.clientIp = clientIp;
    this.context = context;
    this.#service = service;
    this.#given = request;
    service.hangUps.add(this.hangUp);
    if (request.signal.aborted) this.hangUp();
    else request.signal.addEventListener("abort", this.hangUp);
  }

  readonly hangUp = (): void => {
    if (this.#listeners) this.#gone.abort();
    this.end();
  };

  /** The request with its whole body, and a signal that aborts however the client goes. */
  async receive(parsedBody: unknown): Promise<Request | Refusal> {
    const { url, method, bodyUsed } = this.#given;
    const body = parsedBody !== undefined || bodyUsed ? restoreBody(parsedBody) : await this.#read();
    this.#upload = "whole";
    if (typeof body === "object" && "status" in body) return body;
    if (typeof body === "object" && body.length > DEFAULT_MAX_REQUEST_BODY_SIZE) return tooLarge();
    const headers = new Headers(this.#given.headers);
    for (const name of WIRE_HEADERS) headers.delete(name);
    const hasBody = method !== "GET" && method !== "HEAD";
    // `restoreBody` gives no view of shared memory.
    this.#own = new Request(url, {
      method,
      headers,
      body: hasBody ? (body as BodyInit) : null,
      signal: this.#gone.signal,
    });
    return this.#own;
  }

  async #read(): Promise<string | Refusal> {
    const { headers, body } = this.#given;
    if (!body) return "";
    const { arriving } = this.#service;
    if (!arriving.add(this, REQUEST_BYTES)) return CROWDED;
    const count = new TransformStream<Uint8Array, Uint8Array>({
      transform: (chunk, stream) => {
        if (this.#upload !== "arriving") return;
        if (arriving.add(this, chunk.length + CHUNK_BYTES)) stream.enqueue(chunk);
        else this.cut();
      },
    });
    // Cancelling the body would close the connection that the refusal needs.
    const counted = body.pipeThrough(count, { signal: this.#gone.signal, preventCancel: true });
    try {
      // It reads these two members alone.
      const read = await readRequestBody({ headers, body: counted } as Request);
      if (this.#upload === "cut") return CROWDED;
      return read.tooLarge ? tooLarge() : read.text;
    } catch {
      // The sender has gone, or was cut off. Neither is a fault of the server's.
      return this.#upload === "cut" ? CROWDED : UNREADABLE;
    }
  }

  cut(): boolean {
    if (this.#upload !== "arriving") return false;
    this.#upload = "cut";
    this.hangUp();
    return true;
  }

  admit(): void {
    this.#service.arriving.remove(this);
  }

  onEnd(listener: () => void): void {
    if (this.#listeners) this.#listeners.push(listener);
    else listener();
  }

  end(): void {
    const due = this.#listeners ?? [];
    this.#listeners = undefined;
    this.#service.arriving.remove(this);
    this.#service.hangUps.delete(this.hangUp);
    this.#given.signal.removeEventListener("abort", this.hangUp);
    for (const listener of due) listener();
  }
}

/** The SDK's streams heed no pushback, so their events are taken at once and wait here, where they are counted. */
function relay(
  events: ReadableStream<Uint8Array>,
  service: HttpService,
  exchange: FetchExchange,
): ReadableStream<Uint8Array> {
  const reader = events.getReader();
  const waiting: Uint8Array[] = [];
  let state: "open" | "whole" | "cut" = "open";
  let wake: (() => void) | undefined;
  const discard = (): void => {
    state = "cut";
    waiting.length = 0;
    download.end();
    exchange.hangUp();
  };
  const download = new Download(service, discard);
  download.isMcpStream = true;
  // It rejects if the stream has failed, which the loop below reports.
  exchange.onEnd(() => void reader.cancel().catch(() => {}));

  const take = async (): Promise<void> => {
    for (let next = await reader.read(); !next.done && state === "open"; next = await reader.read()) {
      if (download.add(next.value)) waiting.push(next.value);
      wake?.();
    }
  };
  void take()
    .catch((error: unknown) => service.logger.error("An HTTP request failed", { error }))
    .then(() => {
      if (state === "open") state = "whole";
      exchange.end();
      wake?.();
    });

  return new ReadableStream({
    async pull(stream) {
      while (waiting.length === 0 && state === "open") await new Promise<void>((resolve) => (wake = resolve));
      if (state === "cut") return stream.error(new Error("The client did not read its answer"));
      const chunk = waiting.shift();
      if (chunk) {
        download.read(chunk.length);
        return stream.enqueue(chunk);
      }
      download.end();
      stream.close();
    },
    cancel: discard,
  });
}
