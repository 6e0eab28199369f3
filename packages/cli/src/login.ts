import { createInterface, type Interface } from "node:readline";
import loadConsole from "#console/load";
import { loadConfig, logInTo, logOutOf, type McpLoginOptions } from "#gateway";
import type { CommonFlags } from "./flags.js";
import { print } from "./output.js";

type Request = Parameters<McpLoginOptions["authorize"]>[0];

export async function loginCommand(
  name: string,
  flags: CommonFlags & { browser: boolean; wait: number },
): Promise<void> {
  const config = loadConfig(flags.config);
  const openInBrowser = flags.browser ? (await loadConsole()).openInBrowser : undefined;
  const waiting = new AbortController();
  const giveUp = (why: string): void => waiting.abort(new Error(why));
  let lines: Interface | undefined;
  let timer: ReturnType<typeof setTimeout> | undefined;

  const authorize = ({ url, redirectUri, obstacle, finish }: Request): void => {
    timer = setTimeout(() => giveUp(`The login did not end within ${flags.wait} s`), flags.wait * 1000);
    print(`To log in to "${name}", open this address:\n\n${url}\n`);
    const when = obstacle ? `Since ${obstacle}, the browser` : "A browser on another machine";
    print(`${when} ends on a page that may not load. Paste that page's address here.`);
    // With its own line editing, since a terminal's cuts a pasted line that is long.
    lines = createInterface({ input: process.stdin, output: process.stdin.isTTY ? process.stdout : undefined });
    lines.on("SIGINT", () => giveUp("The login was cancelled"));
    lines.on("line", (line) => {
      if (line.trim() && !finish(line)) print(`That is not this login's address. It starts with ${redirectUri}?`);
    });
    lines.on("close", () => obstacle && giveUp(`The browser cannot come back to ${redirectUri}, since ${obstacle}`));
    void openInBrowser?.(url);
  };

  try {
    const { issuer, scopes } = await logInTo(config, name, { authorize, signal: waiting.signal });
    print(`Logged in to "${name}" at ${issuer}${scopes.length > 0 ? `, asking for ${scopes.join(" ")}` : ""}.`);
  } finally {
    clearTimeout(timer);
    lines?.close();
    // A pipe that stays open would keep the process alive.
    if (lines) process.stdin.unref?.();
  }
}

export async function logoutCommand(name: string, flags: CommonFlags): Promise<void> {
  print(logoutText(name, await logOutOf(loadConfig(flags.config), name)));
}

export function logoutText(name: string, outcome: Awaited<ReturnType<typeof logOutOf>>): string {
  return {
    revoked: `Logged out of "${name}". Its issuer has revoked the tokens.`,
    forgotten: `Logged out of "${name}". Its issuer did not confirm that the tokens are revoked; you can do that in your account there.`,
    none: `There is no login to "${name}".`,
  }[outcome];
}
