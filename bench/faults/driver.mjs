// Plays rounds against real gateways, and then holds the upstream server's ledger against what the gateways said.
// The seed fixes the scripts and the faults, but not the timing of the processes.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Gateway } from "./gateway.mjs";
import { readHistory, violationsOf } from "./invariants.mjs";
import { Workspace, startRedis } from "./processes.mjs";
import { Round } from "./round.mjs";
import { roundNumberOf, startUpstream } from "./upstream.mjs";

const BUILT = join(import.meta.dirname, "../../dist/cli/src/main.js");

/** How often each must occur in 100 rounds, rounded down. A test in which they do not proves nothing. */
const MINIMUMS = {
  faults: {
    "kill during a write": 4,
    "kill after a write": 2,
    "kill at any time": 1,
    cancel: 5,
    "client timeout": 2,
    disconnect: 2,
    "close input": 2,
    "close output": 2,
    terminate: 2,
    "upstream timeout": 5,
    refusal: 20,
    "failed read": 20,
    "other gateway": 5,
  },
  replies: { lost: 15, running: 5, RUN_INTERRUPTED: 10 },
  endings: { ok: 10, "ok with caught failures": 1, RUN_DIVERGED: 3, WRITE_UNKNOWN: 10 },
  writes: { made: 200, "sent again on resume": 5 },
};

/** Gateways that share a `data_dir`, and play one round at a time. */
class Lane {
  #gateways = [];

  constructor(workspace, number, { main, upstream, redis }) {
    const home = join(workspace.folder, `lane-${number}`);
    const config = join(home, "config.json");
    const mcpServers = { shop: { url: upstream.url } };
    mkdirSync(home);
    writeFileSync(config, JSON.stringify({ data_dir: home, enable_code_execution: true, redis, mcpServers }));
    this.places = number % 2 === 0 ? 2 : 1;
    this.runsFile = join(home, "runs.db");
    this.start = () => new Gateway(workspace.spawn(process.execPath, [main, "stdio", "--config", config], { home }));
  }

  async gateway(place) {
    if (!this.#gateways[place]?.usable) {
      this.#gateways[place]?.closeInput();
      this.#gateways[place] = this.start();
    }
    await this.#gateways[place].ready;
    return this.#gateways[place];
  }
}

/** A killed gateway's claim takes four seconds to lapse, so several lanes play at once. */
export async function runFaults({ rounds: total, store, seed, first = 0, lanes: laneCount = 4, main = BUILT }) {
  const counts = { rounds: {}, faults: {}, replies: {}, endings: {}, writes: {}, violations: {} };
  const count = (group, name, by = 1) => void (counts[group][name] = (counts[group][name] ?? 0) + by);
  const rounds = new Map();
  const workspace = new Workspace();
  let upstream;
  try {
    upstream = await startUpstream({ ledgerFile: join(workspace.folder, "ledger.jsonl"), seed, rounds });
    const redis = store === "redis" ? await startRedis(workspace) : undefined;
    const lanes = Array.from(
      { length: laneCount },
      (_, index) => new Lane(workspace, index, { main, upstream, redis }),
    );
    await Promise.all(
      lanes.map(async (lane) => {
        while (rounds.size < total) {
          const round = new Round(first + rounds.size, seed, count);
          rounds.set(round.plan.number, round);
          await round.play(lane);
        }
      }),
    );
    // A write that nobody waits for any more must still be seen.
    await sleep(500);

    const ledger = upstream.readLedger();
    const history = (await Promise.all(lanes.map(({ runsFile }) => readHistory(runsFile)))).flat();
    const failures = [];
    for (const [number, round] of rounds) {
      const lines = ledger.filter(({ id }) => roundNumberOf(id) === number);
      const violations = [...violationsOf(round, lines, history, count)];
      for (const { rule } of violations) count("violations", rule);
      if (violations.length > 0) failures.push(describe(round, violations));
    }
    return { counts, failures, tooRare: tooRare(counts, total) };
  } finally {
    await workspace.close();
    upstream?.close();
  }
}

function describe({ plan, events }, violations) {
  return [
    `Round ${plan.number} (${plan.kind}, ${plan.tool})`,
    ...violations.map(({ rule, detail }) => `Violates "${rule}": ${detail}`),
    plan.args.script ?? plan.args.code ?? JSON.stringify(plan.args),
    ...events,
  ].join("\n");
}

function tooRare(counts, rounds) {
  return Object.entries(MINIMUMS).flatMap(([group, minimums]) =>
    Object.entries(minimums)
      .map(([name, share]) => [name, counts[group][name] ?? 0, Math.floor((share * rounds) / 100)])
      .filter(([, seen, least]) => seen < least)
      .map(([name, seen, least]) => `${group}: "${name}" occurred ${seen} times, and ${least} are needed`),
  );
}
