// Puts a token on each request to a server. A request is sent again only if the server refused it with 401 or
// 403, or if it changes nothing. A `LoginError` from here therefore means that the request had no effect.
import type { FetchLike } from "@modelcontextprotocol/client";
import { isRecord } from "#schema";
import type { LoginTarget } from "./target.js";
import { LoginError, loginProblemOf } from "../problem.js";
import type { Credentials, Refusal } from "./credentials.js";
import { challengeOf } from "./discovery.js";

const HARMLESS = /^(initialize|ping|server\/discover|subscriptions\/listen|[a-z/]+\/list)$/;
/** The first may carry another process's token, which has ended too. */
const MAX_REPEATS = 2;

export function authorizedFetch(fetch: FetchLike, target: LoginTarget, credentials: Credentials): FetchLike {
  return async (url, init) => {
    const send = (token: string | undefined): Promise<Response> => {
      const headers = new Headers(init?.headers);
      if (token) headers.set("authorization", `Bearer ${token}`);
      return fetch(url, { ...init, headers });
    };
    // Ending a session is not worth a refresh.
    if (init?.method === "DELETE" && target.kind !== "api")
      return send(await credentials.token(target, { renew: false }));
    let token = await credentials.token(target);
    const isCall = (): boolean =>
      target.kind === "api" || (init?.method === "POST" && !HARMLESS.test(methodOf(init.body)));
    for (let repeats = 0; ; repeats++) {
      const response = await send(token);
      const kind = kindOf(response, token, isCall);
      if (kind === undefined || kind === "scope") credentials.accepted(token, isCall);
      if (kind === undefined) return response;
      const { status } = response;
      const refusal = { kind, status, token, challenge: challengeOf(response), isCall: isCall(), repeats, response };
      try {
        token = repeats < MAX_REPEATS ? await credentials.replace(target, refusal) : undefined;
        if (!token && kind === "unclear" && (refusal.isCall || status === 500)) return response;
        if (!token) throw new LoginError(await credentials.giveUp(target, refusal));
      } catch (error) {
        // That the issuer cannot be reached does not explain a status which may have nothing to do with it.
        if (kind === "unclear" && loginProblemOf(error)?.state !== "needs-login") return response;
        discard(response);
        throw error;
      }
      discard(response);
    }
  };
}

function kindOf(response: Response, token: string | undefined, isCall: () => boolean): Refusal["kind"] | undefined {
  const { status } = response;
  // Some servers fail with 500 on a bad token. A call may have run all the same, so it is left to the ping after it.
  if (status === 500) return token && !isCall() ? "unclear" : undefined;
  if (status !== 401 && status !== 403) return undefined;
  const { error } = challengeOf(response);
  if (error === "insufficient_scope") return "scope";
  return status === 401 || error === "invalid_token" ? "token" : "unclear";
}

function discard({ body }: Response): void {
  // A body that has failed is as good as cancelled.
  void body?.cancel().catch(() => undefined);
}

function methodOf(body: RequestInit["body"]): string {
  const message: unknown = typeof body === "string" && JSON.parse(body);
  return isRecord(message) && typeof message.method === "string" ? message.method : "";
}
