// An app's own provider. Left to the SDK's transport, each of several refused calls would refresh, and each attempt to
// connect would send the user to log in again.
import { auth, type AuthProvider, type OAuthClientProvider } from "@modelcontextprotocol/client";
import type { LoginTarget } from "./target.js";
import { LoginError, type Problem } from "../problem.js";
import type { Credentials, Refusal } from "./credentials.js";
import { issuerFetch } from "./issuer-fetch.js";
import { oauthSchema } from "./options.js";
import { explain } from "./tokens.js";

export class ProviderCredentials implements Credentials {
  #last: string | undefined;
  #renewal: Promise<void> | undefined;
  /** The provider has sent its user to log in, and has had no new token since. */
  #awaitsUser = false;

  constructor(
    private readonly provider: AuthProvider | OAuthClientProvider,
    private readonly onSecrets: (secrets: readonly string[]) => void,
  ) {}

  async token(): Promise<string | undefined> {
    const { provider } = this;
    const token = await this.#guard(async () =>
      "tokens" in provider ? (await provider.tokens())?.access_token : provider.token(),
    );
    if (token && token !== this.#last) {
      this.onSecrets([token]);
      this.#awaitsUser = false;
    }
    return (this.#last = token);
  }

  accepted(): void {}

  async replace(target: LoginTarget, refusal: Refusal): Promise<string | undefined> {
    if (refusal.kind !== "token" || refusal.repeats > 0) return undefined;
    if ((await this.token()) === refusal.token && !this.#awaitsUser)
      await (this.#renewal ??= this.#guard(() => this.#renew(target, refusal)).finally(
        () => (this.#renewal = undefined),
      ));
    const token = await this.token();
    return token === refusal.token ? undefined : token;
  }

  async giveUp(_: LoginTarget, { kind, status, challenge }: Refusal): Promise<Problem> {
    const reason = `it needs ${kind === "scope" ? "more permissions" : "a login"} (HTTP ${status})`;
    const scopes = challenge.scope ? `, with the scopes ${challenge.scope}` : "";
    return { state: "needs-login", reason, fix: `Its authProvider must give a token that it accepts${scopes}` };
  }

  async #renew(target: LoginTarget, { response, challenge }: Refusal): Promise<void> {
    const { provider } = this;
    const request = { serverUrl: target.url, fetchFn: issuerFetch(target, oauthSchema.parse({})) };
    if (!("tokens" in provider)) return provider.onUnauthorized?.({ ...request, response });
    const resourceMetadataUrl = challenge.resourceMetadataUrl ? new URL(challenge.resourceMetadataUrl) : undefined;
    this.#awaitsUser =
      (await auth(provider, { ...request, resourceMetadataUrl, scope: challenge.scope })) === "REDIRECT";
  }

  async #guard<Value>(work: () => Promise<Value>): Promise<Value> {
    try {
      return await work();
    } catch (error) {
      throw new LoginError({
        state: "down",
        reason: "no token could be got for it just now",
        fix: explain(error, this.#last ? [this.#last] : []),
      });
    }
  }
}
