import { CHUNK_BYTES, type Transfer } from "../memory/transfers.js";
import type { HttpService } from "../platform/contract.js";
import { CHATTER_DROPPED, MAX_UNREAD_BYTES, isChatter } from "../protocol/chatter.js";

/** The part of an answer that its client has not yet read. */
export class Download implements Transfer {
  /** Set for an MCP event stream, whose chatter is dropped when the client falls behind. */
  isMcpStream = false;
  readonly #service: HttpService;
  readonly #hangUp: () => void;
  #dropped = 0;

  constructor(service: HttpService, hangUp: () => void) {
    this.#service = service;
    this.#hangUp = hangUp;
  }

  /** False if the chunk is not to be sent. Otherwise it counts until it is given to `read`. */
  add(chunk: string | Uint8Array): boolean {
    const { unread } = this.#service;
    if (this.isMcpStream && unread.bytesOf(this) > MAX_UNREAD_BYTES && isChatterEvent(chunk)) {
      this.#dropped++;
      return false;
    }
    return unread.add(this, chunk.length + CHUNK_BYTES);
  }

  read(chunkLength: number): void {
    this.#service.unread.remove(this, chunkLength + CHUNK_BYTES);
  }

  end(): void {
    const { unread, logger } = this.#service;
    unread.remove(this);
    if (this.#dropped > 0) logger.warn(CHATTER_DROPPED, { dropped: this.#dropped });
    this.#dropped = 0;
  }

  cut(): boolean {
    const { unread, logger } = this.#service;
    logger.warn("A connection was closed, since its client did not read", { bytes: unread.bytesOf(this) });
    this.#hangUp();
    return true;
  }
}

/** The SDK writes one whole event at a time. */
function isChatterEvent(chunk: string | Uint8Array): boolean {
  const text = typeof chunk === "string" ? chunk : new TextDecoder().decode(chunk);
  const start = text.indexOf("data: {");
  return start >= 0 && isChatter(JSON.parse(text.slice(start + "data: ".length)));
}
