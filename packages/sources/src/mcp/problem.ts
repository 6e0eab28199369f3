import { existsSync } from "node:fs";
import { messageOf, redactExplanation } from "#core/sources";
import {
  InsufficientScopeError,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
  SseError,
  UnauthorizedError,
} from "@modelcontextprotocol/client";
import type { Address, Command } from "./options.js";
import { rootCauseOf, systemCodeOf } from "./system-errors.js";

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

export function httpStatusOf(error: unknown): number | undefined {
  if (error instanceof UnauthorizedError) return 401;
  if (error instanceof SdkHttpError) return error.status;
  if (error instanceof InsufficientScopeError) return 403;
  if (error instanceof SseError) return error.code;
  // The SSE transport gives the status of a refused POST only in words.
  const status = error instanceof Error && /^Error POSTing to endpoint \(HTTP (\d{3})\)/.exec(error.message)?.[1];
  return status ? Number(status) : undefined;
}

/** The reason and the advice, as the message of a call that was not made. */
export function phraseOf({ reason, advice }: Pick<Problem, "reason" | "advice">): string {
  return advice ? `${reason}. ${advice}` : reason;
}

export function exitProblem({ ending, lastStderr }: { ending?: string; lastStderr: readonly string[] }): Problem {
  const words = redactExplanation(lastStderr.join("\n"), 1500);
  return {
    state: "down",
    reason: `it ${ending}`,
    fix: words ? `Its last output was:\n${words}` : "Run its command by hand to see why",
  };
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

export function problemOf(error: unknown, target: Command | Address, timeoutMs: number): Problem {
  const login = loginProblemOf(error);
  if (login) return login;
  const status = httpStatusOf(error);
  // The SDK's code for a failed negotiation looks like a system's.
  const code = status === undefined ? systemCodeOf(error) : undefined;
  const down = (reason: string, fix: string, tryAnother = false): Problem => ({
    state: "down",
    reason,
    fix,
    tryAnother,
  });
  if (error instanceof SdkError && error.code === SdkErrorCode.RequestTimeout) {
    return down(
      `it did not answer within ${timeoutMs} ms`,
      "Check that it is an MCP server. If it is only slow, raise its init_timeout (connectTimeoutMs in code)",
    );
  }
  if (target.kind === "stdio" && code === "ENOENT") {
    if (target.cwd !== undefined && !existsSync(target.cwd))
      return down("its folder was not found", `There is no folder ${JSON.stringify(target.cwd)}. Check its cwd`);
    const hint = /\s/.test(target.command)
      ? 'Its arguments go in "args", not in "command"'
      : "Install it, or give its full path";
    return down("its command was not found", `There is no program ${JSON.stringify(target.command)}. ${hint}`);
  }
  if (target.kind === "stdio" && code)
    return down(
      `its command cannot be run (${code})`,
      `Check that ${JSON.stringify(target.command)} is an executable file`,
    );
  if (target.kind !== "stdio" && (status === 401 || status === 403)) {
    const oauth =
      target.oauth === false
        ? 'take out "oauth": false to log in with OAuth'
        : 'give it "oauth" or an "authProvider" for OAuth';
    const fix = `Put a valid token in this server's "headers", as "Authorization": "Bearer ...", or ${oauth}`;
    return { state: "needs-login", reason: `it needs a login (HTTP ${status})`, fix };
  }
  const blocked = target.kind === "stdio" ? undefined : networkProblemOf(error);
  if (blocked) return blocked;
  if (target.kind !== "stdio" && code)
    return down(
      "it cannot be reached",
      `Connecting to ${target.url.origin} gave ${code}. Check its url, and that it runs`,
    );
  const said = redactExplanation(messageOf(rootCauseOf(error)).replace(/\s+/g, " "), 300);
  return down(status ? `it answered with HTTP ${status}` : "it did not complete the MCP handshake", said, true);
}
