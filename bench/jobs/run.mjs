// Replays the recorded jobs, and prints CodeCall's figures beside those of direct calls. README.md has the method.
import { parseArgs } from "node:util";
import { jobNamed, JOBS } from "./jobs/index.mjs";
import { MODES, readRecording } from "./recording.mjs";
import { replay } from "./replay.mjs";

const COLUMNS = {
  Right: "right",
  "First try": "firstTry",
  Turns: "turns",
  "New tokens": "newTokens",
  "Context, summed": "contextTokens",
};
const { positionals } = parseArgs({ allowPositionals: true });
const names = positionals.length > 0 ? positionals.map((name) => jobNamed(name).name) : JOBS.map(({ name }) => name);

const problems = [];
const rows = [];
for (const name of names) {
  const recordings = MODES.map((mode) => readRecording(mode, name));
  const missing = MODES.filter((_, at) => !recordings[at]);
  if (missing.length > 0) {
    problems.push(`${name}: there is no recording for ${missing.join(" or ")}, so the job is left out`);
    continue;
  }
  console.error(`Replaying ${name}`);
  const results = [];
  for (const recording of recordings) {
    const result = await replay(recording);
    problems.push(...result.mismatches.map((mismatch) => `${name}, ${recording.mode}: ${mismatch}`));
    results.push(result);
  }
  rows.push({ name, results });
}

const show = (value) => (typeof value === "boolean" ? (value ? "yes" : "no") : value.toLocaleString("en-US"));
const total = (field) => MODES.map((_, at) => rows.reduce((sum, { results }) => sum + Number(results[at][field]), 0));
const printRow = (first, cell) => console.log(`| ${[first, ...Object.entries(COLUMNS).map(cell)].join(" | ")} |`);

if (rows.length > 0) {
  console.log("Each cell is CodeCall / direct calls. The calls are model-written, and tokens are o200k.\n");
  printRow("Job", ([title]) => title);
  printRow("---", () => "---");
  for (const { name, results } of rows) {
    printRow(name, ([, field]) => results.map((result) => show(result[field])).join(" / "));
  }
  printRow(`All ${rows.length}`, ([, field]) => total(field).map(show).join(" / "));
  console.log(`
First try: the answer and the effects are right, and no execute, invoke or direct call failed or had to be corrected.
First-try rate: ${total("firstTry")
    .map((count) => `${Math.round((100 * count) / rows.length)}%`)
    .join(" / ")}.
Done with a single execute or invoke / a single direct call: ${total("oneCall").join(" / ")}.
Tokens of the listing: ${rows[0].results.map(({ listingTokens }) => show(listingTokens)).join(" / ")}.`);
}
for (const problem of problems) console.error(problem);
process.exitCode = problems.length > 0 ? 1 : 0;
