// The `buffer` package, with two additions: Node's `base64url`, and our UTF-8 coders. The package's own hold a number
// for each byte in an array, which for a few megabytes is more than a script's memory.
import { Buffer } from "buffer/index.js";
import { textOf } from "./base64.js";
import { TextDecoder, TextEncoder } from "./encoding.js";

export { Buffer };

const isUrlSafe = (encoding: unknown): boolean => typeof encoding === "string" && /^base64url$/i.test(encoding);
const isUtf8 = (encoding: unknown): boolean => encoding === undefined || /^utf-?8$/i.test(`${encoding}`);
/** The package reads both alphabets as `base64`. */
const known = (encoding: unknown): unknown => (isUrlSafe(encoding) ? "base64" : encoding);

const { from, byteLength, isEncoding } = Buffer;
const { toString, write } = Buffer.prototype;

Object.assign(Buffer, {
  from(value: unknown, encoding?: unknown, length?: unknown): Buffer {
    if (typeof value === "string" && isUtf8(encoding))
      return from(new TextEncoder().encode(value).buffer as ArrayBuffer);
    return Reflect.apply(from, Buffer, [value, known(encoding), length]);
  },
  byteLength(value: unknown, encoding?: unknown): number {
    if (typeof value === "string" && isUtf8(encoding)) return new TextEncoder().encode(value).length;
    return Reflect.apply(byteLength, Buffer, [value, known(encoding)]);
  },
  isEncoding: (encoding: string): boolean => isUrlSafe(encoding) || isEncoding(encoding),
});

Object.assign(Buffer.prototype, {
  toString(this: Buffer, encoding?: string, start = 0, end = this.length): string {
    if (isUtf8(encoding)) return decodeUtf8(this.subarray(Math.max(start, 0), Math.max(end, 0)));
    const text: string = Reflect.apply(toString, this, [known(encoding), start, end]);
    return isUrlSafe(encoding) ? text.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "") : text;
  },
  write(this: Buffer, text: string, ...rest: unknown[]): number {
    return Reflect.apply(write, this, [text, ...rest.map(known)]);
  },
});

/** The engine's own decoder is many times faster than ours on QuickJS, but refuses bytes that are not UTF-8. */
function decodeUtf8(bytes: Uint8Array): string {
  try {
    return decodeURIComponent(escape(textOf(bytes)));
  } catch (error) {
    if (!(error instanceof URIError)) throw error;
    return new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes);
  }
}
