import * as codecall from "codecall";
import * as host from "codecall/host";
import * as zod from "zod";
import { MODULES_GLOBAL, type APP_IMPORTS } from "./contract.ts";

const modules: Record<(typeof APP_IMPORTS)[number], object> = { codecall, "codecall/host": host, zod };

/** Runs the compiled app, and starts the server that it exports. */
export async function loadApp(code: string): Promise<host.DirectMcpServer> {
  Object.assign(globalThis, { [MODULES_GLOBAL]: modules });
  const url = URL.createObjectURL(new Blob([code], { type: "text/javascript" }));
  const app: { default?: host.ServerConfig } = await import(/* @vite-ignore */ url);
  if (!app.default) throw new Error("The app exports no server. Add `export default` for its @FrontMcp class.");
  return host.FrontMcpInstance.createDirect(app.default);
}
