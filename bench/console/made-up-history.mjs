// A made-up month of a gateway's work, for the benchmark and the picture in the docs. A seed fixes it.
const HOUR_MS = 3_600_000;
const LIMITS = { maxAgeMs: 31 * 24 * HOUR_MS, maxBytes: 256 * 1024 * 1024 };

/** Each tool's usual time and its share of failures. A job's last tool may be a write. */
const TOOLS = {
  "crm.find_customer": [140, 0.004],
  "crm.list_orders": [320, 0.01],
  "billing.refund": [1900, 0.07],
  "github.list_issues": [610, 0.02],
  "github.close_issue": [480, 0.01],
  "db.read_query": [1150, 0.05],
  "files.list_directory": [12, 0],
  "files.move_file": [25, 0.005],
};
const WRITES = new Set(["billing.refund", "github.close_issue", "files.move_file"]);
const JOBS = [
  ["crm.find_customer", "crm.list_orders"],
  ["crm.find_customer", "crm.list_orders", "billing.refund"],
  ["github.list_issues"],
  ["github.list_issues", "github.close_issue"],
  ["db.read_query"],
  ["db.read_query", "crm.find_customer", "crm.list_orders"],
  ["files.list_directory", "files.move_file"],
];

export function fillHistory(store, count, now = Date.now()) {
  let state = 7;
  const random = () => (state = (state * 48_271) % 2_147_483_647) / 2_147_483_647;
  const starts = [];
  while (starts.length < count) {
    const at = Math.floor(now - 60_000 - random() * 29 * 24 * HOUR_MS);
    const date = new Date(at);
    const busy = (date.getDay() % 6 === 0 ? 0.3 : 1) * (0.1 + 0.9 * Math.sin((Math.PI * date.getHours()) / 24) ** 4);
    if (random() < busy) starts.push(at);
  }
  starts.sort((a, b) => a - b);
  // What the runs are must not depend on the day and hour.
  state = 11;
  for (let first = 0; first < count; first += 1000) {
    const updates = starts.slice(first, first + 1000).map((at, index) => runAt(at, first + index, random));
    store.appendHistory(updates, LIMITS);
  }
}

function runAt(startedAt, number, random) {
  const job = JOBS[Math.floor(random() * JOBS.length)];
  const lines = job.map((tool, index) => `const step${index + 1} = await ${tool}({ id: "C-${number}", limit: 50 });`);
  const script = [...lines, `return step${job.length}.items.filter((item) => item.open).length;`].join("\n");
  const steps = [{ kind: "request", how: "started", at: startedAt, script }];
  let [at, results, error] = [startedAt + 4, 0];
  for (const tool of job) {
    const [usualMs, failing] = TOOLS[tool];
    const [write, fails] = [WRITES.has(tool), random() < failing];
    const durationMs = Math.round(usualMs * (0.4 + 1.8 * random() ** 2) * (fails ? 4 : 1));
    if (fails) error = { code: "REQUEST_TIMEOUT", message: `${tool} gave no answer` };
    const items = Array.from({ length: 5 }, (_, item) => ({ id: `O-${number}-${item}`, open: item % 2 === 0 }));
    const outcome = fails
      ? { status: write ? "unknown" : "failed", code: error.code, sample: error.message }
      : { status: "done", sample: JSON.stringify({ items }) };
    steps.push({ kind: "call", at, tool, write, input: `{"id":"C-${number}","limit":50}`, durationMs, ...outcome });
    at += durationMs + 2;
    if (fails) break;
    results += Math.round(9000 * random() ** 3);
  }
  const status = error ? "failed" : "ok";
  const chars = { script: script.length, results, returned: Math.round(400 * random()) };
  steps.push({ kind: "end", at, status, error, sample: error ? undefined : "3", chars });
  const id = `run_${Array.from({ length: 32 }, () => Math.floor(random() * 16).toString(16)).join("")}`;
  const withIds = steps.map((step, index) => ({ id: `s.${index}`, ...step }));
  return { id, metaTool: "execute", caller: "dana", at, status, error, aliveUntil: 0, steps: withIds };
}
