import { messageOf } from "#core/sources";
import { rootCauseOf } from "./system-errors.js";

/** Why a server cannot be used. */
export interface Problem {
  readonly state: "down" | "needs-login";
  /** A phrase that a model may read: it holds nothing of the config or of the server's own output. */
  readonly reason: string;
  /** What a model should do about it. */
  readonly advice?: string;
  /** For the operator. */
  readonly fix?: string;
  /** Whether another way of connecting could do better. */
  readonly tryAnother?: boolean;
}

/** A request that was not sent, or that the server refused unread, for want of a token. */
export class LoginError extends Error {
  constructor(readonly problem: Problem) {
    super(problem.reason);
  }
}

export function loginProblemOf(error: unknown): Problem | undefined {
  const root = rootCauseOf(error);
  return root instanceof LoginError ? root.problem : undefined;
}

/** The reason and the advice, as the message of a call that was not made. */
export function phraseOf({ reason, advice }: Pick<Problem, "reason" | "advice">): string {
  return advice ? `${reason}. ${advice}` : reason;
}

/** What a company's network puts in a request's way. */
export function networkProblemOf(error: unknown): Problem | undefined {
  const root = rootCauseOf(error);
  const [code, words] = [String(Object(root).code), messageOf(root)];
  if (/CERT|SIGNATURE/.test(code)) {
    const fix = `A certificate was refused (${code}). If your network has its own authority, name its file in NODE_EXTRA_CA_CERTS`;
    return { state: "down", reason: "its certificate is not trusted", fix };
  }
  if (!code.startsWith("UND_ERR") || !words.startsWith("Proxy ")) return undefined;
  return {
    state: "down",
    reason: "the proxy does not let us reach it",
    fix: `${words}. Check HTTPS_PROXY, HTTP_PROXY and NO_PROXY`,
  };
}
