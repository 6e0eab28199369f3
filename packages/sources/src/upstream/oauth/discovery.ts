import {
  IssuerMismatchError,
  checkResourceAllowed,
  discoverAuthorizationServerMetadata,
  discoverOAuthProtectedResourceMetadata,
  extractWWWAuthenticateParams,
  type FetchLike,
  type OAuthProtectedResourceMetadata,
} from "@modelcontextprotocol/client";
import type { DeclaredLogin, LoginTarget } from "./target.js";
import { askOnce, checkedAddress, issuerFetch } from "./issuer-fetch.js";
import type { OAuthSettings } from "./options.js";
import { parseIssuer, type Challenge, type Issuer, type Saved } from "./saved-login.js";
import { unionOf } from "./scopes.js";

export interface Discovered {
  readonly issuer: Issuer;
  /** The same text goes with every request of a login. */
  readonly resource: string | undefined;
  readonly scope: string | undefined;
}

export const sameIssuer = (a: string, b: string): boolean => a.replace(/\/$/, "") === b.replace(/\/$/, "");

export function challengeOf({ headers }: Response): Challenge & { readonly error?: string } {
  // The SDK reads the header only if Bearer is its first scheme.
  const bearer = /(?:^|,\s*)(Bearer\s.*)/i.exec(headers.get("www-authenticate") ?? "")?.[1] ?? "";
  const response = new Response(null, { headers: { "www-authenticate": bearer } });
  const { resourceMetadataUrl, scope, error } = extractWWWAuthenticateParams(response);
  return { resourceMetadataUrl: resourceMetadataUrl?.href, scope: unionOf(scope), error };
}

/** Finds who issues this server's tokens, and what to ask for. Throws an error whose message is for a person. */
export async function discover(
  target: LoginTarget,
  settings: OAuthSettings,
  { login, wanted }: Saved,
): Promise<Discovered> {
  const fetch = issuerFetch(target, settings);
  // A request that an MCP server takes for a listing could be anything to an API.
  const challenge = target.kind === "api" ? undefined : await provoke(target, settings);
  const described = target.declared
    ? undefined
    : await describe(target, challenge?.resourceMetadataUrl ?? wanted?.resourceMetadataUrl, fetch);
  const issuer = await findIssuer(target, settings, described, Boolean(challenge ?? wanted), fetch);
  const isPinned = settings.issuer ?? settings.authServerMetadataUrl;
  if (
    !isPinned &&
    login &&
    login.client.client_id === settings.clientId &&
    !sameIssuer(login.issuer.issuer, issuer.issuer)
  ) {
    const change = `The server now names the issuer ${issuer.issuer}, but its client belongs to ${login.issuer.issuer}`;
    throw new Error(`${change}. If that is right, set "issuer", or log out first`);
  }
  const offered =
    target.declared?.scopes.join(" ") ?? challenge?.scope ?? wanted?.scope ?? described?.scopes_supported?.join(" ");
  const had = login?.scope?.split(" ").filter((name) => name !== "offline_access");
  return {
    issuer,
    resource: resourceOf(target, settings, described),
    // Scopes in the options are a limit, which no server widens.
    scope: settings.scopes ? unionOf(...settings.scopes) : unionOf(...(had ?? []), offered, wanted?.scope),
  };
}

/** What the server says to a request with no token, if it refuses one. Neither request starts a call. */
async function provoke(target: LoginTarget, settings: OAuthSettings): Promise<Challenge | undefined> {
  const headers = { accept: "application/json, text/event-stream", "content-type": "application/json" };
  const post = { method: "POST", body: JSON.stringify({ jsonrpc: "2.0", id: 0, method: "tools/list" }) };
  for (const request of target.kind === "sse" ? [{}] : [post, {}]) {
    const response = await askOnce(target, settings, target.url, { ...request, headers });
    await response.body?.cancel();
    if (response.status === 401 || response.status === 403) return challengeOf(response);
    if (response.ok) break;
  }
  return undefined;
}

async function describe(
  { url }: LoginTarget,
  resourceMetadataUrl: string | undefined,
  fetch: FetchLike,
): Promise<OAuthProtectedResourceMetadata | undefined> {
  let failure: unknown;
  const watched: FetchLike = (...request) =>
    fetch(...request).catch((error: unknown) => Promise.reject((failure = error)));
  try {
    return await discoverOAuthProtectedResourceMetadata(url, { resourceMetadataUrl }, watched);
  } catch {
    // Older servers have no such document, and answer in any way. A request that could not be made is another matter.
    if (failure) throw failure;
    return undefined;
  }
}

async function findIssuer(
  { kind, url, declared }: LoginTarget,
  settings: OAuthSettings,
  described: OAuthProtectedResourceMetadata | undefined,
  wantsLogin: boolean,
  fetchFn: FetchLike,
): Promise<Issuer> {
  const checked = (metadata: unknown): Issuer => {
    const issuer = parseIssuer(metadata);
    if (settings.issuer && !sameIssuer(settings.issuer, issuer.issuer))
      throw new Error(`The metadata is that of ${issuer.issuer}, but "issuer" is ${settings.issuer}`);
    checkedAddress(issuer.token_endpoint, url, settings);
    return issuer;
  };
  if (settings.authServerMetadataUrl) {
    const response = await fetchFn(settings.authServerMetadataUrl, { headers: { accept: "application/json" } });
    if (!response.ok) throw new Error(`"authServerMetadataUrl" answered with HTTP ${response.status}`);
    return checked(await response.json());
  }
  const named = settings.issuer ?? described?.authorization_servers?.[0] ?? (declared && issuerOf(declared, url));
  const address = named ?? new URL("/", url).href;
  const metadata = await discoverAuthorizationServerMetadata(address, { fetchFn }).catch((error: unknown) => {
    if (!(error instanceof IssuerMismatchError)) throw error;
    throw new Error(`${error.message}. If you trust that metadata, give its address as "authServerMetadataUrl"`);
  });
  if (metadata) return checked(metadata);
  if (declared?.tokenUrl && new URL(declared.tokenUrl).origin === new URL(address).origin)
    return checked({
      issuer: address,
      authorization_endpoint: declared.authorizationUrl,
      token_endpoint: declared.tokenUrl,
    });
  if (kind === "api")
    throw new Error(
      `${address} publishes no OAuth metadata, and the document names no token endpoint there. Set "issuer"`,
    );
  if (!named && !wantsLogin) throw new Error("The server asks for no login, and publishes no OAuth metadata");
  // What MCP's revision of March 2025 prescribes for a server without metadata.
  const at = (path: string): string => new URL(path, address).href;
  return checked({
    issuer: address,
    authorization_endpoint: at("/authorize"),
    token_endpoint: at("/token"),
    registration_endpoint: at("/register"),
    code_challenge_methods_supported: ["S256"],
  });
}

/** The issuer gets the client's secret, so a document may name only the API's own origin for it. */
function issuerOf({ tokenUrl, metadataUrl }: DeclaredLogin, api: URL): string {
  const issuer = metadataUrl?.replace(/\/\.well-known\/.*/, "") ?? new URL(tokenUrl ?? api).origin;
  if (new URL(issuer).origin === api.origin) return issuer;
  throw new Error(`The document says that ${issuer} issues its tokens. If that is right, set "issuer" to it`);
}

function resourceOf(
  { kind, url }: LoginTarget,
  settings: OAuthSettings,
  described?: OAuthProtectedResourceMetadata,
): string | undefined {
  const given = settings.resource ?? settings.extraParams.resource;
  if (given !== undefined) return given || undefined;
  if (kind === "api" && !described) return undefined;
  // Without its query, which may hold a key.
  if (!described) return url.origin + url.pathname.replace(/^\/$/, "");
  // Otherwise a server could collect a token that is good at another.
  if (!checkResourceAllowed({ requestedResource: url, configuredResource: described.resource }))
    throw new Error(
      `The server asks for a token for ${described.resource}, which is not its own address. If that is right, set "resource"`,
    );
  return described.resource;
}
