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
import { loginProblemOf, networkProblemOf, type Problem } from "../upstream/problem.js";
import type { Address, Command } from "./options.js";
import { rootCauseOf, systemCodeOf } from "../upstream/system-errors.js";

export function httpStatusOf(error: unknown): number | undefined {
  if (error instanceof UnauthorizedError) return 401;
  if (error instanceof SdkHttpError) return error.status;
  if (error instanceof InsufficientScopeError) return 403;
  if (error instanceof SseError) return error.code;
  // The SSE transport gives the status of a refused POST only in words.
  const status = error instanceof Error && /^Error POSTing to endpoint \(HTTP (\d{3})\)/.exec(error.message)?.[1];
  return status ? Number(status) : undefined;
}

export function exitProblem({ ending, lastStderr }: { ending?: string; lastStderr: readonly string[] }): Problem {
  const words = redactExplanation(lastStderr.join("\n"), 1500);
  return {
    state: "down",
    reason: `it ${ending}`,
    fix: words ? `Its last output was:\n${words}` : "Run its command by hand to see why",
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
