import { monitorEventLoopDelay } from "node:perf_hooks";
import { setTimeout as sleep } from "node:timers/promises";
import { RUNAWAYS } from "../../packages/sandbox/test/runaways.ts";
import { openBare } from "./bare.mjs";
import { figure, printTable, runOnce } from "./measure.mjs";
import { threeSlowCalls } from "./workloads.mjs";

const budgets = { timeoutMs: 500, memoryMb: 64 };
const rows = RUNAWAYS.map(([name]) => [name]);

for (const engine of ["isolated-vm", "quickjs"]) {
  const bare = await openBare(engine, budgets);
  for (const [index, [, code]] of RUNAWAYS.entries()) {
    // Two warm realms, so that the time is the runaway's and not a start's.
    await Promise.all([runOnce(bare, threeSlowCalls), runOnce(bare, threeSlowCalls)]);
    const lag = monitorEventLoopDelay({ resolution: 1 });
    lag.enable();
    const startedAt = performance.now();
    const timed = bare.outcome(code, budgets).then(({ kind }) => `${kind}, ${figure(performance.now() - startedAt)}`);
    const [ending] = await Promise.all([timed, runOnce(bare, threeSlowCalls)]);
    await sleep(5);
    lag.disable();
    rows[index].push(ending, lag.max / 1e6);
  }
  await bare.close();
}
printTable(
  "Runaways under 500 ms of CPU time and 64 MB, each beside a script that must finish",
  ["Script", "isolated-vm: outcome, ms", "Server lag, ms", "QuickJS: outcome, ms", "Server lag, ms"],
  rows,
);
