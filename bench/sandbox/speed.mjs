import { openBare } from "./bare.mjs";
import { figure, interleaved, latency, printTable, runMany } from "./measure.mjs";
import { floor, openPeers } from "./peers.mjs";
import { bigResult, listThenCalls, oneCall } from "./workloads.mjs";

const BATCH = 192;

const peers = await openPeers();
const ours = [await openBare("isolated-vm"), await openBare("quickjs")];
const all = [...ours, ...peers, floor];

const w1 = await latency(all, oneCall, 120);
const w2 = await latency(all, listThenCalls(20), 120);
const w3 = await latency(all, bigResult(1), 30);
const batch = await interleaved(all, 5, (contender) => runMany(contender, listThenCalls(20), BATCH, 32));

printTable(
  "Speed",
  ["", "W1, ms", "W2, ms", "W3, ms", "W2 a second, 32 at once"],
  all.map((each) => [each.name, w1.get(each), w2.get(each), w3.get(each), (BATCH * 1000) / batch.get(each)]),
);

const verdict = (name, times, target) => {
  const ratio = Math.min(...peers.map((peer) => times.get(peer))) / times.get(ours[0]);
  return [name, `${figure(ratio)}x`, `${target}x`, ratio >= target ? "met" : "missed"];
};
printTable(
  "The sandbox on isolated-vm against the fastest peer",
  ["Work", "Speed", "Target", ""],
  [verdict("W1", w1, 3), verdict("W2", w2, 1.5), verdict("W3", w3, 1), verdict("32 at once", batch, 1.5)],
);
await Promise.all(ours.map((each) => each.close()));
