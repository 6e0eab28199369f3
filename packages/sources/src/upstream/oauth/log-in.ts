// The one place where a person logs in. The verifier and `state` stay in this call's memory, so logins that run at
// the same time do not disturb each other, and the earlier login stays good until the new one has its tokens.
import { randomUUID } from "node:crypto";
import {
  OAuthError,
  RegistrationRejectedError,
  exchangeAuthorization,
  registerClient,
  startAuthorization,
  validateAuthorizationResponseIssuer,
  type FetchLike,
} from "@modelcontextprotocol/client";
import { Callback } from "./callback.js";
import { discover, sameIssuer, type Discovered } from "./discovery.js";
import { checkedAddress, isLoopback, issuerFetch } from "./issuer-fetch.js";
import { oauthSchema, type McpLoginStore, type OAuthSettings } from "./options.js";
import { SavedLogin, parseClient, type Login, type OAuthClient, type Saved } from "./saved-login.js";
import { unionOf } from "./scopes.js";
import type { LoginTarget } from "./target.js";
import { clientOf, explain, revoke, secretsOf, tokensOf, useClientCredentials } from "./tokens.js";

export interface McpLoginOptions {
  readonly store: McpLoginStore;
  /** Sends the person to `url`. It is not called for client credentials. If it rejects, the login ends. */
  authorize(request: {
    /** Always https, or http on loopback. */
    readonly url: string;
    readonly redirectUri: string;
    /** Why nothing listens at `redirectUri`, as a phrase, if nothing does. Only `finish` can end the login then. */
    readonly obstacle: string | undefined;
    /** Takes the address that a browser on another machine ended on. False if it is not this login's. */
    finish(address: string): boolean;
  }): void | Promise<void>;
  /** Ends the wait for the person, with its reason as the error. */
  readonly signal?: AbortSignal;
}

interface Entry {
  readonly target: LoginTarget;
  readonly settings: OAuthSettings;
  readonly record: SavedLogin;
}

/** Resolves with the issuer and the scopes that were asked for. Rejects with a message for the person. */
export async function logInAt(
  name: string,
  target: LoginTarget,
  options: McpLoginOptions,
): Promise<{ issuer: string; scopes: string[] }> {
  const entry = entryOf(name, target, options.store);
  const { settings, record } = entry;
  const secrets = secretsOf(undefined, settings);
  try {
    const saved = await record.read();
    secrets.push(...secretsOf(saved.login, settings));
    const found = await discover(target, settings, {
      ...saved,
      login: saved.login && { ...saved.login, scope: record.fitting(saved)?.scope },
    });
    const flow = settings.grant === "client_credentials" ? asClient : asPerson;
    const { issuer, scope } = await flow(entry, found, { ...options, saved, secrets });
    return { issuer: issuer.issuer, scopes: scope?.split(" ") ?? [] };
  } catch (error) {
    const refusesResource =
      error instanceof OAuthError && (error.code === "invalid_target" || /\bresource\b.*\bparam/i.test(error.message));
    // It has no `cause`, which could quote a secret.
    throw new Error(
      explain(error, secrets) + (refusesResource ? '. Set "resource" to what the issuer expects, or to false' : ""),
    );
  }
}

export async function logOutAt(
  name: string,
  target: LoginTarget,
  store: McpLoginStore,
): Promise<"revoked" | "forgotten" | "none"> {
  const { settings, record } = entryOf(name, target, store);
  let login: Login | undefined;
  await record.update((saved) => ((login = saved.login), {}));
  if (!login?.tokens) return "none";
  return (await revoke(login, settings, issuerFetch(target, settings))) ? "revoked" : "forgotten";
}

function entryOf(name: string, target: LoginTarget, store: McpLoginStore): Entry {
  if (target.oauth === false || target.authProvider)
    throw new TypeError(
      `"${name}" uses no login, since it has ${target.authProvider ? "an authProvider" : '"oauth": false'}`,
    );
  const settings = target.oauth ?? oauthSchema.parse({});
  return { target, settings, record: new SavedLogin(store, name, target.url, settings) };
}

type Attempt = McpLoginOptions & { readonly saved: Saved; readonly secrets: string[] };

async function asClient({ target, settings, record }: Entry, found: Discovered, { secrets }: Attempt): Promise<Login> {
  const login = {
    id: randomUUID(),
    options: record.optionsDigest,
    client: { client_id: settings.clientId ?? "" },
    ...found,
  };
  secrets.push(...secretsOf(login, settings));
  const tokens = await useClientCredentials(login, settings, issuerFetch(target, settings));
  await record.update(() => ({ login: { ...login, tokens } }));
  return login;
}

async function asPerson(entry: Entry, found: Discovered, attempt: Attempt): Promise<Login> {
  const { target, settings, record } = entry;
  const { issuer: metadata, resource } = found;
  const page = checkedAddress(metadata.authorization_endpoint, target.url, settings);
  if (page.protocol === "http:" && !isLoopback(page))
    throw new Error(`${page.origin} is not encrypted. A login needs https`);
  // MCP says to refuse. Entra has PKCE and does not say so, and whoever registered a client there knows their issuer.
  if (!metadata.code_challenge_methods_supported && !settings.clientId)
    throw new Error(
      'The issuer does not say that it supports PKCE. If it does, register a client with it, and set "clientId"',
    );
  // Without it, many issuers give no refresh token. Alone, it would take the place of the issuer's default scopes.
  const lasts = found.scope && metadata.scopes_supported?.includes("offline_access");
  const scope = unionOf(found.scope, lasts ? "offline_access" : undefined);
  const state = randomUUID();
  const fetchFn = issuerFetch(target, settings);

  let answer: (params: URLSearchParams) => void;
  const answered = new Promise<URLSearchParams>((resolve) => (answer = resolve));
  let ending: Promise<Login> | undefined;
  const onAnswer = (params: URLSearchParams): Promise<boolean> | undefined => {
    if (!ending || params.get("state") !== state || !(params.has("code") || params.has("error"))) return undefined;
    answer(params);
    return ending.then(Boolean, () => false);
  };
  const callback = new Callback(onAnswer);
  const earlier = record.fitting(attempt.saved);
  try {
    await callback.open(settings, earlier?.redirectUri);
    const { redirectUri, obstacle } = callback;
    const client = await findClient(entry, { ...found, scope }, redirectUri, earlier, fetchFn);
    const login = {
      id: randomUUID(),
      options: record.optionsDigest,
      issuer: metadata,
      client,
      redirectUri,
      resource,
      scope,
    };
    const request = { metadata, clientInformation: clientOf(login, settings), resource, fetchFn };
    const { authorizationUrl: url, codeVerifier } = await startAuthorization(metadata.issuer, {
      ...request,
      redirectUrl: redirectUri,
      scope,
      state,
    });
    for (const [name, value] of Object.entries(settings.extraParams))
      if (name !== "resource") url.searchParams.set(name, value);
    attempt.secrets.push(codeVerifier, ...secretsOf(login, settings));

    const exchange = async (params: URLSearchParams): Promise<Login> => {
      const iss = params.get("iss") ?? undefined;
      const issParameterSupported = metadata.authorization_response_iss_parameter_supported === true;
      validateAuthorizationResponseIssuer({ iss, expectedIssuer: metadata.issuer, issParameterSupported });
      const authorizationCode = params.get("code");
      if (!authorizationCode) throw new OAuthError(params.get("error") ?? "", params.get("error_description") ?? "");
      attempt.secrets.push(authorizationCode);
      const tokens = tokensOf(
        await exchangeAuthorization(metadata.issuer, { ...request, authorizationCode, iss, codeVerifier, redirectUri }),
      );
      await record.update(() => ({ login: { ...login, tokens } }));
      return login;
    };
    const finish = (address: string): boolean =>
      Boolean(onAnswer(new URLSearchParams(/\?([^#\s"']*)/.exec(address)?.[1])));
    const showing = Promise.resolve().then(() => attempt.authorize({ url: url.href, redirectUri, obstacle, finish }));
    ending = Promise.race([answered, showing.then(() => answered), abortOf(attempt.signal)]).then(exchange);
    return await ending;
  } finally {
    await callback.close();
  }
}

function abortOf(signal: AbortSignal | undefined): Promise<never> {
  return new Promise((_, reject) => {
    signal?.throwIfAborted();
    signal?.addEventListener("abort", () => reject(signal.reason), { once: true });
  });
}

async function findClient(
  { settings, record }: Entry,
  { issuer: metadata, scope }: Discovered,
  redirectUri: string,
  earlier: Login | undefined,
  fetchFn: FetchLike,
): Promise<OAuthClient> {
  if (settings.clientId) return { client_id: settings.clientId };
  const isCurrent = (earlier?.client.client_secret_expires_at || Infinity) * 1000 > Date.now();
  // A client may be held to the address and the scopes that it was registered with.
  const fits =
    earlier?.redirectUri === redirectUri &&
    earlier.scope === scope &&
    sameIssuer(earlier.issuer.issuer, metadata.issuer);
  if (fits && isCurrent && !earlier.clientInDoubt) {
    await record.update((saved) =>
      saved.login?.id === earlier.id ? { ...saved, login: { ...saved.login, clientInDoubt: true } } : saved,
    );
    return earlier.client;
  }

  const advice = `Register an app with ${metadata.issuer}, and set its "clientId", its "clientSecret" if it has one, and its "redirectUri", such as http://127.0.0.1:8765/callback, in the server's "oauth"`;
  if (!metadata.registration_endpoint)
    throw new Error(`The issuer does not let clients register themselves. ${advice}`);
  const methods = metadata.token_endpoint_auth_methods_supported;
  const clientMetadata = {
    client_name: "CodeCall",
    application_type: isLoopback(new URL(redirectUri)) ? "native" : "web",
    redirect_uris: [redirectUri],
    response_types: ["code"],
    grant_types: [
      "authorization_code",
      ...(metadata.grant_types_supported?.includes("refresh_token") === false ? [] : ["refresh_token"]),
    ],
    token_endpoint_auth_method: ["none", "client_secret_post", "client_secret_basic"].find(
      (each) => methods?.includes(each) ?? true,
    ),
  };
  try {
    return parseClient(await registerClient(metadata.issuer, { metadata, clientMetadata, scope, fetchFn }));
  } catch (error) {
    if (!(error instanceof RegistrationRejectedError)) throw error;
    throw new Error(
      `The issuer refused to register a client (HTTP ${error.status}). ${advice}. It said: ${error.body.slice(0, 200) || "nothing"}`,
    );
  }
}
