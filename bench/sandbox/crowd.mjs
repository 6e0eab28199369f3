// Each contender runs in a process of its own, so that its memory is its own.
import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { printTable, runMany, watchMemory } from "./measure.mjs";
import { threeSlowCalls } from "./workloads.mjs";

const CONTENDERS = {
  "codecall:execute, isolated-vm": async () => (await import("./whole.mjs")).openWhole(),
  "codecall:execute, quickjs": async () => (await import("./whole.mjs")).openWhole("quickjs"),
  "@tanstack/ai-isolate-node": async () => (await import("./peers.mjs")).tanStack(),
};
const [ours, quickJs, peer] = Object.keys(CONTENDERS);
const [name, count] = process.argv.slice(2);

if (name) {
  const contender = await CONTENDERS[name]();
  const peak = await watchMemory();
  const ms = await runMany(contender, threeSlowCalls, Number(count), Number(count));
  console.log(JSON.stringify([ms / 1000, await peak()]));
  await contender.close?.();
} else {
  const run = (contender, scripts) => {
    const args = ["--no-node-snapshot", fileURLToPath(import.meta.url), contender, scripts];
    return [contender, scripts, ...JSON.parse(execFileSync(process.execPath, args, { encoding: "utf8" }))];
  };
  printTable(
    "Scripts that start together on a new server, each making three 300 ms calls",
    ["", "Scripts", "All answered, s", "Peak memory, MB"],
    [run(ours, "500"), run(peer, "500"), run(quickJs, "500"), run(ours, "5000")],
  );
}
