import { bytesToHex } from "@noble/hashes/utils.js";

/** `crypto.randomUUID` would do, but a browser offers it only to pages served over HTTPS. */
export function randomHex(bytes: number): string {
  return bytesToHex(crypto.getRandomValues(new Uint8Array(bytes)));
}
