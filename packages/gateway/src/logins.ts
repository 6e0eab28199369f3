// Logins to the config's servers. Only the command logs in; a running gateway reads what it saved.
import { logIn, logOut, type McpLoginOptions, type McpServerOptions } from "codecall/mcp";
import type { GatewayConfig } from "./config/config.js";
import { ConfigError } from "./config/document.js";
import { LoginFolder } from "./login-folder.js";
import { optionsOf } from "./upstreams.js";

/** Throws a `ConfigError` for a server that can have no login. */
export function logInTo(
  config: GatewayConfig,
  name: string,
  options: Omit<McpLoginOptions, "store">,
): ReturnType<typeof logIn> {
  return logIn(name, serverNamed(config, name), { ...options, store: new LoginFolder(config.dataDir) });
}

/** Throws a `ConfigError` for a server that can have no login. */
export function logOutOf(config: GatewayConfig, name: string): ReturnType<typeof logOut> {
  return logOut(name, serverNamed(config, name), new LoginFolder(config.dataDir));
}

function serverNamed({ servers, file }: GatewayConfig, name: string): McpServerOptions {
  const entry = servers.find((server) => server.name === name);
  if (!entry) {
    const names = servers.filter(({ target }) => "url" in target).map((server) => server.name);
    throw new ConfigError(`${file} has no server "${name}". Those with an address are: ${names.join(", ") || "none"}`);
  }
  const options = optionsOf(entry);
  if ("reason" in options) throw new ConfigError(`The server "${name}" is ${options.kind}: ${options.reason}`);
  if (!options.url)
    throw new ConfigError(`The server "${name}" is a command. Only a server with an address has a login`);
  if (options.oauth === false) throw new ConfigError(`The server "${name}" has "oauth": false, so it uses no login`);
  return options;
}
