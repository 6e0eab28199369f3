import { loadConfig, serveHttp, serveStdio } from "#gateway";
import type { RunningServer } from "codecall/host";
import { closeOnSignal } from "./exit.js";
import type { CommonFlags } from "./flags.js";
import { listenFlag } from "./listen-flag.js";

export async function stdioCommand({ config, logLevel: level }: CommonFlags): Promise<void> {
  closeOnHangUp(await serveStdio(loadConfig(config), { logging: { level } }));
}

export async function serveCommand(flags: CommonFlags & { listen?: string; console?: string | true }): Promise<void> {
  const listen = listenFlag("--listen", flags.listen);
  const consoleFlag = flags.console === true ? undefined : listenFlag("--console", flags.console);
  const config = loadConfig(flags.config);
  const consoleListen = consoleFlag ?? config.consoleListen();
  const running = await serveHttp(config, {
    logging: { level: flags.logLevel },
    listen,
    async beside(gateway, onClose) {
      if (!flags.console && !consoleListen) return;
      const { startBeside } = await import("./console.js");
      onClose(await startBeside(gateway, consoleListen));
    },
  });
  closeOnHangUp(running);
}

/** The host drains on SIGTERM and SIGINT itself. */
function closeOnHangUp({ close }: RunningServer): void {
  closeOnSignal(["SIGHUP"], close);
}
