// Tokens, recall and latency of codecall:search, beside MiniSearch and natural's TfIdf. README.md gives the method.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { cpus } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { printApis } from "./apis.js";
import { codecall, miniSearch, naturalTfIdf } from "./engines.js";
import { printLearning } from "./learning.js";
import { header, mean, row } from "./table.js";
import { measureTokens } from "./tokens.js";

const PARTS = ["tokens", "recall", "apis", "learning", "scale"];
const USAGE = `Usage: npm run bench:search -- DATA_FOLDER [--parts ${PARTS}] [--no-ml] [--sizes 10000,100000] [--ml-sizes 10000]
DATA_FOLDER/SET holds tools.json, [{ name, server, description, inputSchema }], and queries.jsonl, { query, relevant }.
The part "apis" needs no DATA_FOLDER.`;
const MAX_QUERY_LENGTH = 256;
const TIMED_QUERIES_PER_SET = 100;
/** The other libraries take up to seconds a query on the large catalogues. */
const TIMING_BUDGET_MS = 15_000;

function readSets(folder) {
  const read = (name, file) => readFileSync(join(folder, name, file), "utf8").trim();
  return (existsSync(folder) ? readdirSync(folder) : [])
    .filter((name) => existsSync(join(folder, name, "queries.jsonl")))
    .map((name) => ({
      name,
      tools: JSON.parse(read(name, "tools.json")),
      queries: read(name, "queries.jsonl")
        .split("\n")
        .filter((line) => line.trim())
        .map((line) => JSON.parse(line))
        .map(({ query, relevant }) => ({ query: query.slice(0, MAX_QUERY_LENGTH), relevant })),
    }));
}

async function timed(work) {
  const start = performance.now();
  const value = await work();
  return { value, ms: performance.now() - start };
}

const quantile = (numbers, share) => numbers.toSorted((a, b) => a - b)[Math.floor(numbers.length * share)].toFixed(2);

async function printRecall(label, open, sets) {
  const [recalls, times] = [[], []];
  for (const { tools, queries } of sets) {
    const engine = await open(tools);
    const shares = [];
    for (const { query, relevant } of queries) {
      const { value: names, ms } = await timed(() => engine.search(query));
      shares.push(relevant.filter((name) => names.includes(name)).length / relevant.length);
      times.push(ms);
    }
    recalls.push(mean(shares));
    await engine.close();
  }
  row(label, ...[...recalls, mean(recalls)].map((recall) => recall.toFixed(3)), quantile(times, 0.5));
}

/** The sets' tools over and over, each round under new tool and server names. */
function catalogueOf(sets, size) {
  const pool = sets.flatMap(({ tools }, set) => tools.map((tool) => ({ tool, set })));
  return Array.from({ length: size }, (_, at) => {
    const { tool, set } = pool[at % pool.length];
    const copy = Math.floor(at / pool.length) * sets.length + set;
    return { ...tool, name: `${tool.name}_${copy}`, server: `${tool.server}-${copy}` };
  });
}

async function printScale(label, open, sets, size, input) {
  const tools = catalogueOf(sets, size);
  const queries = Array.from({ length: TIMED_QUERIES_PER_SET }, (_, at) =>
    sets.flatMap((set) => set.queries[at]?.query ?? []),
  ).flat();
  const { value: engine, ms: startMs } = await timed(() => open(tools));
  const times = [];
  const deadline = performance.now() + TIMING_BUDGET_MS;
  for (const query of queries)
    if (performance.now() < deadline) times.push((await timed(() => engine.search(query, input))).ms);
  const changes = [];
  for (const tool of engine.replaceOne ? tools.slice(0, 9) : []) {
    const { ms } = await timed(() => {
      engine.replaceOne(tool);
      return engine.search(queries[0]);
    });
    changes.push(ms);
  }
  await engine.close();
  const change = changes.length > 0 ? quantile(changes, 0.5) : "";
  row(
    label,
    size.toLocaleString("en"),
    (startMs / 1000).toFixed(1),
    quantile(times, 0.5),
    quantile(times, 0.95),
    change,
  );
}

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    parts: { type: "string", default: PARTS.join() },
    "no-ml": { type: "boolean" },
    sizes: { type: "string", default: "10000,100000" },
    "ml-sizes": { type: "string", default: "10000" },
  },
});
const sizesOf = (list) => list.split(",").filter(Boolean).map(Number);
const [sizes, mlSizes] = [sizesOf(values.sizes), sizesOf(values["ml-sizes"])];
const sets = positionals.length === 1 ? readSets(resolve(process.env.INIT_CWD ?? ".", positionals[0])) : [];
const parts = values.parts.split(",");
const canRun = (part) => PARTS.includes(part) && (sets.length > 0 || part === "apis");
if (!parts.every(canRun) || ![...sizes, ...mlSizes].every((size) => Number.isInteger(size) && size > 0)) {
  console.error(USAGE);
  process.exit(2);
}

const strategies = values["no-ml"] ? ["tfidf"] : ["tfidf", "ml"];
const peers = [
  ["MiniSearch", miniSearch],
  ["natural's TfIdf", naturalTfIdf],
];

console.log(`Node ${process.version}, ${cpus().length} cores of ${cpus()[0].model}`);
if (parts.includes("tokens")) {
  header("Set", "Preset", "Listing tokens", "Median reply tokens", "p95 reply tokens", "recall@5");
  for (const set of sets) {
    for (const preset of ["full", "metered", "secure"]) {
      const { listing, replies, recalls } = await measureTokens(set, { vm: { preset } });
      const [median, p95] = [0.5, 0.95].map((share) => Number(quantile(replies, share)));
      row(set.name, `\`${preset}\``, listing, median, p95, mean(recalls).toFixed(3));
    }
  }
}

if (parts.includes("recall")) {
  header("recall@5", ...sets.map(({ name }) => name), "Mean", "Median ms");
  await printRecall("`tfidf`", codecall({ strategy: "tfidf" }), sets);
  for (const quantized of values["no-ml"] ? [] : [true, false])
    await printRecall(`\`ml\`, \`quantized: ${quantized}\``, codecall({ strategy: "ml", quantized }), sets);
  for (const [label, open] of peers) await printRecall(label, open, sets);
}

if (parts.includes("apis")) await printApis(strategies);
if (parts.includes("learning")) await printLearning(strategies, sets);

if (parts.includes("scale")) {
  header("Engine", "Tools", "Start s", "Median ms", "p95 ms", "Change and search ms");
  for (const size of sizes) {
    const words = codecall({ strategy: "tfidf" });
    await printScale("`tfidf`", words, sets, size);
    await printScale("`tfidf`, one app in `appIds`", words, sets, size, { appIds: [catalogueOf(sets, 1)[0].server] });
    for (const [label, open] of peers) await printScale(label, open, sets, size);
  }
  for (const size of values["no-ml"] ? [] : mlSizes) {
    await printScale("`ml`", codecall({ strategy: "ml" }), sets, size);
    await printScale("`ml`, `useHNSW`", codecall({ strategy: "ml", useHNSW: true }), sets, size);
  }
}
