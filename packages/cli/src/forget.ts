import { ConfigError, loadConfig, runsFileOf } from "#gateway";
import type { CommonFlags } from "./flags.js";
import { withLocalGateway } from "./local.js";
import { print } from "./output.js";

export async function forgetSearchesCommand(flags: CommonFlags): Promise<void> {
  const config = loadConfig(flags.config);
  const place = config.redis ? "Redis" : runsFileOf(config.dataDir);
  await withLocalGateway(config, flags.logLevel ?? "error", async ({ gateway }) => {
    if (!config.redis && gateway.storage.places.runs !== place)
      throw new ConfigError("A gateway on this config keeps what search learns in memory. Restart it to forget that");
    await gateway.runtime.forgetSearches();
  });
  print(`Search has forgotten every query that it learned in ${place}`);
}
