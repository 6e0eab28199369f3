import { openBare } from "./bare.mjs";
import { printTable, residentMb, runMany } from "./measure.mjs";
import { threeSlowCalls } from "./workloads.mjs";

const rows = [];
for (const [engine, maxActive] of [
  ["isolated-vm", 16],
  ["isolated-vm", 64],
  ["quickjs", 16],
]) {
  const bare = await openBare(engine, { maxActive });
  const coldMs = await runMany(bare, threeSlowCalls, 200, 200);
  const warmMs = await runMany(bare, threeSlowCalls, 200, 200);
  const { server, children } = residentMb(bare.sandbox);
  rows.push([engine, String(maxActive), coldMs, warmMs, Math.ceil(200 / maxActive) * 150, server, children]);
  await bare.close();
}
printTable(
  "200 scripts at once, each making three 50 ms calls",
  ["Engine", "maxActive", "New pool, ms", "Grown pool, ms", "Waiting alone, ms", "Server, MB", "Children, MB"],
  rows,
);
