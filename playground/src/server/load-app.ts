import * as codecall from "codecall";
import * as host from "codecall/host";
import * as zod from "zod";
import type { AppErrors } from "./app-errors.ts";
import { MODULES_GLOBAL, type APP_IMPORTS } from "./contract.ts";

type Watcher = new () => object;

/** Runs the compiled app, and starts the server that it exports, with `watcher` as one more plugin. */
export async function loadApp(url: string, errors: AppErrors, watcher: Watcher): Promise<host.DirectMcpServer> {
  const watched = (config: host.ServerConfig): host.ServerConfig => {
    host.FrontMcp(config); // Refuses a wrong config as it was written.
    return { ...config, plugins: [...(config.plugins ?? []), watcher] };
  };
  const modules: Record<(typeof APP_IMPORTS)[number], object> = {
    codecall,
    "codecall/host": {
      ...host,
      App: errors.noting(host.App),
      Plugin: errors.noting(host.Plugin),
      Tool: errors.noting(host.Tool),
      tool: errors.noting(host.tool),
      FrontMcp: (config: host.ServerConfig) => host.FrontMcp(watched(config)),
    },
    zod,
  };
  Object.assign(globalThis, { [MODULES_GLOBAL]: modules });
  const { default: server }: { default?: host.ServerConfig } = await import(/* @vite-ignore */ url);
  if (!server) throw new Error("The app exports no server. Add `export default` for its @FrontMcp class.");
  try {
    return await host.FrontMcpInstance.createDirect(typeof server === "function" ? server : watched(server));
  } catch (error) {
    throw errors.blameDeclaration(error);
  }
}
