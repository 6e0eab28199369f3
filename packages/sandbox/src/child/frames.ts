// The wire between the server and a child. A frame is a header, then two strings:
//
//   type: u8 | wide: u8 | number: u32 | head bytes: u32 | body bytes: u32 | head | body
//
// A string is UTF-8, unless it holds a lone surrogate: then it is UTF-16, and its bit in `wide` is set.
import { ENDINGS, isWellFormed, type Command, type Report } from "../protocol.js";

const HEADER_BYTES = 14;
const LEAST_BUFFER_BYTES = 64 * 1024;
const KEPT_BUFFER_BYTES = 2 * 2 ** 20;
const TYPES = [
  "prepare",
  "run",
  "reply",
  "cancel",
  "ready",
  "request",
  "notice",
  "idle",
  "end",
  "probe",
  "work",
] as const;

export interface Frame {
  readonly type: (typeof TYPES)[number];
  readonly number: number;
  readonly head: string;
  readonly body: string;
}

export function encode(message: Command | Report): Buffer {
  switch (message.type) {
    case "prepare":
      return frame("prepare", 0, String(message.memoryMb), message.setup);
    case "run": {
      const { timeoutMs, maxMessageBytes, reportIdle, data, code } = message;
      return frame("run", Number(reportIdle), `${timeoutMs} ${maxMessageBytes} ${data}`, code);
    }
    case "reply":
      return frame("reply", message.id, "", message.text);
    case "request":
      return frame("request", message.id, message.op, message.text);
    case "notice":
      return frame("notice", 0, message.op, message.text);
    case "idle":
      return frame("idle", message.replies, "", "");
    case "work":
      return frame("work", message.ms, "", "");
    case "end":
      return frame("end", ENDINGS.indexOf(message.ending), message.worn ? "worn" : "", message.text);
    default:
      return frame(message.type, 0, "", "");
  }
}

export function toCommand({ type, number, head, body }: Frame): Command {
  switch (type) {
    case "prepare":
      return { type, memoryMb: Number(head), setup: body };
    case "run": {
      const [timeoutMs = "", maxBytes = ""] = head.split(" ", 2);
      const data = head.slice(timeoutMs.length + maxBytes.length + 2);
      return { type, timeoutMs: +timeoutMs, maxMessageBytes: +maxBytes, reportIdle: number === 1, data, code: body };
    }
    case "reply":
      return { type, id: number, text: body };
    case "probe":
    case "cancel":
      return { type };
    default:
      throw new Error(`a frame of type ${type} is not a command`);
  }
}

export function toReport({ type, number, head, body }: Frame): Report {
  switch (type) {
    case "ready":
      return { type };
    case "request":
      return { type, id: number, op: head, text: body };
    case "notice":
      return { type, op: head, text: body };
    case "idle":
      return { type, replies: number };
    case "work":
      return { type, ms: number };
    case "end": {
      const ending = ENDINGS[number];
      if (!ending) throw new Error(`a frame has the unknown ending ${number}`);
      return { type, ending, text: body, worn: head === "worn" };
    }
    default:
      throw new Error(`a frame of type ${type} is not a report`);
  }
}

function frame(type: Frame["type"], number: number, head: string, body: string): Buffer {
  const wide = (isWellFormed(head) ? 0 : 1) | (isWellFormed(body) ? 0 : 2);
  const headBytes = Buffer.byteLength(head, encoding(wide & 1));
  const bodyBytes = Buffer.byteLength(body, encoding(wide & 2));
  const bytes = Buffer.allocUnsafe(HEADER_BYTES + headBytes + bodyBytes);
  bytes[0] = TYPES.indexOf(type);
  bytes[1] = wide;
  bytes.writeUInt32LE(number, 2);
  bytes.writeUInt32LE(headBytes, 6);
  bytes.writeUInt32LE(bodyBytes, 10);
  if (headBytes > 0) bytes.write(head, HEADER_BYTES, encoding(wide & 1));
  if (bodyBytes > 0) bytes.write(body, HEADER_BYTES + headBytes, encoding(wide & 2));
  return bytes;
}

function encoding(wide: number): BufferEncoding {
  return wide ? "utf16le" : "utf8";
}

/** Cuts a stream into frames. One that claims more than the limits is refused on its header, before it is buffered. */
export class FrameReader {
  maxHeadBytes = Infinity;
  maxBodyBytes = Infinity;
  #bytes = Buffer.allocUnsafeSlow(LEAST_BUFFER_BYTES);
  #start = 0;
  #end = 0;
  #needed = HEADER_BYTES;

  /** Lets `read` fill the free part of the buffer, which has room for the next frame and for `leastBytes`. */
  fill(read: (bytes: Buffer, offset: number) => number, leastBytes = 1): void {
    const buffered = this.#end - this.#start;
    const size = Math.max(this.#needed, buffered + leastBytes);
    if (this.#start + size > this.#bytes.length) {
      const old = this.#bytes;
      if (size > old.length) this.#bytes = Buffer.allocUnsafeSlow(size + LEAST_BUFFER_BYTES);
      this.#end = old.copy(this.#bytes, 0, this.#start, this.#end);
      this.#start = 0;
    }
    this.#end += read(this.#bytes, this.#end);
  }

  /** Throws on a garbled frame. */
  next(): Frame | undefined {
    const buffered = this.#end - this.#start;
    if (buffered < this.#needed) return undefined;
    const bytes = this.#bytes;
    const at = this.#start;
    const type = TYPES[bytes[at]!];
    const wide = bytes[at + 1]!;
    const headBytes = bytes.readUInt32LE(at + 6);
    const bodyBytes = bytes.readUInt32LE(at + 10);
    if (!type || wide > 3) throw new Error("a frame has a garbled header");
    if (headBytes > this.maxHeadBytes || bodyBytes > this.maxBodyBytes) throw new Error("a frame is too large");
    const size = HEADER_BYTES + headBytes + bodyBytes;
    this.#needed = size;
    if (buffered < size) return undefined;

    this.#needed = HEADER_BYTES;
    this.#start += size;
    if (this.#start === this.#end) {
      this.#start = this.#end = 0;
      if (bytes.length > KEPT_BUFFER_BYTES) this.#bytes = Buffer.allocUnsafeSlow(LEAST_BUFFER_BYTES);
    }
    const bodyAt = at + HEADER_BYTES + headBytes;
    return {
      type,
      number: bytes.readUInt32LE(at + 2),
      head: bytes.toString(encoding(wide & 1), at + HEADER_BYTES, bodyAt),
      body: bytes.toString(encoding(wide & 2), bodyAt, at + size),
    };
  }
}
