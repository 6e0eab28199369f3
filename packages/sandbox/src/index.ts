import type { Sandbox, SandboxOptions } from "./contract.js";
import { openEngine } from "./early.js";
import { messageOf } from "./protocol.js";
import { Fleet } from "./fleet.js";
import { Pool } from "./pool.js";

export { SCRIPT_FILE } from "./contract.js";
export type {
  Bridge,
  Budgets,
  EngineName,
  Guest,
  Job,
  JobHost,
  Outcome,
  Sandbox,
  SandboxOptions,
  SandboxStats,
  Setup,
} from "./contract.js";

/** Resolves once the engine has started its first child or worker, and rejects if no permitted engine can. */
export async function createSandbox(options: SandboxOptions): Promise<Sandbox> {
  const { engine } = options;
  if (engine === "isolated-vm" || engine === "quickjs") return start(engine, "the configuration names it", options);
  if (engine !== "auto") {
    throw new TypeError(`Unknown sandbox engine ${JSON.stringify(engine)}. Use "auto", "isolated-vm" or "quickjs".`);
  }
  try {
    return await start("isolated-vm", "it is installed and loads", options);
  } catch (error) {
    return start("quickjs", messageOf(error), options);
  }
}

async function start(name: Sandbox["engine"], reason: string, options: SandboxOptions): Promise<Sandbox> {
  const fleet = new Fleet(options.expected);
  const pool = new Pool(name, reason, fleet, options);
  try {
    await fleet.open(await openEngine(name));
  } catch (cause) {
    await fleet.close();
    throw new Error(`${name} cannot run here: ${messageOf(cause)}`, { cause });
  }
  return pool;
}
