// npm run bench:faults -- --rounds 1000 --store sqlite|redis --seed 1
// `--first N --rounds 1` plays one round again. `--main` names another build's dist/cli/src/main.js.
import { resolve } from "node:path";
import { parseArgs } from "node:util";
import { runFaults } from "./driver.mjs";

const defaults = { rounds: "100", store: "sqlite", seed: "1", first: "0", lanes: "4", main: "" };
const { values } = parseArgs({
  options: Object.fromEntries(
    Object.entries(defaults).map(([name, text]) => [name, { type: "string", default: text }]),
  ),
});
const { store, main } = values;
if (store !== "sqlite" && store !== "redis") throw new Error("--store is sqlite or redis");
const [rounds, seed, first, lanes] = Object.entries({ rounds: 1, seed: 0, first: 0, lanes: 1 }).map(([name, least]) => {
  const number = Number(values[name]);
  if (!Number.isInteger(number) || number < least) throw new Error(`--${name} is a whole number, at least ${least}`);
  return number;
});
// The driver cleans up on exit, which a signal would skip.
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(signal, () => process.exit(1));

const options = { rounds, store, seed, first, lanes, main: main ? resolve(main) : undefined };
const { counts, failures, tooRare } = await runFaults(options);
for (const failure of failures) console.log(`${failure}\n`);
console.log(`${rounds} rounds on ${store} with seed ${seed}, in ${Math.round(process.uptime())} s`);
for (const [group, seen] of Object.entries(counts)) {
  const entries = Object.entries(seen).sort(([, a], [, b]) => b - a);
  console.log(`${group}: ${entries.map(([name, times]) => `${name} ${times}`).join(", ") || "none"}`);
}
for (const line of tooRare) console.log(`Too rare, ${line}`);
if (failures.length > 0) console.log(`${failures.length} rounds have a violation`);
process.exitCode = failures.length + tooRare.length > 0 ? 1 : 0;
