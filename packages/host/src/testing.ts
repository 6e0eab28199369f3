// What codecall/testing needs of the host, and users do not.
import { type ServerConfig, apps, serverConfigOf, servers } from "./declare/app.js";
import type { Class } from "./declare/declarations.js";
import { isRecord } from "./json.js";

export { type HttpOptions, overHttp, serveRedirect } from "./serve.js";

/** The first server among `values`, or else a server of all the apps among them. */
export function serverAmong(values: readonly unknown[]): ServerConfig | undefined {
  const isConfig = (value: unknown): boolean =>
    isRecord(value) && "info" in value && ["apps", "tools", "plugins"].some((key) => key in value);
  const server = values.find((value) => servers.find(value) ?? isConfig(value));
  if (server) return serverConfigOf(server as Class | ServerConfig);
  const found = [...new Set(values)].filter((value): value is Class => apps.find(value) !== undefined);
  return found.length === 0 ? undefined : { info: { name: "test", version: "0.0.0" }, apps: found };
}
