// The requests to an issuer's token and revocation endpoints. The SDK's `auth()` is not used: it merges no refreshes,
// and answers a network failure in one by beginning a new login.
import { messageOf, redactExplanation } from "#core/sources";
import {
  ClientCredentialsProvider,
  OAuthError,
  fetchToken,
  refreshAuthorization,
  selectClientAuthMethod,
  type FetchLike,
  type OAuthTokens,
} from "@modelcontextprotocol/client";
import { z } from "zod";
import { networkProblemOf } from "../problem.js";
import { rootCauseOf } from "../system-errors.js";
import type { OAuthSettings } from "./options.js";
import type { Login, OAuthClient } from "./saved-login.js";

export type Tokens = NonNullable<Login["tokens"]>;

const EARLY_MS = 60_000;

export function tokensOf({ access_token: access, refresh_token: refresh, expires_in: seconds }: OAuthTokens): Tokens {
  // Checked here because fetch would quote it in its error.
  if (!/^[\x20-\x7e]+$/.test(access)) throw new Error("The issuer gave a token that an HTTP header cannot hold");
  const lifeMs = (seconds ?? 0) * 1000;
  // Issuers round the end down to a whole second, and some revoke the refresh token once they see an expired one.
  const earlyMs = Math.min(EARLY_MS, lifeMs / 2);
  const renewAt = lifeMs > 0 ? Math.round(Date.now() + lifeMs - earlyMs) : undefined;
  return { access, refresh: refresh || undefined, renewAt };
}

/** The client with its secret, which may be in the options. */
export function clientOf({ client, issuer }: Pick<Login, "client" | "issuer">, settings: OAuthSettings): OAuthClient {
  const secret = (client.client_id === settings.clientId && settings.clientSecret) || client.client_secret || undefined;
  // Issuers disagree on whether Basic credentials are percent-encoded. In the body there is no doubt.
  const isAmbiguous = secret !== undefined && /[^\w.~-]/.test(client.client_id + secret);
  const canPost = issuer.token_endpoint_auth_methods_supported?.includes("client_secret_post");
  const method = client.token_endpoint_auth_method ?? (isAmbiguous && canPost ? "client_secret_post" : undefined);
  return { ...client, client_secret: secret, token_endpoint_auth_method: method };
}

export async function refresh(
  login: Login,
  refreshToken: string,
  settings: OAuthSettings,
  fetchFn: FetchLike,
): Promise<Tokens> {
  const { issuer: metadata, resource } = login;
  const request = { metadata, clientInformation: clientOf(login, settings), refreshToken, resource, fetchFn };
  const reply = await refreshAuthorization(metadata.issuer, request).catch((error: unknown) => {
    // The standard lets the scope be left out. Entra sometimes does not.
    const missesScope = error instanceof OAuthError && ["invalid_request", "invalid_scope"].includes(error.code);
    if (!missesScope || !login.scope) throw error;
    return refreshAuthorization(metadata.issuer, { ...request, scope: login.scope });
  });
  return tokensOf({ ...reply, refresh_token: reply.refresh_token || refreshToken });
}

export async function useClientCredentials(login: Login, settings: OAuthSettings, fetchFn: FetchLike): Promise<Tokens> {
  const { issuer: metadata, resource, scope } = login;
  const client = clientOf(login, settings);
  const credentials = {
    clientId: client.client_id,
    clientSecret: client.client_secret ?? "",
    expectedIssuer: metadata.issuer,
  };
  const provider = new ClientCredentialsProvider(credentials);
  provider.clientInformation = () => ({ ...client, issuer: metadata.issuer });
  const reply = await fetchToken(provider, metadata.issuer, { metadata, resource, scope, fetchFn });
  return { ...tokensOf(reply), refresh: undefined };
}

/** Whether the issuer has confirmed that the tokens are void. */
export async function revoke(login: Login, settings: OAuthSettings, fetch: FetchLike): Promise<boolean> {
  const { revocation_endpoint: endpoint, token_endpoint_auth_methods_supported: methods = [] } = login.issuer;
  if (!endpoint || !login.tokens) return false;
  const client = clientOf(login, settings);
  const { client_id, client_secret = "" } = client;
  const method = selectClientAuthMethod(client, methods);
  const send = async (token: string, token_type_hint: string): Promise<boolean> => {
    const body = new URLSearchParams({ token, token_type_hint });
    const headers = new Headers();
    if (method === "client_secret_basic")
      headers.set("authorization", `Basic ${btoa(`${client_id}:${client_secret}`)}`);
    else body.set("client_id", client_id);
    if (method === "client_secret_post") body.set("client_secret", client_secret);
    return (await fetch(endpoint, { method: "POST", headers, body })).ok;
  };
  const { access, refresh: lasting } = login.tokens;
  // The login is already gone from this machine, and the caller reports that the issuer was not told.
  const [first] = await Promise.allSettled([
    ...(lasting ? [send(lasting, "refresh_token")] : []),
    send(access, "access_token"),
  ]);
  return first?.status === "fulfilled" && first.value;
}

export function secretsOf(login: Login | undefined, { clientSecret }: OAuthSettings): string[] {
  const { client, tokens } = login ?? {};
  const secret = clientSecret ?? client?.client_secret;
  const basic = client && secret && Buffer.from(`${client.client_id}:${secret}`).toString("base64");
  return [tokens?.access, tokens?.refresh, secret, basic].filter((each): each is string => Boolean(each));
}

/** An error of a login, in one line for a person. An issuer may quote what it was sent. */
export function explain(error: unknown, secrets: readonly string[]): string {
  const forms = secrets.flatMap((secret) => [secret, new URLSearchParams({ s: secret }).toString().slice(2)]);
  const masked = forms.reduce((text, secret) => text.replaceAll(secret, "[redacted]"), wordsOf(error));
  return redactExplanation(masked.replace(/\s+/g, " "), 600).replace(/\.$/, "");
}

function wordsOf(error: unknown): string {
  const root = rootCauseOf(error);
  if (root instanceof OAuthError)
    return `The issuer answered ${root.code}${root.message && root.message !== root.code ? `: ${root.message}` : ""}`;
  if (root instanceof z.ZodError)
    return `The issuer's reply has no valid ${root.issues.map(({ path }) => path.join(".") || "form").join(", ")}`;
  if (root === error) return messageOf(error);
  return networkProblemOf(error)?.fix ?? `A request failed: ${messageOf(root) || Object(root).code}`;
}
