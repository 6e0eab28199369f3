// Puts a token on each request to a server. A request is sent a second time only if the server refused it with 401 or
// 403, or if it changes nothing. A `LoginError` from here therefore means that the request had no effect.
import type { FetchLike } from "@modelcontextprotocol/client";
import { isRecord } from "#schema";
import type { Address } from "../options.js";
import { LoginError } from "../problem.js";
import type { Credentials, Refusal } from "./credentials.js";
import { challengeOf } from "./discovery.js";

const HARMLESS = /^(initialize|ping|server\/discover|subscriptions\/listen|[a-z/]+\/list)$/;

export function authorizedFetch(fetch: FetchLike, target: Address, credentials: Credentials): FetchLike {
  return async (url, init) => {
    const send = (token: string | undefined): Promise<Response> => {
      const headers = new Headers(init?.headers);
      if (token) headers.set("authorization", `Bearer ${token}`);
      return fetch(url, { ...init, headers });
    };
    // Ending a session is not worth a refresh.
    if (init?.method === "DELETE") return send(await credentials.token(target, { renew: false }));
    let token = await credentials.token(target);
    for (let isRepeat = false; ; isRepeat = true) {
      const response = await send(token);
      if (response.ok) credentials.accepted(token);
      const refusal = refusalOf(response, init, token);
      if (!refusal) return response;
      try {
        token = isRepeat ? undefined : await credentials.replace(target, refusal);
        if (!token && refusal.kind === "unclear" && (refusal.isCall || refusal.status === 500)) return response;
        if (!token) throw new LoginError(await credentials.giveUp(target, refusal));
      } catch (error) {
        // Whatever became of the login, nobody has said that it was the cause.
        if (refusal.kind === "unclear" && !(error instanceof LoginError && error.problem.state === "needs-login"))
          return response;
        void response.body?.cancel().catch(() => undefined);
        throw error;
      }
      void response.body?.cancel().catch(() => undefined);
    }
  };
}

function refusalOf(response: Response, init: RequestInit | undefined, token: string | undefined): Refusal | undefined {
  const { status } = response;
  if (status !== 401 && status !== 403 && status !== 500) return undefined;
  const isCall = init?.method === "POST" && !HARMLESS.test(methodOf(init.body));
  // Some servers fail with 500 on a bad token. A call may have run all the same, but the ping that follows it may not.
  if (status === 500 && (isCall || !token)) return undefined;
  const { error, ...challenge } = challengeOf(response);
  const refusal = { status, token, challenge, isCall, response };
  if (status === 500) return { ...refusal, kind: "unclear" };
  if (error === "insufficient_scope") return { ...refusal, kind: "scope" };
  return { ...refusal, kind: status === 401 || error === "invalid_token" ? "token" : "unclear" };
}

function methodOf(body: RequestInit["body"]): string {
  const message: unknown = typeof body === "string" && JSON.parse(body);
  return isRecord(message) && typeof message.method === "string" ? message.method : "";
}
