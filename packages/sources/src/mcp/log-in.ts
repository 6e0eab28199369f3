import { parseOptions } from "#core/sources";
import { logInAt, logOutAt, type McpLoginOptions } from "../upstream/oauth/log-in.js";
import type { McpLoginStore } from "../upstream/oauth/options.js";
import { withFreshHeaders } from "./fresh-headers.js";
import { FOREIGN_FIELDS, serversSchema, type Address, type McpServerOptions } from "./options.js";

/**
 * Logs in to a server with OAuth, and saves the login, where `fromMcpServers` finds it under the same name and options.
 * Resolves with the issuer and the scopes that were asked for. Rejects with a message for the person.
 */
export async function logIn(
  name: string,
  server: McpServerOptions,
  options: McpLoginOptions,
): Promise<{ issuer: string; scopes: string[] }> {
  const { address, timeoutMs } = addressOf(name, server);
  const target = await withFreshHeaders(address, { timeoutMs, signal: options.signal ?? new AbortController().signal });
  if ("reason" in target) throw new Error(`Its headers could not be made. ${target.fix}`);
  return logInAt(name, target, options);
}

/** Forgets a login, and asks its issuer to revoke the tokens. `forgotten` means that the issuer did not confirm that. */
export async function logOut(
  name: string,
  server: McpServerOptions,
  store: McpLoginStore,
): Promise<"revoked" | "forgotten" | "none"> {
  return logOutAt(name, addressOf(name, server).address, store);
}

function addressOf(name: string, server: McpServerOptions): { address: Address; timeoutMs: number } {
  const parsed = parseOptions(serversSchema, { [name]: server }, "MCP servers", FOREIGN_FIELDS)[name];
  if (!parsed || parsed.target.kind === "stdio")
    throw new TypeError(`"${name}" is a command. Only a server with a url has a login`);
  return { address: parsed.target, timeoutMs: parsed.connectTimeoutMs };
}
