import { sha1 } from "@noble/hashes/legacy.js";
import { sha256, sha384, sha512 } from "@noble/hashes/sha2.js";
import { TextEncoder } from "./encoding.js";
import { namedError } from "./named-error.js";

const HASHES = new Map<string, (bytes: Uint8Array) => Uint8Array>([
  ["SHA-1", sha1],
  ["SHA-256", sha256],
  ["SHA-384", sha384],
  ["SHA-512", sha512],
]);

export const subtle = {
  async digest(algorithm: string | { name: string }, data: unknown): Promise<ArrayBufferLike> {
    const name = `${typeof algorithm === "object" ? algorithm?.name : algorithm}`;
    const hash = HASHES.get(name.toUpperCase());
    if (hash) return hash(bytesOf(data)).buffer;
    throw namedError("NotSupportedError", `digest supports ${[...HASHES.keys()].join(", ")}, not "${name}"`);
  },
};

function bytesOf(data: unknown): Uint8Array {
  if (typeof data === "string") return new TextEncoder().encode(data);
  if (ArrayBuffer.isView(data)) return new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
  if (data instanceof ArrayBuffer) return new Uint8Array(data);
  throw new TypeError("digest needs a string, an ArrayBuffer or a typed array");
}
