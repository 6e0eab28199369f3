import { execFileSync } from "node:child_process";
import { interleaved, printTable, runOnce } from "./measure.mjs";
import { oneCall } from "./workloads.mjs";

const [layer, engine] = process.argv.slice(2);

if (layer) {
  const { openBare, openWhole } = await import(layer === "sandbox" ? "./bare.mjs" : "./whole.mjs");
  const loadedAt = performance.now();
  const contender = await (openBare?.(engine) ?? openWhole("full", engine));
  await runOnce(contender, oneCall);
  // This clock starts with the process.
  process.stdout.write(JSON.stringify({ total: performance.now(), loaded: performance.now() - loadedAt }));
  await contender.close();
} else {
  const cases = ["sandbox", "codecall:execute"].flatMap((name) => [
    [name, "isolated-vm"],
    [name, "quickjs"],
  ]);
  const measure = (clock) =>
    interleaved(cases, 5, (args) => JSON.parse(execFileSync(process.execPath, [import.meta.filename, ...args]))[clock]);
  const [times, loaded] = [await measure("total"), await measure("loaded")];
  printTable(
    "From starting Node to the first result",
    ["", "ms", "Target 500 ms", "Of which after the imports, ms"],
    [...times].map(([args, ms]) => [args.join(", "), ms, ms < 500 ? "met" : "missed", loaded.get(args)]),
  );
}
