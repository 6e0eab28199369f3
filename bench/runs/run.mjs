// What keeping runs and their history costs: the whole of `codecall:execute` under the `full` preset, through
// `createDirect`. The contenders take turns in a changing order, and each difference is taken within one turn.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { App, FrontMcpInstance, tool, z } from "../../dist/host/src/index.js";
import { CodeCallPlugin } from "../../dist/plugin/src/index.js";
import { sqliteStore } from "../../dist/stores/src/index.js";
import { median, printTable } from "../sandbox/measure.mjs";

const TURNS = Number(parseArgs({ options: { turns: { type: "string", default: "200" } } }).values.turns);
const [WRITES, READS] = [20, 21];
/** Longer than the history gathers its steps, so that each script pays for a flush of its own. */
const FLUSHED_WITHIN_MS = 60;

const folder = mkdtempSync(join(tmpdir(), "codecall-runs-"));
process.once("exit", () => rmSync(folder, { recursive: true, force: true }));
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => process.exit(1));
let scripts = 0;

async function open(name, { durable, history }) {
  const store = durable ? sqliteStore(join(folder, `${name}.db`)) : undefined;
  let flushMs = 0;
  const timedHistory = {
    listRuns: (filter) => store.listRuns(filter),
    getRun: (id) => store.getRun(id),
    appendHistory(updates, limits) {
      const since = performance.now();
      store.appendHistory(updates, limits);
      flushMs += performance.now() - since;
    },
  };
  const tools = Object.entries({ get: true, put: false }).map(([name, readOnlyHint]) =>
    tool({ name, description: name, inputSchema: { id: z.number() }, annotations: { readOnlyHint } })(({ id }) => ({
      id,
      title: `Item ${id}`,
      count: 1,
    })),
  );
  const plugin = CodeCallPlugin.init({
    vm: { preset: "full", patterns: "off", maxOperationsPerSecond: 1e9 },
    // Without an owner a run leaves no marks, and the gateway's runs have one.
    runs: { store, localOwner: "bench" },
    history: history && { store: timedHistory },
  });
  class Desk {}
  App({ id: "desk", name: "Desk", tools, plugins: [plugin] })(Desk);
  const info = { name: "bench", version: "1.0.0" };
  const server = await FrontMcpInstance.createDirect({ info, apps: [Desk], logging: { level: "error" } });
  return {
    name,
    /** The time to the reply, and with it what is left for afterwards: closing the run, and the history's flush. */
    async measure(toolName, calls) {
      const script = `let sum = 0;
        for (let i = 0; i < ${calls}; i++) sum += (await callTool("${toolName}", { id: ${++scripts * 100} + i })).count;
        return sum;`;
      const since = performance.now();
      const { structuredContent, content } = await server.callTool("codecall:execute", { script });
      const reply = performance.now() - since;
      if (structuredContent?.result !== calls) throw new Error(`${name} gave ${JSON.stringify(content)}`);
      flushMs = 0;
      const before = performance.eventLoopUtilization();
      await sleep(FLUSHED_WITHIN_MS);
      return { reply, flush: flushMs, whole: reply + performance.eventLoopUtilization(before).active };
    },
    async close() {
      await server.dispose();
      store?.close();
    },
  };
}

async function takeTurns(contenders, toolName, calls) {
  const samples = new Map(contenders.map((contender) => [contender, []]));
  for (let turn = -Math.ceil(TURNS / 4); turn < TURNS; turn++) {
    const order = contenders.map((each) => [Math.random(), each]).sort(([a], [b]) => a - b);
    for (const [, contender] of order) {
      const sample = await contender.measure(toolName, calls);
      if (turn >= 0) samples.get(contender).push(sample);
    }
  }
  return (contender, field) => samples.get(contender).map((sample) => sample[field]);
}

const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;
const both = (values) => [median(values), mean(values)];
const minus = (values, others) => values.map((value, turn) => value - others[turn]);

const memory = await open("memory", { durable: false, history: false });
const sqlite = await open("SQLite", { durable: true, history: false });
const withHistory = await open("SQLite with history", { durable: true, history: true });
const all = [memory, sqlite, withHistory];
try {
  console.log(`Node ${process.versions.node}, ${TURNS} turns. Times are in ms, and count the work after the reply.`);
  const writes = await takeTurns(all, "put", WRITES);
  printTable(
    `A script of ${WRITES} writes, one after another`,
    ["Store", "Median", "Mean", "Added to a write, median", "Added to a write, mean"],
    all.map((each) => [
      each.name,
      ...both(writes(each, "whole")),
      ...both(minus(writes(each, "whole"), writes(memory, "whole"))).map((ms) => ms / WRITES),
    ]),
  );

  const reads = await takeTurns([sqlite, withHistory], "get", READS);
  printTable(
    `A script of ${READS} reads, on SQLite`,
    ["Time", "No history, median", "Mean", "History, median", "Mean", "Added, median", "Mean"],
    Object.entries({ reply: "To the reply", whole: "With the deferred flush" }).map(([field, title]) => {
      const [off, on] = [reads(sqlite, field), reads(withHistory, field)];
      const added = both(minus(on, off)).map((ms, index) => `${((100 * ms) / both(off)[index]).toFixed(1)}%`);
      return [title, ...both(off), ...both(on), ...added];
    }),
  );
  const [medianMs, meanMs] = both(reads(withHistory, "flush")).map((ms) => ms.toFixed(2));
  console.log(`\nThe store's part of that flush: median ${medianMs}, mean ${meanMs}`);
} finally {
  await Promise.all(all.map((each) => each.close()));
}
