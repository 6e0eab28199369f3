import { execFileSync } from "node:child_process";
import { interleaved, printTable, runOnce } from "./measure.mjs";
import { oneCall } from "./workloads.mjs";

const [layer, engine] = process.argv.slice(2);

if (layer) {
  const contender =
    layer === "sandbox"
      ? await (await import("./bare.mjs")).openBare(engine)
      : await (await import("./whole.mjs")).openWhole("full", engine);
  await runOnce(contender, oneCall);
  // This clock starts with the process.
  process.stdout.write(String(performance.now()));
  await contender.close();
} else {
  const cases = ["sandbox", "codecall:execute"].flatMap((name) => [
    [name, "isolated-vm"],
    [name, "quickjs"],
  ]);
  const times = await interleaved(cases, 5, (args) =>
    Number(execFileSync(process.execPath, [import.meta.filename, ...args])),
  );
  printTable(
    "From starting Node to the first result",
    ["", "ms", "Target 500 ms"],
    [...times].map(([args, ms]) => [args.join(", "), ms, ms < 500 ? "met" : "missed"]),
  );
}
