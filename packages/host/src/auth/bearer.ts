// An OAuth resource server, as the MCP authorization spec asks: the challenges of RFC 6750 and the metadata of RFC 9728.
import { type AuthContext, namesIn } from "../identity.js";
import { isRecord } from "../json.js";
import type { Logger } from "../logger.js";
import { MCP_PATH, isForMcp, pathOf, unavailable } from "../http/responses.js";
import type { BearerAuth } from "./options.js";

export const METADATA_PATH = "/.well-known/oauth-protected-resource";
const METADATA_QUERY = "?resource_metadata";

interface Addresses {
  readonly resource: string;
  readonly metadataUrl: string;
  /** Whether this request is for the metadata. */
  readonly isMetadata: boolean;
}

/** The function gives who is calling, or the response: a refusal, or the metadata, which needs no token. */
export async function bearerSignIn(
  auth: BearerAuth,
  logger: Logger,
  mounted: boolean,
): Promise<(request: Request) => Promise<AuthContext | Response>> {
  const { issuer, audience, jwks, scopes: required = [] } = auth;
  const publicUrl = auth.resource ?? (/^https?:\/\//.test(audience) && URL.canParse(audience) ? audience : undefined);
  const verify: (token: string) => Promise<Record<string, unknown> | string> = jwks
    ? (await import("./jwt.js")).createJwtVerifier(auth, jwks)
    : async (token) => {
        const claims = await auth.verify?.(token);
        return isRecord(claims) ? { iss: issuer, ...claims } : "The token is not valid";
      };

  return async (request) => {
    const { resource, metadataUrl, isMetadata } = (mounted ? mountedAddresses : ownAddresses)(request, publicUrl);
    if (isMetadata) {
      return Response.json({
        resource,
        authorization_servers: [issuer],
        bearer_methods_supported: ["header"],
        ...(required.length > 0 && { scopes_supported: required }),
      });
    }

    const refuse = (status: number, error: string | undefined, description: string): Response => {
      logger.debug("A sign-in was refused", { reason: description });
      const fields = {
        ...(error && { error, error_description: description }),
        ...(required.length > 0 && { scope: required.join(" ") }),
        resource_metadata: metadataUrl,
      };
      const challenge = Object.entries(fields).map(([name, value]) => `${name}="${value}"`);
      return Response.json(
        { error: error ?? "unauthorized", error_description: description },
        { status, headers: { "www-authenticate": `Bearer ${challenge.join(", ")}` } },
      );
    };

    const token = /^Bearer +(\S+)$/i.exec(request.headers.get("authorization") ?? "")?.[1];
    if (token === undefined) return refuse(401, undefined, "Send a bearer token in the Authorization header");
    let claims: Record<string, unknown> | string;
    try {
      claims = await verify(token);
    } catch (error) {
      // A 401 would make the client throw away a token that may be good.
      logger.error("A token could not be checked", { issuer, error });
      const isMcp = isForMcp(request.url, mounted);
      return unavailable(isMcp, "AUTH_UNAVAILABLE", "The token could not be checked. Try again shortly");
    }
    if (typeof claims === "string") return refuse(401, "invalid_token", claims);
    const { sub } = claims;
    if (typeof sub !== "string" || sub === "") return refuse(401, "invalid_token", "The token names no subject");

    const scopes = namesIn(claims.scope ?? claims.scp);
    const missing = required.filter((name) => !scopes.includes(name));
    if (missing.length > 0) return refuse(403, "insufficient_scope", `The token lacks ${missing.join(" ")}`);
    const clientId = [claims.client_id, claims.azp].find((id) => typeof id === "string");
    return { user: { ...claims, sub }, token, scopes, clientId };
  };
}

function ownAddresses({ url }: Request, publicUrl: string | undefined): Addresses {
  const resource = publicUrl ?? new URL(MCP_PATH, url).href;
  const { href, pathname } = new URL(METADATA_PATH + pathOf(resource), resource);
  const isMetadata = [METADATA_PATH, METADATA_PATH + MCP_PATH, pathname].includes(pathOf(url));
  return { resource, metadataUrl: href, isMetadata };
}

/**
 * The well-known path is outside the prefix that an app gives the handler, so a challenge names the one address that
 * is sure to lead here: the endpoint's own. The well-known path is answered too, if the app routes it here.
 */
function mountedAddresses({ url, method }: Request, publicUrl: string | undefined): Addresses {
  const { origin, search } = new URL(url);
  const path = pathOf(url);
  const isWellKnown = `${path}/`.startsWith(`${METADATA_PATH}/`);
  const resource = publicUrl ?? origin + (isWellKnown ? path.slice(METADATA_PATH.length) : path);
  const isMetadata = isWellKnown || (method === "GET" && search === METADATA_QUERY);
  const metadataUrl = new URL(METADATA_QUERY, resource);
  // An audience may name the whole site. One with another path is the address before a proxy rewrote it.
  if (path.startsWith(`${pathOf(resource)}/`)) metadataUrl.pathname = path;
  return { resource, metadataUrl: metadataUrl.href, isMetadata };
}
