import { existsSync } from "node:fs";
import { dirname } from "node:path";
import type { Links, RunningConsole } from "#console";
import loadConsole from "#console/load";
import { announceRunning, backendOfConfig, backendOfFolder, backendOfGateway, backendOfStore } from "#gateway";
import { defaultConfigFile, explainListenFailure, findRunningConsole, loadConfig } from "#gateway";
import type { ConsoleBackend, Gateway, GatewayConfig, Listen } from "#gateway";
import { closeOnSignal } from "./exit.js";
import type { CommonFlags } from "./flags.js";
import { listenFlag } from "./listen-flag.js";
import { print, terminalLogging } from "./output.js";

interface ConsoleFlags extends CommonFlags {
  readonly listen?: string;
  readonly store?: string;
  readonly standalone?: boolean;
  readonly open: boolean;
}

/** On a port that is always the same, another program could leave something in the browser to wait for the key. */
const ANY_PORT: Listen = { host: "127.0.0.1", port: 0 };
const EXPOSED = "Other machines can reach the console, and its key travels unencrypted. Put a TLS proxy in front";

export async function consoleCommand(flags: ConsoleFlags): Promise<void> {
  const listen = listenFlag("--listen", flags.listen);
  const usual = defaultConfigFile();
  const hasConfig = flags.config !== undefined || (flags.store === undefined && existsSync(usual));
  const config = hasConfig ? loadConfig(flags.config) : undefined;
  const { linksOf, openInBrowser } = await loadConsole();
  const show = async (links: Links, lines: string[]): Promise<void> => {
    print(
      ["Open the console at", "", `  ${links.lasting}`, "", "Whoever has this link can approve calls.", ...lines].join(
        "\n",
      ),
    );
    // Other users of this machine can read a command line.
    if (flags.open) await openInBrowser(links.once);
  };

  const found = config && !flags.standalone && !listen && flags.store === undefined && findRunningConsole(config);
  const links = found && (await linksOf(found));
  if (links) return show(links, ["It is the running gateway's console, and lasts until that stops."]);

  const backend =
    flags.store !== undefined
      ? backendOfStore(flags.store)
      : config
        ? backendOfConfig(config, { logging: terminalLogging(flags.logLevel ?? "off") })
        : backendOfFolder(dirname(usual));
  const running = await start(backend, config, listen, "--listen");
  closeOnSignal(["SIGINT", "SIGTERM", "SIGHUP"], running.close);
  if (running.exposed) process.stderr.write(`warn: ${EXPOSED}\n`);
  await show(running.links(), [
    `It reads ${[...new Set(Object.values(backend.places))].join(" and ")}. Ctrl+C stops it.`,
  ]);
}

/** A server's output often becomes its log, so this prints no key: only a terminal gets a link, which works once. */
export async function startBeside(gateway: Gateway, listen: Listen | undefined): Promise<() => Promise<void>> {
  const { config, scope } = gateway;
  const running = await start(backendOfGateway(gateway), config, listen, "--console");
  const { origin, key } = running;
  const withdraw = announceRunning(config, "console", { origin, key }, scope.logger);
  scope.logger.info("The console is on. `codecall console` with the same config opens it", { origin });
  if (running.exposed) scope.logger.warn(EXPOSED);
  if (process.stdout.isTTY) print(`This link opens the console once, within five minutes: ${running.links().once}`);
  return () => {
    withdraw();
    return running.close();
  };
}

async function start(
  backend: ConsoleBackend,
  config: GatewayConfig | undefined,
  given: Listen | undefined,
  flag: string,
): Promise<RunningConsole> {
  const { startConsole } = await loadConsole();
  const listen = given ?? ANY_PORT;
  // A proxy needs a known port. Without one, a mistake in the config's HTTP fields is no concern of the console's.
  const trustedHosts = given && config?.http().allowedHosts;
  return startConsole(backend, listen, trustedHosts).catch((cause: unknown) => {
    throw explainListenFailure(cause, listen, flag);
  });
}
