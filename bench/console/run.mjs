// How long the console's server takes to answer, over HTTP, with a history of 100,000 runs.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, statSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { sqliteStore } from "../../dist/stores/src/index.js";
import { fillHistory } from "./made-up-history.mjs";

const [RUNS, REPEATS, DAY_MS] = [100_000, 9, 86_400_000];
const main = fileURLToPath(new URL("../../dist/cli/src/main.js", import.meta.url));
const folder = mkdtempSync(join(tmpdir(), "codecall-bench-"));
const file = join(folder, "runs.db");
const store = sqliteStore(file);
fillHistory(store, RUNS);
const [old] = await store.listRuns({ until: Date.now() - 25 * DAY_MS, limit: 1 });
const [oldest] = await store.listRuns({ text: '"C-0"' });
if (!oldest) throw new Error("The history has dropped runs, so it holds fewer than it should");
store.close();

const child = spawn(process.execPath, [main, "console", "--no-open", "--store", file], {
  stdio: ["ignore", "pipe", "inherit"],
});
try {
  const [, origin, key] = /(http:\S+)\/#key=(\S+)/.exec((await once(child.stdout, "data"))[0]);
  const requests = {
    "The newest 50 runs": "runs",
    "A page 25 days back": `runs?after=${old.startedAt}:${old.id}`,
    "One run": `runs/${old.id}`,
    "The overview of 30 days": `totals?since=${Date.now() - 30 * DAY_MS}`,
    "A filter that no run matches": "runs?tool=mail.*",
    "Text that many runs hold": "runs?text=refund",
    "Text that no run holds": "runs?text=zebra",
  };
  console.log(
    `${RUNS} runs, ${Math.round(statSync(file).size / 2 ** 20)} MiB. Node ${process.version}, ${cpus()[0].model}`,
  );
  for (const [name, path] of Object.entries(requests)) {
    const times = [];
    while (times.length < REPEATS) {
      const start = performance.now();
      const response = await fetch(`${origin}/api/${path}`, { headers: { authorization: `Bearer ${key}` } });
      const text = await response.text();
      if (!response.ok) throw new Error(`${name}: ${text}`);
      times.push(performance.now() - start);
    }
    const median = times.sort((a, b) => a - b)[REPEATS >> 1];
    console.log(`${name.padEnd(30)} ${median.toFixed(1).padStart(7)} ms (median of ${REPEATS})`);
  }
} finally {
  child.kill();
  await once(child, "close");
  rmSync(folder, { recursive: true });
}
