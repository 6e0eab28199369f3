// The tokens of `logIn`, or of client credentials. The store is read before each request, so a login, a logout and
// another process's refresh count at once. A refresh runs inside the store's update, after reading the record again,
// so a refresh token is used once however many calls and processes need it. Only the issuer's own word ends a login.
import { randomUUID } from "node:crypto";
import { clip } from "#core/sources";
import { OAuthError } from "@modelcontextprotocol/client";
import type { LoginTarget } from "./target.js";
import { LoginError, type Problem } from "../problem.js";
import type { Credentials, Refusal } from "./credentials.js";
import { discover } from "./discovery.js";
import { issuerFetch } from "./issuer-fetch.js";
import type { OAuthSettings } from "./options.js";
import type { Challenge, Login, Saved, SavedLogin } from "./saved-login.js";
import { unionOf } from "./scopes.js";
import { explain, refresh, secretsOf, useClientCredentials } from "./tokens.js";

/** How long a refresh that did not help is not tried again. */
const PAUSE_MS = 60_000;
/** The second is GitHub's. */
const GRANT_ENDED = new Set(["invalid_grant", "bad_refresh_token"]);
const CLIENT_REFUSED = new Set(["invalid_client", "unauthorized_client"]);
const PASSING = new Set(["server_error", "temporarily_unavailable", "too_many_requests", "slow_down"]);

export class StoredCredentials implements Credentials {
  #saved: Saved = {};
  #unreadable: string | undefined;
  #renewal: Promise<Saved> | undefined;
  /** A token that was issued after a refusal, and that the server has not yet taken. */
  #untried: { readonly token: string; readonly at: number; readonly isCall: boolean } | undefined;
  #guessedAt = -Infinity;

  constructor(
    private readonly record: SavedLogin,
    private readonly settings: OAuthSettings,
    /** What the user runs to log in. */
    private readonly command: string | undefined,
    private readonly onSecrets: (secrets: readonly string[]) => void,
  ) {}

  /** Differs after a login or a logout, and not after a refresh. */
  async identity(): Promise<string | undefined> {
    const login = await this.#read();
    return this.#needsPerson && login?.tokens ? login.id : undefined;
  }

  /** What some calls lack, although the server lets us connect. */
  get lack(): Problem | undefined {
    const { wanted } = this.#saved;
    if (!wanted || !this.#needsPerson) return undefined;
    const isLoggedIn = this.record.fitting(this.#saved)?.tokens;
    return isLoggedIn
      ? this.#lacksScope("some of its tools need", wanted)
      : this.#needsLogin("some of its tools need a login");
  }

  /** A process that ends in the middle of a refresh loses the new refresh token, and with it the login. */
  async settled(): Promise<void> {
    await Promise.allSettled([this.#renewal]);
  }

  async token(target: LoginTarget, { renew } = { renew: true }): Promise<string | undefined> {
    const tokens = (await this.#read())?.tokens;
    if (!renew) return tokens?.access;
    if (!tokens) return this.#needsPerson ? undefined : this.#renew(target, undefined);
    if (Date.now() < (tokens.renewAt ?? Infinity) || (this.#needsPerson && !tokens.refresh)) return tokens.access;
    // The old one may still be good. If it is not, the refusal leads to another try, whose failure is reported.
    return this.#renew(target, tokens.access).catch(() => tokens.access);
  }

  accepted(token: string | undefined, isCall: () => boolean): void {
    // A server that guards only its calls takes any token with a ping.
    if (token && token === this.#untried?.token && (!this.#untried.isCall || isCall())) this.#untried = undefined;
  }

  async replace(target: LoginTarget, { kind, token, challenge, isCall }: Refusal): Promise<string | undefined> {
    const login = await this.#read();
    const now = performance.now();
    if (login?.tokens && login.tokens.access !== token) return login.tokens.access;
    if (this.#needsPerson && (kind === "scope" || !login?.tokens?.refresh)) return undefined;
    if (kind === "scope") {
      const isWider = !this.settings.scopes && unionOf(login?.scope, challenge.scope) !== login?.scope;
      return isWider ? this.#renew(target, token, challenge.scope) : undefined;
    }
    if (this.#untried && token === this.#untried.token && now - this.#untried.at < PAUSE_MS) return undefined;
    if (kind === "unclear" && !this.#renewal) {
      if (now - this.#guessedAt < PAUSE_MS) return undefined;
      this.#guessedAt = now;
    }
    const renewed = await this.#renew(target, token);
    if (renewed) this.#untried = { token: renewed, at: now, isCall };
    if (!renewed && kind === "unclear") throw new LoginError(this.#needsLogin("its login has ended"));
    return renewed;
  }

  async giveUp(target: LoginTarget, { kind, status, token, challenge, isCall }: Refusal): Promise<Problem> {
    const http = `(HTTP ${status})`;
    if (!this.#needsPerson) {
      const lacking = kind === "scope" && challenge.scope ? `. It wants the scopes ${challenge.scope}` : "";
      return clientProblem(
        `it refuses the token of its client credentials ${http}`,
        `Check its "scopes" and "resource"${lacking}`,
      );
    }
    // The login runs in another process, and only a call shows what a call needs.
    if (kind === "scope" || (isCall && !this.record.fitting(this.#saved)?.tokens)) await this.#noteWanted(challenge);
    if (kind === "scope" && token) return this.#lacksScope("it needs", challenge, ` ${http}`);
    const problem = this.#needsLogin(`it needs a ${this.#saved.login ? "new " : ""}login ${http}`);
    const hasHeader = !token && new Headers(target.headers).has("authorization");
    const cause =
      this.#unreadable ?? (hasHeader && 'It refuses the token in its "headers". Renew that, or log in with OAuth');
    return cause ? { ...problem, fix: `${cause}. ${problem.fix}` } : problem;
  }

  get #needsPerson(): boolean {
    return this.settings.grant === "authorization_code";
  }

  async #read(): Promise<Login | undefined> {
    try {
      this.#take(await this.record.read());
      this.#unreadable = undefined;
    } catch (error) {
      // What was read last stays in use. A server that needs no login must work without the store.
      this.#unreadable = explain(error, []);
    }
    return this.record.fitting(this.#saved);
  }

  #take(saved: Saved): void {
    if (saved.login?.tokens?.access !== this.#saved.login?.tokens?.access)
      this.onSecrets(secretsOf(saved.login, this.settings));
    this.#saved = saved;
  }

  /** The token that follows `stale`, or undefined if the login has ended. */
  async #renew(target: LoginTarget, stale: string | undefined, moreScope?: string): Promise<string | undefined> {
    const change = (saved: Saved): Saved | Promise<Saved> => {
      const login = this.record.fitting(saved);
      if (login?.tokens && login.tokens.access !== stale) return saved;
      return this.#needsPerson ? this.#refresh(target, saved, login) : this.#fetchAnew(target, saved, login, moreScope);
    };
    try {
      const isOwn = !this.#renewal;
      const saved = await (this.#renewal ??= this.record.update(change).finally(() => (this.#renewal = undefined)));
      this.#take(saved);
      const token = this.record.fitting(saved)?.tokens?.access;
      // The one that was under way may have been for an older token, and so have found nothing to do.
      if (isOwn || token !== stale) return token;
    } catch (error) {
      throw new LoginError(this.#problemOf(error));
    }
    return this.#renew(target, stale, moreScope);
  }

  async #refresh(target: LoginTarget, saved: Saved, login: Login | undefined): Promise<Saved> {
    const { settings } = this;
    if (!login?.tokens?.refresh) return saved;
    try {
      const tokens = await refresh(login, login.tokens.refresh, settings, issuerFetch(target, settings));
      return { ...saved, login: { ...login, tokens } };
    } catch (error) {
      const code = error instanceof OAuthError ? error.code : "";
      // A client from the options may only have a wrong secret, and its login is good again once that is mended.
      const clientInDoubt = CLIENT_REFUSED.has(code) && !settings.clientId;
      if (!clientInDoubt && !GRANT_ENDED.has(code)) throw error;
      return { ...saved, login: { ...login, tokens: undefined, clientInDoubt: clientInDoubt || login.clientInDoubt } };
    }
  }

  async #fetchAnew(target: LoginTarget, saved: Saved, known: Login | undefined, moreScope?: string): Promise<Saved> {
    const { settings, record } = this;
    const client = { client_id: settings.clientId ?? "" };
    const base = known ?? {
      id: randomUUID(),
      options: record.optionsDigest,
      client,
      ...(await discover(target, settings, saved)),
    };
    const login = { ...base, scope: unionOf(base.scope, moreScope) };
    return { login: { ...login, tokens: await useClientCredentials(login, settings, issuerFetch(target, settings)) } };
  }

  async #noteWanted({ scope, resourceMetadataUrl }: Challenge): Promise<void> {
    const widened = (saved: Saved): Saved => {
      const wanted = { scope: unionOf(saved.wanted?.scope, scope), resourceMetadataUrl };
      return saved.wanted && saved.wanted.scope === wanted.scope ? saved : { ...saved, wanted };
    };
    // The refusal is reported all the same.
    if (widened(this.#saved) !== this.#saved) this.#take(await this.record.update(widened).catch(() => this.#saved));
  }

  #problemOf(error: unknown): Problem {
    const words = explain(error, secretsOf(this.#saved.login, this.settings));
    if (!(error instanceof OAuthError) || PASSING.has(error.code)) {
      const reason = this.#needsPerson
        ? "its login could not be renewed just now"
        : "no token could be got for it just now";
      return {
        state: "down",
        reason,
        fix: `${words}. It is tried again${this.#needsPerson ? ", and the login is kept" : ""}`,
      };
    }
    if (!this.#needsPerson) return clientProblem("its client credentials were refused", words);
    const problem = this.#needsLogin("its issuer refuses to renew its login");
    return { ...problem, fix: `${words}. ${problem.fix}` };
  }

  #lacksScope(who: string, { scope }: Challenge, http = ""): Problem {
    const problem = this.#needsLogin(`${who} more permissions than its login has${http}`);
    const wants = `It wants ${scope ? `the scopes ${clip(scope, 300)}` : "scopes that it does not name"}`;
    if (!this.settings.scopes) return { ...problem, fix: `${wants}. ${problem.fix}` };
    const advice = `Its config limits its OAuth scopes, which only the user can widen. ${problem.advice} after that`;
    return { ...problem, advice, fix: `${wants}, and its "scopes" are a limit. Widen them first. ${problem.fix}` };
  }

  #needsLogin(reason: string): Problem {
    const how = this.command ? `run \`${this.command}\`` : "log in to it";
    return {
      state: "needs-login",
      reason,
      advice: `Ask the user to ${how}`,
      fix: how.replace(/^./, (first) => first.toUpperCase()),
    };
  }
}

function clientProblem(reason: string, fix: string): Problem {
  return { state: "needs-login", reason, advice: "Ask the user to check its OAuth client's settings", fix };
}
