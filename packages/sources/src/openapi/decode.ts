// Node's own decoder reads windows-1252 as Latin-1, which loses the euro sign.
import { TextDecoder, getBOMEncoding } from "@exodus/bytes/encoding.js";

/** A byte order mark outranks `charset`. Undefined for bytes that are no text in that encoding. */
export function decode(bytes: Uint8Array, charset = "utf-8"): string | undefined {
  try {
    return new TextDecoder(getBOMEncoding(bytes) ?? charset, { fatal: true }).decode(bytes);
  } catch {
    return undefined; // The caller knows what else such bytes can be.
  }
}
