// What a document says of OAuth, and whether it is used.
import type { DeclaredLogin, LoginTarget } from "../upstream/oauth/target.js";
import { listOf, own, recordOf, textOf, textsOf, type Data } from "./data.js";
import type { Endpoint } from "./endpoint.js";
import { webUrl } from "./http.js";
import type { Settings } from "./options.js";

/** Undefined where no token is sent. Without `oauth`, a login is used only where nothing else authorizes a request. */
export function loginTargetOf(
  { oauth, logins, headers: given, credentials }: Settings,
  url: URL,
  schemes: ReadonlyMap<string, Data>,
  endpoints: readonly Endpoint[],
): LoginTarget | undefined {
  const flow = oauth && oauth.grant === "client_credentials" ? "clientCredentials" : "authorizationCode";
  const declared = [...schemes].map(([name, scheme]) => declaredBy(name, scheme, flow, url, endpoints)).find(Boolean);
  const headers = typeof given === "function" ? {} : given;
  const isKey = (scheme: Data): boolean =>
    scheme.in === "header" &&
    Object.keys(headers).some((name) => name.toLowerCase() === textOf(scheme.name)?.toLowerCase());
  const hasOwn =
    [given, credentials].some((each) => typeof each === "function") ||
    Object.keys(credentials).length > 0 ||
    new Headers(headers).has("authorization") ||
    [...schemes.values()].some(isKey);
  return oauth || (oauth === undefined && logins && declared && !hasOwn)
    ? { kind: "api", url, headers, oauth, declared }
    : undefined;
}

/** It asks only for the scopes that the offered operations name. */
function declaredBy(
  name: string,
  scheme: Data,
  flow: string,
  base: URL,
  endpoints: readonly Endpoint[],
): DeclaredLogin | undefined {
  const addressOf = (value: unknown): string | undefined =>
    textOf(value) ? webUrl(String(value), base)?.href : undefined;
  const { authorizationUrl, tokenUrl } = recordOf(own(scheme.flows, flow));
  const addresses = {
    authorizationUrl: addressOf(authorizationUrl),
    tokenUrl: addressOf(tokenUrl),
    metadataUrl: addressOf(scheme.openIdConnectUrl),
  };
  if (!addresses.tokenUrl && !addresses.metadataUrl) return undefined;
  const scopes = endpoints.flatMap(({ security }) =>
    textsOf(
      listOf(security)
        .map((each) => own(each, name))
        .find(Boolean),
    ),
  );
  return { ...addresses, scopes: [...new Set(scopes)] };
}
