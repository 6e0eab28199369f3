// Every address here comes from a server's metadata, and is not trusted. Each is checked before it is asked, no
// redirect leaves its origin, and the entry's headers go to the server's own origin alone.
import { gunzipSync } from "node:zlib";
import { isRecord } from "#schema";
import type { FetchLike } from "@modelcontextprotocol/client";
import { readBody, TooLarge } from "../read-body.js";
import type { LoginTarget } from "./target.js";
import type { OAuthSettings } from "./options.js";

const REQUEST_MS = 30_000;
const MAX_REPLY_BYTES = 2 ** 20;
const MAX_REDIRECTS = 5;

export function isLoopback({ hostname }: URL): boolean {
  return /^(localhost|.+\.localhost|127(\.\d+){3}|\[::1\])$/.test(hostname);
}

/** Throws unless a login may use this address. */
export function checkedAddress(address: string | URL, server: URL, settings: OAuthSettings): URL {
  const url = URL.canParse(String(address)) ? new URL(address) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password)
    throw new Error("The server's metadata names an address that is not a plain http or https one");
  const own = [server, settings.issuer, settings.authServerMetadataUrl].flatMap((each) => (each ? new URL(each) : []));
  if (isLoopback(url) && !own.some(isLoopback))
    throw new Error(`The server's metadata points at this machine (${url.origin}). If that is right, set "issuer"`);
  if (url.protocol === "http:" && !isLoopback(url) && url.origin !== server.origin)
    throw new Error(`The server's metadata names ${url.origin}, which is not encrypted. A login needs https`);
  return url;
}

/** Gives up after a while, and resolves with the head of the reply. */
export async function askOnce(
  target: LoginTarget,
  settings: OAuthSettings,
  ...[address, init]: Parameters<FetchLike>
): Promise<Response> {
  const signal = AbortSignal.timeout(REQUEST_MS);
  let url = checkedAddress(address, target.url, settings);
  const headers = new Headers(url.origin === target.url.origin ? target.headers : {});
  headers.delete("authorization");
  new Headers(init?.headers).forEach((value, name) => headers.set(name, value));
  for (let redirects = 0; ; redirects++) {
    const response = await fetch(url, { ...init, headers, signal, redirect: "manual" });
    const keepsMethod = response.status >= (init?.method === "POST" ? 307 : 301) && response.status <= 308;
    const location = keepsMethod && response.headers.get("location");
    const next = location && URL.canParse(location, url) && new URL(location, url);
    if (!next || next.origin !== url.origin || redirects === MAX_REDIRECTS) return response;
    await response.body?.cancel();
    url = next;
  }
}

/** The fetch that the SDK's OAuth functions get. It adds `extraParams` to token requests, and mends replies. */
export function issuerFetch(target: LoginTarget, settings: OAuthSettings): FetchLike {
  return async (url, init) => {
    const form = init?.body instanceof URLSearchParams && init.body.has("grant_type") ? init.body : undefined;
    for (const [name, value] of Object.entries(settings.extraParams)) if (!form?.has(name)) form?.set(name, value);
    const response = await askOnce(target, settings, url, init);
    const { status } = response;
    const text = await textOf(response);
    // Whatever its body says, this is no verdict on the login.
    if (form && (status >= 500 || status === 429)) throw new Error(`The token endpoint answered with HTTP ${status}`);
    return new Response(mended(text, form !== undefined) || null, { status, headers: response.headers });
  };
}

async function textOf(response: Response): Promise<string> {
  const whole = await readBody(response, MAX_REPLY_BYTES).catch((error: unknown) => {
    throw error instanceof TooLarge ? new Error("A reply during the login is larger than 1 MiB") : error;
  });
  // Some are compressed without saying so.
  const isGzip = whole[0] === 0x1f && whole[1] === 0x8b;
  return new TextDecoder().decode(isGzip ? gunzipSync(whole, { maxOutputLength: MAX_REPLY_BYTES }) : whole);
}

/** The SDK refuses `null` for a member that is not set, and reads it as zero for a token's lifetime. */
function mended(text: string, isTokenReply: boolean): string {
  let reply: unknown;
  try {
    reply = JSON.parse(text);
  } catch {
    // The parser's message would quote the start of the text, which may be a token.
    return isTokenReply ? JSON.stringify({ error: "server_error", error_description: "Its reply is not JSON" }) : text;
  }
  if (!isRecord(reply)) return text;
  const members = Object.fromEntries(Object.entries(reply).filter(([, value]) => value !== null));
  if (!isTokenReply) return JSON.stringify(members);
  const scope = Array.isArray(members.scope) ? members.scope.join(" ") : members.scope;
  return JSON.stringify({ token_type: "Bearer", ...members, scope });
}
