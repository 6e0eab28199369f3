import { openBare } from "./bare.mjs";
import { printTable, residentMb, runMany } from "./measure.mjs";
import { oneCall } from "./workloads.mjs";

const STEP = 10_000;

const bare = await openBare("isolated-vm", { maxActive: 4 });
const rows = [];
for (let done = STEP; done <= 50_000; done += STEP) {
  const elapsedMs = await runMany(bare, oneCall, STEP, 4);
  globalThis.gc();
  const { server, children } = residentMb(bare.sandbox);
  const { heapUsed, heapTotal } = process.memoryUsage();
  rows.push([done, (STEP * 1000) / elapsedMs, heapUsed / 2 ** 20, heapTotal / 2 ** 20, server, children]);
}
await bare.close();
printTable(
  "50,000 scripts on four children",
  ["Scripts", "A second", "Heap in use, MB", "Heap reserved, MB", "Server, MB", "Children, MB"],
  rows,
);
