// Guarantees: a web page reaches the server only from this machine or from an origin that the operator listed,
// also after DNS rebinding. Assumes a browser, which does not let a page choose its Host or Origin header.
import {
  localhostAllowedHostnames,
  localhostAllowedOrigins,
  originValidationResponse,
  validateHostHeader,
} from "@modelcontextprotocol/server";
import { rpcError } from "./responses.js";

export interface OriginOptions {
  /**
   * Host names that requests may be addressed to, besides localhost and `host`. `.example.com` is that and its
   * subdomains.
   */
  allowedHosts?: readonly string[];
  /** Web pages that may call, besides those on localhost: whole origins, or host names for any scheme and port. */
  allowedOrigins?: readonly string[];
}

export function isWildcard(host: string): boolean {
  return ["0.0.0.0", "[::]"].includes(hostnameOf(host));
}

export function isLoopback(host: string): boolean {
  return /^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostnameOf(host));
}

/** As it stands in a URL: lower case, IPv6 in brackets, no port. */
export function hostnameOf(host: string): string {
  const isBareIpv6 = /^[\da-f.]*(:[\da-f.]*){2,}$/i.test(host);
  const url = host.includes("://") ? host : `http://${isBareIpv6 ? `[${host}]` : host}`;
  if (host.includes("*") || !URL.canParse(url)) throw new TypeError(`"${host}" is not a host name or an origin`);
  return new URL(url).hostname;
}

/** Refuses a foreign Host or Origin with 403, and answers a listed origin with the CORS headers that it needs. */
export function guardOrigins<Rest extends unknown[]>(
  host: string,
  { allowedHosts = [], allowedOrigins = [] }: OriginOptions,
  next: (request: Request, ...rest: Rest) => Promise<Response>,
): (request: Request, ...rest: Rest) => Promise<Response> {
  const named = [...(isWildcard(host) ? [] : [host]), ...allowedHosts].map(hostnameOf);
  const domains = named.filter((name) => name.startsWith("."));
  const hosts = [...localhostAllowedHostnames(), ...named];
  const hostsFor = (addressed: string): string[] => {
    const url = `http://${addressed}`;
    const given = domains.length > 0 && URL.canParse(url) ? new URL(url).hostname : undefined;
    return given && domains.some((domain) => `.${given}`.endsWith(domain)) ? [given] : hosts;
  };
  const listed = allowedOrigins.map((entry) => ({
    hostname: hostnameOf(entry),
    whole: entry.includes("://") ? new URL(entry) : undefined,
  }));
  const isListed = (origin: string): boolean => {
    if (!URL.canParse(origin)) return false;
    const { protocol, hostname, port } = new URL(origin);
    return listed.some(
      ({ whole, ...entry }) =>
        entry.hostname === hostname && (!whole || (whole.protocol === protocol && whole.port === port)),
    );
  };

  return async (request, ...rest) => {
    // Under HTTP/2, and in a request that an app made itself, only the URL names the host.
    const addressed = request.headers.get("host") ?? new URL(request.url).host;
    const verdict = validateHostHeader(addressed, hostsFor(addressed));
    if (!verdict.ok) return rpcError(403, -32000, `${verdict.message}. It is not among the server's allowed hosts`);
    const origin = request.headers.get("origin");
    if (origin === null || !isListed(origin)) {
      return originValidationResponse(request, localhostAllowedOrigins()) ?? next(request, ...rest);
    }
    const answer = request.method === "OPTIONS" ? preflight(request) : await next(request, ...rest);
    const response = new Response(answer.body, answer);
    response.headers.set("access-control-allow-origin", origin);
    response.headers.set("access-control-expose-headers", "mcp-session-id, www-authenticate, retry-after");
    response.headers.append("vary", "origin");
    return response;
  };
}

function preflight({ headers }: Request): Response {
  return new Response(null, {
    status: 204,
    headers: {
      "access-control-allow-methods": "GET, POST, DELETE",
      "access-control-allow-headers": headers.get("access-control-request-headers") ?? "",
      "access-control-max-age": "600",
    },
  });
}
