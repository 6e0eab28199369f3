// Makes one call, and is the one place that tells whether a failed one may have taken effect. It says `none` only when
// that is certain. Credentials go to the operation's own origin, and to no other.
import { cancelledCall, failed, messageOf, unavailable, within, type FailedOutcome, type Logger } from "#core/sources";
import type { SourceCallContext, CallOutcome } from "codecall/core";
import { neverConnected } from "../upstream/doubt.js";
import type { Fetch } from "../upstream/patient-fetch.js";
import { loginProblemOf, networkProblemOf, phraseOf } from "../upstream/problem.js";
import { Secrets } from "../upstream/secrets.js";
import { readBody, TooLarge } from "../upstream/read-body.js";
import type { Data } from "./data.js";
import type { Endpoint } from "./endpoint.js";
import { isAmong, MAX_REDIRECTS, redirectOf, USER_AGENT, type ApiRequest } from "./http.js";
import type { Settings } from "./options.js";
import { inputFor, nextLinkOf } from "./pages.js";
import { httpErrorOf, resultOf, type Reply } from "./reply.js";
import { withGrant, withoutGrant, type Grant, type Security } from "./security.js";

export interface ApiClient {
  readonly settings: Settings;
  readonly security: Security;
  readonly logger: Logger | undefined;
  readonly fetch: Fetch;
  /** The same, with a login's token on each request. */
  readonly fetchAsUser: Fetch;
  /** A login's tokens. */
  readonly tokens: Secrets;
}

export class ApiCall {
  /** Set once a write has been answered with 301, 302 or 303. Whatever fails after that, the write may stand. */
  #hasActed = false;
  readonly #isWrite: boolean;
  readonly #timeout = new AbortController();
  readonly #signal: AbortSignal;

  constructor(
    private readonly client: ApiClient,
    private readonly endpoint: Endpoint,
    private readonly context: SourceCallContext,
  ) {
    this.#isWrite = endpoint.tool.annotations?.readOnlyHint !== true;
    this.#signal = AbortSignal.any([context.signal, this.#timeout.signal]);
  }

  async send(request: ApiRequest, input: Data): Promise<CallOutcome> {
    const { client, endpoint, context } = this;
    const timer = setTimeout(() => this.#timeout.abort(), client.settings.callTimeoutMs);
    try {
      const grant = await this.#grant();
      if (context.signal.aborted) return cancelledCall(endpoint.tool.name, "none");
      if (!grant) return unavailable(client.settings.name, "its credentials could not be made");
      context.setSent(true);
      const reply = await this.#exchange(request, grant).catch((cause: unknown) => ({
        ...this.#failureOf(cause),
        cause,
      }));
      const secrets = client.tokens.with(grant.secrets);
      if ("kind" in reply) return secrets.maskFailure(reply);
      if (reply.status >= 300 && reply.status !== 304) {
        const failure = httpErrorOf(reply, endpoint, secrets, this.#isWrite);
        return secrets.maskFailure(
          this.#hasActed
            ? this.#inDoubt("HTTP_ERROR", `${failure.message} The write itself was answered with a redirect`)
            : failure,
        );
      }
      const credentials = client.tokens.with(grant.credentials);
      const link = endpoint.method === "GET" ? nextLinkOf(reply.headers.get("link"), reply.url) : undefined;
      const next =
        link && inputFor(endpoint, input, withoutSecrets(withoutGrant(link, grant), credentials), context.caller);
      return { kind: "result", result: resultOf(reply, endpoint, next, credentials) };
    } finally {
      clearTimeout(timer);
    }
  }

  async #grant(): Promise<Grant | undefined> {
    const { security, logger, settings } = this.client;
    let grant: Grant | undefined;
    const making = security.grant(this.endpoint.security, { ...this.context, signal: this.#signal }).then(
      (made) => (grant = made),
      (error: unknown) =>
        logger?.warn("The API's headers or credentials could not be made", { error: messageOf(error) }),
    );
    await within(settings.callTimeoutMs, making, this.#signal);
    for (const text of grant ? security.newWarnings(grant) : []) logger?.warn(text, { tool: this.endpoint.tool.name });
    return grant;
  }

  async #exchange(first: ApiRequest, grant: Grant): Promise<Reply | FailedOutcome> {
    const { settings, fetch, fetchAsUser } = this.client;
    let request = first;
    // A way back from another origin is that origin's choice, so it gets no credentials either.
    let isHome = true;
    for (let redirects = 0; ; redirects++) {
      const { method, body } = request;
      const { url, headers } = isHome
        ? withGrant(request, grant)
        : { url: request.url, headers: { "user-agent": USER_AGENT } };
      const response = await (isHome ? fetchAsUser : fetch)(url, {
        method,
        headers,
        body: body as RequestInit["body"],
        signal: this.#signal,
        redirect: "manual",
      });
      const { status } = response;
      const hasBody = method !== "GET" && method !== "HEAD";
      // After 301 or 302, nothing tells a write that was done from one that should be sent elsewhere.
      this.#hasActed ||= hasBody && status >= 301 && status <= 303;
      const next = redirectOf(response, url);
      if (!next) return { status, headers: response.headers, url, bytes: await this.#read(response) };
      // A body that has failed is as good as cancelled.
      await response.body?.cancel().catch(() => undefined);

      const isAway = next.origin !== first.url.origin;
      const refusal =
        redirects === MAX_REDIRECTS
          ? "there have been too many"
          : hasBody && status !== 303 && (status < 303 || isAway)
            ? `a ${method} is not sent again`
            : isAway &&
              !isAmong(settings.allow.redirects, next) &&
              "its origin is not among the redirects that the user allows";
      if (refusal) {
        const what = `"${this.endpoint.tool.name}" got HTTP ${status}, a redirect to ${next.origin}${next.pathname}. It was not followed, since ${refusal}`;
        const failure = this.#hasActed ? this.#inDoubt("HTTP_ERROR", what) : failed("none", "HTTP_ERROR", `${what}.`);
        return { ...failure, details: { status, location: withoutGrant(next, grant).href } };
      }
      isHome &&= !isAway;
      request = {
        ...request,
        url: isHome ? next : withoutSecrets(next, this.client.tokens.with(grant.credentials)),
      };
      if (hasBody && status === 303)
        request = {
          ...request,
          method: "GET",
          body: undefined,
          headers: new Headers({ accept: first.headers.get("accept") ?? "*/*", "user-agent": USER_AGENT }),
        };
    }
  }

  async #read(response: Response): Promise<Buffer> {
    const reading = readBody(response, this.client.settings.maxReplyBytes);
    // An error's status says what happened, even without its explanation.
    return response.status >= 400 ? reading.catch(() => Buffer.alloc(0)) : reading;
  }

  #failureOf(cause: unknown): FailedOutcome {
    const { name, callTimeoutMs, maxReplyBytes } = this.client.settings;
    const { tool } = this.endpoint;
    if (this.context.signal.aborted) return cancelledCall(tool.name, this.#isWrite ? "unknown" : "none");
    if (this.#timeout.signal.aborted)
      return this.#inDoubt("REQUEST_TIMEOUT", `The API "${name}" timed out after ${callTimeoutMs} ms`);
    if (cause instanceof TooLarge)
      return this.#inDoubt(
        "INVALID_RESULT",
        `The reply to "${tool.name}" is larger than ${maxReplyBytes} bytes. Ask for less`,
      );
    const problem = loginProblemOf(cause) ?? networkProblemOf(cause);
    if (problem?.fix) this.client.logger?.warn(`A call was not made: ${problem.reason}`, { fix: problem.fix });
    if (!this.#hasActed && (problem || neverConnected(cause)))
      return unavailable(name, problem ? phraseOf(problem) : "it cannot be reached");
    return this.#inDoubt("CONNECTION_CLOSED", `The connection to the API "${name}" was lost`);
  }

  #inDoubt(code: Parameters<typeof failed>[1], what: string): FailedOutcome {
    if (!this.#isWrite) return failed("none", code, `${what}.`);
    return failed("unknown", code, `${what}. The call to "${this.endpoint.tool.name}" may have taken effect.`);
  }
}

/** An API may repeat a key in an address that it gives, under any name. */
function withoutSecrets(url: URL, credentials: Secrets): URL {
  const kept = url.search
    .slice(1)
    .split("&")
    .filter((pair) => !credentials.includes(pair.replace(/^[^=]*=/, "")));
  return Object.assign(new URL(url), {
    pathname: credentials.maskCertain(url.pathname),
    search: credentials.maskCertain(kept.join("&")),
  });
}
