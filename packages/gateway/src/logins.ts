// Logins to the config's servers. Only the command logs in; a running gateway reads what it saved.
import { logIn, logOut, type McpLoginOptions } from "codecall/mcp";
import type { OpenApiSource } from "codecall/openapi";
import { isApi, openApi } from "./api-server.js";
import type { GatewayConfig } from "./config/config.js";
import { ConfigError } from "./config/document.js";
import { LoginFolder } from "./login-folder.js";
import { optionsOf } from "./upstreams.js";
import { messageOf } from "./values.js";

type Logins = Pick<OpenApiSource, "logIn" | "logOut">;

/** Rejects with a `ConfigError` for a server that can have no login. */
export async function logInTo(
  config: GatewayConfig,
  name: string,
  options: Omit<McpLoginOptions, "store">,
): ReturnType<typeof logIn> {
  return (await loginsOf(config, name)).logIn(options);
}

/** Rejects with a `ConfigError` for a server that can have no login. */
export async function logOutOf(config: GatewayConfig, name: string): ReturnType<typeof logOut> {
  const { target } = config.servers.find((server) => server.name === name) ?? {};
  // A login is kept by its address and options, so it can be ended although the document has gone.
  if (target?.kind === "openapi" && target.url && target.oauth !== false)
    return logOut(name, { url: target.url, oauth: target.oauth }, new LoginFolder(config.dataDir));
  return (await loginsOf(config, name)).logOut();
}

async function loginsOf({ servers, file, dataDir }: GatewayConfig, name: string): Promise<Logins> {
  const store = new LoginFolder(dataDir);
  const entry = servers.find((server) => server.name === name);
  if (!entry) {
    const names = servers.filter(({ target }) => "url" in target).map((server) => server.name);
    throw new ConfigError(`${file} has no server "${name}". Those with an address are: ${names.join(", ") || "none"}`);
  }
  if ("oauth" in entry.target && entry.target.oauth === false)
    throw new ConfigError(`The server "${name}" has "oauth": false, so it uses no login`);
  if (isApi(entry))
    return openApi(entry, { logins: { store } }).catch((error: unknown) =>
      Promise.reject(new ConfigError(messageOf(error))),
    );
  const options = optionsOf(entry);
  if ("reason" in options) throw new ConfigError(`The server "${name}" is ${options.kind}: ${options.reason}`);
  if (!options.url)
    throw new ConfigError(`The server "${name}" is a command. Only a server with an address has a login`);
  return { logIn: (given) => logIn(name, options, { ...given, store }), logOut: () => logOut(name, options, store) };
}
