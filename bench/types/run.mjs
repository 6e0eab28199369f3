// Compiles the declarations of every tool in a data folder with tsc, and compares their tokens with the JSON Schema's.
// It also counts the valid sample inputs.
// Usage: npm run bench:types -- DATA_FOLDER, where DATA_FOLDER/SET/tools.json is [{ name, description, inputSchema }].
import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import {
  checkArguments,
  compileValidator,
  declare,
  declareAll,
  sampleInput,
  signature,
} from "../../dist/schema/src/index.js";

const TSC = fileURLToPath(new URL("../../node_modules/typescript/bin/tsc", import.meta.url));

const hasFields = (tool) => Object.keys(tool.inputSchema?.properties ?? {}).length > 0;
const tokens = (text) => countTokens(text, { disallowedSpecial: new Set() });
const sum = (rows, column) => rows.reduce((total, row) => total + row[column], 0);

/** The sets that have schemas. One in which no tool has a parameter has only placeholders. */
function readSets(folder) {
  return readdirSync(folder)
    .filter((name) => existsSync(join(folder, name, "tools.json")))
    .map((name) => ({ name, tools: JSON.parse(readFileSync(join(folder, name, "tools.json"), "utf8")) }))
    .filter(({ tools }) => tools.some(hasFields));
}

/** The compiler's complaints about each declaration alone, and about each set as one file with namespaces. */
function compile(sets) {
  const folder = mkdtempSync(join(tmpdir(), "codecall-types-"));
  try {
    for (const { name, tools } of sets) {
      tools.forEach((tool, index) => writeFileSync(join(folder, `${name}-${index}.ts`), `${declare(tool)}\nexport {}`));
      const withPaths = tools.map((tool) => ({
        ...tool,
        path: [tool.server ?? name, tool.name].map((part) => part.replace(/\W/g, "_")),
      }));
      writeFileSync(join(folder, `${name}.ts`), declareAll(withPaths));
    }
    writeFileSync(join(folder, "tsconfig.json"), '{ "compilerOptions": { "strict": true, "noEmit": true } }');
    const { status, stdout, stderr } = spawnSync(process.execPath, [TSC, "-p", folder], { encoding: "utf8" });
    return status === 0 ? "" : stdout + stderr || "tsc did not run";
  } finally {
    rmSync(folder, { recursive: true });
  }
}

function measure(tool) {
  const schema = JSON.stringify(tool.inputSchema);
  return {
    hasFields: hasFields(tool),
    schema: tokens(schema),
    declaration: tokens(declare(tool)),
    escaped: tokens(JSON.stringify(declare(tool))),
    named: tokens(JSON.stringify({ name: tool.name, inputSchema: tool.inputSchema, outputSchema: null })),
    signature: tokens(signature(tool)),
  };
}

/** Why a tool's sample input breaks its whole schema, or why that schema cannot be enforced. */
function judgeSample({ name, inputSchema }) {
  try {
    const mistake = compileValidator(inputSchema)(sampleInput(inputSchema));
    return mistake === undefined ? [] : [`${name}: ${mistake}`];
  } catch (error) {
    return [`${name}: ${error.message}`];
  }
}

function summarise(rows) {
  const notSmaller = rows.filter((row) => row.declaration >= row.schema);
  return {
    tools: rows.length,
    "schema tokens": sum(rows, "schema"),
    "declaration tokens": sum(rows, "declaration"),
    ratio: Number((sum(rows, "declaration") / sum(rows, "schema")).toFixed(3)),
    "ratio as a JSON string": Number((sum(rows, "escaped") / sum(rows, "schema")).toFixed(3)),
    "not smaller": notSmaller.length,
    "of those, without fields": notSmaller.filter((row) => !row.hasFields).length,
    "not smaller than name and schemas": rows.filter((row) => row.declaration >= row.named).length,
    "mean signature tokens": Math.round(sum(rows, "signature") / rows.length),
  };
}

const folder = process.argv[2] && resolve(process.env.INIT_CWD ?? ".", process.argv[2]);
const sets = folder && existsSync(folder) ? readSets(folder) : [];
if (sets.length === 0) {
  console.error("Usage: npm run bench:types -- DATA_FOLDER (it must hold SET/tools.json with input schemas)");
  process.exit(2);
}

const measured = sets.map(({ name, tools }) => [name, tools.map(measure)]);
const all = measured.flatMap(([, rows]) => rows);
const columns = [...measured, ["all", all]].map(([name, rows]) => [name, summarise(rows)]);
const row = (label) => Object.fromEntries(columns.map(([name, summary]) => [name, summary[label]]));
console.log("o200k tokens of each tool's declaration, against its input schema as compact JSON");
console.table(Object.fromEntries(Object.keys(summarise(all)).map((label) => [label, row(label)])));

const refused = sets
  .flatMap(({ tools }) => tools)
  .filter(({ inputSchema }) => checkArguments(inputSchema, sampleInput(inputSchema)) !== undefined);
console.log(`Sample inputs that the argument check refuses: ${refused.map(({ name }) => name).join(", ") || "none"}`);

const faults = sets.flatMap(({ tools }) => tools).flatMap(judgeSample);
console.log(`Sample inputs that are valid under their whole schema: ${all.length - faults.length} of ${all.length}`);
for (const fault of faults) console.log(`  ${fault}`);

const complaints = compile(sets);
console.log(complaints || `All ${all.length} declarations compile under tsc --strict, alone and as one file per set.`);
if (complaints || sum(all, "declaration") >= sum(all, "schema")) process.exitCode = 1;
