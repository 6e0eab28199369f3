import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { interleaved, printTable, runOnce } from "./measure.mjs";
import { oneCall } from "./workloads.mjs";

const [layer, engine] = process.argv.slice(2);

if (layer) {
  const { openBare, openWhole } = await import(layer === "sandbox" ? "./bare.mjs" : "./whole.mjs");
  const loadedAt = performance.now();
  const contender = await (openBare?.(engine) ?? openWhole(engine));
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
    ["", "ms", "Of which after the imports, ms"],
    [...times].map(([args, ms]) => [args.join(", "), ms, loaded.get(args)]),
  );
  await wholeProcesses();
}

/** Of the children that have ended, and of theirs. Only Linux tells, in hundredths of a second. */
function childrenCpuMs() {
  if (process.platform !== "linux") return NaN;
  const fields = readFileSync("/proc/self/stat", "utf8").split(") ")[1].split(" ");
  return (Number(fields[13]) + Number(fields[14])) * 10;
}

async function wholeProcesses() {
  const root = join(import.meta.dirname, "../..");
  const home = mkdtempSync(join(tmpdir(), "codecall-cold-"));
  const config = join(home, "config.json");
  writeFileSync(config, JSON.stringify({ enable_code_execution: true, data_dir: home }));
  const exec = [join(root, "dist/cli/src/main.js"), "code", "exec", "--code", "1+1", "--config", config];
  const module = (text) => ["--input-type=module", "-e", text];
  const firstResult = `
    const codeCall = await (await import("codecall/core")).createCodeCall({ tools: {} });
    console.log(JSON.stringify(await codeCall.execute({ script: "return 1 + 1" })));
    await codeCall.close();`;
  const cases = [
    { name: "node -e 0", args: ["-e", "0"] },
    { name: "codecall code exec", args: exec, prints: '"value": 2' },
    { name: "The same, with no cache", args: exec, prints: '"value": 2', env: { NODE_DISABLE_COMPILE_CACHE: "1" } },
    { name: 'import "codecall"', args: module('import "codecall"') },
    { name: "createCodeCall, to a first result", args: module(firstResult), prints: '"result":2' },
  ];
  const measure = (clock) =>
    interleaved(cases, 9, ({ name, args, env, prints = "" }) => {
      const before = clock();
      const options = { cwd: root, env: { HOME: home, LOCALAPPDATA: home, ...env }, stdio: "pipe", encoding: "utf8" };
      const output = execFileSync(process.execPath, args, options);
      if (!output.includes(prints)) throw new Error(`${name} gave ${output}`);
      return clock() - before;
    });
  try {
    const clocks = [await measure(() => performance.now()), await measure(childrenCpuMs)];
    printTable(
      "A whole process, from its start to its exit",
      ["", "ms", "Times node -e 0", "CPU ms, with its children", "Times node -e 0"],
      cases.map((each) => [each.name, ...clocks.flatMap((ms) => [ms.get(each), ms.get(each) / ms.get(cases[0])])]),
    );
  } finally {
    rmSync(home, { recursive: true });
  }
}
