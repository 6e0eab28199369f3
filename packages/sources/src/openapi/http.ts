import { unescape } from "node:querystring";
import { matchesPattern } from "#core/sources";
import { VERSION } from "../upstream/version.js";
import type { Pair } from "./styles.js";

/** It has no credentials yet. */
export interface ApiRequest {
  readonly method: string;
  readonly url: URL;
  readonly headers: Headers;
  readonly cookies: readonly Pair[];
  readonly body: Buffer | undefined;
}

const MAX_DECODINGS = 4;
export const MAX_REDIRECTS = 5;
/** Some APIs refuse a request without one. */
export const USER_AGENT = `codecall/${VERSION}`;
/** Frameworks take this parameter, in a query or a form, for the request's method. */
export const METHOD_OVERRIDE = /^_method$/i;

const REDIRECTS = new Set([301, 302, 303, 307, 308]);

/** Undefined for what is no plain http or https address. */
export function webUrl(text: string, base?: URL): URL | undefined {
  const url = URL.canParse(text, base) ? new URL(text, base) : undefined;
  return url && /^https?:$/.test(url.protocol) && !url.username && !url.password ? url : undefined;
}

export function redirectOf({ status, headers }: Response, from: URL): URL | undefined {
  const location = REDIRECTS.has(status) && headers.get("location");
  return location ? webUrl(location, from) : undefined;
}

export function isAmong(origins: readonly string[], { origin }: URL): boolean {
  return origins.some((pattern) => matchesPattern(pattern.toLowerCase().replace(/\/$/, ""), origin));
}

/** Whether a server could read a segment as `.` or `..`, even one that decodes it again, or drops `;x` from it. */
export function leavesPath(text: string): boolean {
  let decoded = text;
  for (let round = 0; round < MAX_DECODINGS; round++) decoded = unescape(decoded);
  return (
    unescape(decoded) !== decoded ||
    decoded
      .normalize("NFKC")
      .split(/[/\\]/)
      .some((segment) => /^\s*\.\.?\s*($|[;?#\0])/.test(segment))
  );
}
