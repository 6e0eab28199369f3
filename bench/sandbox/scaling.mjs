import { openBare } from "./bare.mjs";
import { figure, interleaved, printTable, runOnce } from "./measure.mjs";
import { openWhole } from "./whole.mjs";
import { bigResult, listThenCalls } from "./workloads.mjs";

const rows = [];
for (const contender of [await openBare("isolated-vm"), await openBare("quickjs"), await openWhole()]) {
  const row = [contender.name];
  for (const pair of [
    [listThenCalls(200), listThenCalls(2000)],
    [bigResult(1), bigResult(10)],
  ]) {
    const [small, large] = (await interleaved(pair, 5, (work) => runOnce(contender, work))).values();
    row.push(small, large, `${figure(large / small)}x`);
  }
  rows.push(row);
  await contender.close();
}
printTable(
  "Ten times the work",
  ["", "200 calls, ms", "2,000 calls, ms", "Growth", "1 MB, ms", "10 MB, ms", "Growth"],
  rows,
);
