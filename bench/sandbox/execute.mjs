import { openBare } from "./bare.mjs";
import { figure, latency, printTable, runMany } from "./measure.mjs";
import { openWhole } from "./whole.mjs";
import { bigResult, listThenCalls, oneCall } from "./workloads.mjs";

const bare = await openBare("isolated-vm");
const all = [bare, await openWhole("secure"), await openWhole("full")];
// The parser and the host's flow reach their full speed only after some hundreds of scripts.
for (const each of all) await runMany(each, listThenCalls(20), 500, 1);

const w1 = await latency(all, oneCall, 300);
const w2 = await latency(all, listThenCalls(20), 200);
const w3 = await latency(all, bigResult(1), 20);

const judged = (value, unit, most) => `${figure(value)}${unit}, ${value <= most ? "met" : "missed"}`;
printTable(
  "The whole of codecall:execute",
  ["", "W1, ms", "W2, ms", "W3, ms", "Added to W1 (target 1 ms)", "Times W2 (target 2x)"],
  all.map((each) => [
    each.name,
    w1.get(each),
    w2.get(each),
    w3.get(each),
    each === bare ? "" : judged(w1.get(each) - w1.get(bare), " ms", 1),
    each === bare ? "" : judged(w2.get(each) / w2.get(bare), "x", 2),
  ]),
);
await Promise.all(all.map((each) => each.close()));
