import { openGateway, type GatewayConfig } from "#gateway";
import type { LogLevel } from "codecall/host";
import { closeOnSignal, exitIfStderrIsStuck } from "./exit.js";
import { terminalLogging } from "./output.js";

/** Starts a gateway in this process for the length of `work`. */
export async function withLocalGateway<Value>(
  config: GatewayConfig,
  level: LogLevel | "off",
  work: (opened: Awaited<ReturnType<typeof openGateway>>) => Promise<Value>,
): Promise<Value> {
  const opened = await openGateway(config, { logging: terminalLogging(level) });
  closeOnSignal(["SIGINT", "SIGTERM", "SIGHUP"], () => opened.host.dispose());
  try {
    return await work(opened);
  } finally {
    await opened.host.dispose();
    exitIfStderrIsStuck();
  }
}
