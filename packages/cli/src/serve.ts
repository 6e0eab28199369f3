import { ConfigError, loadConfig, parseListen, serveHttp, serveStdio } from "#gateway";
import type { RunningServer } from "codecall/host";
import { closeOnSignal } from "./exit.js";
import type { CommonFlags } from "./flags.js";

export async function stdioCommand({ config, logLevel: level }: CommonFlags): Promise<void> {
  closeOnHangUp(await serveStdio(loadConfig(config), { logging: { level } }));
}

export async function serveCommand(flags: CommonFlags & { listen?: string }): Promise<void> {
  const listen = flags.listen === undefined ? undefined : parseListen(flags.listen);
  if (flags.listen !== undefined && !listen)
    throw new ConfigError("--listen takes a host and a port, such as 127.0.0.1:8080");
  closeOnHangUp(await serveHttp(loadConfig(flags.config), { logging: { level: flags.logLevel }, listen }));
}

/** The host drains on SIGTERM and SIGINT itself. */
function closeOnHangUp({ close }: RunningServer): void {
  closeOnSignal(["SIGHUP"], close);
}
