// Guarantees: no other site, and no page on another port of this machine, can call the console or put it in a frame,
// also after DNS rebinding. The page runs only its own script. Assumes a browser, which sets Host and Origin itself.
import type { MiddlewareHandler } from "hono";
import { HTTPException } from "hono/http-exception";
import { secureHeaders } from "hono/secure-headers";
import type { Credential } from "./credential.js";

const LOCAL_NAMES = ["localhost", "127.0.0.1", "[::1]"];
const [NONE, SELF] = [["'none'"], ["'self'"]];

export const strictHeaders: MiddlewareHandler = secureHeaders({
  contentSecurityPolicy: {
    defaultSrc: NONE,
    scriptSrc: SELF,
    styleSrc: SELF,
    connectSrc: SELF,
    fontSrc: SELF,
    imgSrc: SELF,
    baseUri: NONE,
    formAction: NONE,
    frameAncestors: NONE,
    // No text can then become markup, even by a mistake of ours.
    requireTrustedTypesFor: ["'script'"],
    trustedTypes: NONE,
  },
  xFrameOptions: "DENY",
  // Behind a TLS proxy, it would bind every other service of that name.
  strictTransportSecurity: false,
});

export const noStore: MiddlewareHandler = async (context, next) => {
  await next();
  context.header("cache-control", "no-store");
};

/** A tunnel or a container may change the port, so a Host is judged by its name, and an Origin against that Host. */
export function ownOriginOnly(otherHosts: readonly string[]): MiddlewareHandler {
  const names = new Set([...LOCAL_NAMES, ...otherHosts].flatMap((host) => urlOf(host)?.hostname ?? []));
  return ({ req }, next) => {
    const host = urlOf(req.header("host") ?? "");
    if (!host || !names.has(host.hostname)) {
      const message = "The console does not answer to that host name. Use localhost, or add it to trusted_hosts";
      throw new HTTPException(403, { message });
    }
    const origin = req.header("origin");
    if (origin !== undefined && origin !== `http://${host.host}` && origin !== `https://${host.host}`)
      throw new HTTPException(403, { message: "Only the console's own page may call it" });
    return next();
  };
}

export function requireKey(credential: Credential): MiddlewareHandler {
  return ({ req }, next) => {
    if (credential.accepts(req.header("authorization"))) return next();
    const message = "The console has a key of its own. Open the link that `codecall console` prints";
    throw new HTTPException(401, { message });
  };
}

function urlOf(host: string): URL | undefined {
  const url = host.includes("://") ? host : `http://${host}`;
  return URL.canParse(url) ? new URL(url) : undefined;
}
