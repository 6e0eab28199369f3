export { atob, btoa } from "./base64.js";

const CHUNK = 8192;
const REPLACEMENT = 0xfffd;

export class TextEncoder {
  get encoding(): string {
    return "utf-8";
  }

  encode(input: unknown = ""): Uint8Array {
    const text = `${input}`;
    const bytes = new Uint8Array(text.length * 3);
    return bytes.slice(0, this.encodeInto(text, bytes).written);
  }

  encodeInto(text: string, bytes: Uint8Array): { read: number; written: number } {
    let read = 0;
    let written = 0;
    while (read < text.length) {
      let point = text.codePointAt(read)!;
      if (point >= 0xd800 && point <= 0xdfff) point = REPLACEMENT;
      const tail = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
      if (written + tail >= bytes.length) break;
      bytes[written++] = tail === 0 ? point : (0xff80 >> tail) | (point >> (6 * tail));
      for (let rest = tail - 1; rest >= 0; rest--) bytes[written++] = 0x80 | ((point >> (6 * rest)) & 0x3f);
      read += tail === 3 ? 2 : 1;
    }
    return { read, written };
  }
}

/** The Encoding Standard's UTF-8 decoder. */
export class TextDecoder {
  readonly fatal: boolean;
  readonly ignoreBOM: boolean;
  #point = 0;
  #needed = 0;
  #lower = 0x80;
  #upper = 0xbf;
  #begun = false;

  constructor(label = "utf-8", options: { fatal?: boolean; ignoreBOM?: boolean } = {}) {
    if (!/^\s*(unicode-1-1-)?utf-?8\s*$/i.test(label)) throw new RangeError(`Only UTF-8 is supported, not "${label}"`);
    this.fatal = Boolean(options.fatal);
    this.ignoreBOM = Boolean(options.ignoreBOM);
  }

  get encoding(): string {
    return "utf-8";
  }

  decode(input: ArrayBuffer | ArrayBufferView = new Uint8Array(), options: { stream?: boolean } = {}): string {
    let text = "";
    const points: number[] = [];
    for (const byte of bytesOf(input)) {
      this.#take(byte, points);
      if (points.length >= CHUNK) text += String.fromCodePoint(...points.splice(0));
    }
    if (!options.stream && this.#needed > 0) this.#invalid(points);
    text += String.fromCodePoint(...points);

    const skipMark = !this.#begun && !this.ignoreBOM && text.startsWith("\ufeff");
    this.#begun = Boolean(options.stream) && (this.#begun || text !== "");
    return skipMark ? text.slice(1) : text;
  }

  #take(byte: number, points: number[]): void {
    if (this.#needed > 0 && (byte < this.#lower || byte > this.#upper)) this.#invalid(points);
    if (this.#needed > 0) {
      this.#lower = 0x80;
      this.#upper = 0xbf;
      this.#point = (this.#point << 6) | (byte & 0x3f);
      if (--this.#needed === 0) points.push(this.#point);
    } else if (byte < 0x80) {
      points.push(byte);
    } else if (byte < 0xc2 || byte > 0xf4) {
      this.#invalid(points);
    } else {
      this.#needed = byte < 0xe0 ? 1 : byte < 0xf0 ? 2 : 3;
      this.#point = byte & (0x3f >> this.#needed);
      // These bounds rule out overlong forms, surrogates and points past U+10FFFF.
      this.#lower = byte === 0xe0 ? 0xa0 : byte === 0xf0 ? 0x90 : 0x80;
      this.#upper = byte === 0xed ? 0x9f : byte === 0xf4 ? 0x8f : 0xbf;
    }
  }

  #invalid(points: number[]): void {
    this.#needed = 0;
    if (this.fatal) throw new TypeError("The encoded data was not valid for encoding utf-8");
    points.push(REPLACEMENT);
  }
}

function bytesOf(input: unknown): Uint8Array {
  if (ArrayBuffer.isView(input)) return new Uint8Array(input.buffer, input.byteOffset, input.byteLength);
  if (input instanceof ArrayBuffer) return new Uint8Array(input);
  throw new TypeError("decode needs an ArrayBuffer or a typed array");
}
