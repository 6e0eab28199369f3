import { openBare } from "./bare.mjs";
import { figure, interleaved, latency, printTable, runMany } from "./measure.mjs";
import { floor, openPeers } from "./peers.mjs";
import { openWhole } from "./whole.mjs";
import { bigResult, listThenCalls, oneCall } from "./workloads.mjs";

const BATCH = 192;

const peers = await openPeers();
const [whole, bare] = [await openWhole(), await openBare("isolated-vm")];
const ours = [whole, await openWhole("quickjs"), bare];
const all = [...ours, ...peers, floor];
// Code reaches its full speed only after some hundreds of scripts.
for (const each of all) await runMany(each, listThenCalls(20), 300, 1);

const w1 = await latency(all, oneCall, 200);
const w2 = await latency(all, listThenCalls(20), 200);
const w3 = await latency(all, bigResult(1), 30);
const batch = await interleaved(all, 5, (contender) => runMany(contender, listThenCalls(20), BATCH, 32));

const times = [w1, w2, w3, batch];
const lead = (ms) => `${figure(Math.min(...peers.map((peer) => ms.get(peer))) / ms.get(whole))}x`;
printTable(
  "Speed",
  ["", "W1, ms", "W2, ms", "W3, ms", "W2 a second, 32 at once"],
  [
    ...all.map((each) => [each.name, w1.get(each), w2.get(each), w3.get(each), (BATCH * 1000) / batch.get(each)]),
    ["The first row's speed, to the fastest peer's", ...times.map(lead)],
  ],
);
const perCall = (contender) => (w2.get(contender) - w1.get(contender)) / 20;
console.log(
  `\nEach further call costs ${(perCall(whole) - perCall(bare)).toFixed(3)} ms more than in the sandbox alone.`,
);
await Promise.all(ours.map((each) => each.close()));
