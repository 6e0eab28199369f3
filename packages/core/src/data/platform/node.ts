import { hash } from "node:crypto";

/** In hex. Every call of a script takes two, and Node's own is several times as fast as one in JavaScript. */
export function sha256(text: string): string {
  return hash("sha256", text);
}
