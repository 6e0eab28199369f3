// oxlint-disable-next-line no-restricted-imports -- This is the one module of the engine that is for Node alone.
import { hash } from "node:crypto";

/** In hex. Every call of a script takes two, and Node's own is several times as fast as one in JavaScript. */
export function sha256(text: string): string {
  return hash("sha256", text);
}
