// How long GitHub's document takes to become searchable tools, how much memory that needs, and how much a model reads.
// Run .ci/openapi/install first. To measure another document: node bench/openapi/run.mjs <path> <a tool's name>
import { fileURLToPath } from "node:url";

const GITHUB = "../../.ci/openapi/node_modules/@octokit/openapi/generated/api.github.com.json";
const [document = fileURLToPath(new URL(GITHUB, import.meta.url)), operation = "issues_create"] = process.argv.slice(2);

const { createCodeCall } = await import("../../dist/core/src/index.js");
const { fromOpenApi } = await import("../../dist/sources/src/openapi/index.js");
// No call is made.
const source = await fromOpenApi(document, { name: "api", baseUrl: "http://127.0.0.1:1" });
const codeCall = await createCodeCall({ sources: [source] });
const found = await codeCall.search({ queries: [operation.replaceAll("_", " ")] });
const { userCPUTime, systemCPUTime, maxRSS } = process.resourceUsage();
const readyMs = Math.round(performance.now());

const sizeOf = async (name) => JSON.stringify(await codeCall.describe({ toolNames: [name] })).length;
const described = await sizeOf(`api.${operation}`);
const sizes = [];
for (const { name } of source.tools()) sizes.push(await sizeOf(name));
sizes.sort((a, b) => a - b);
await codeCall.close();

console.table({
  tools: sizes.length,
  warnings: source.warnings.length,
  "from process start to the first search's answer, ms": readyMs,
  "CPU time until then, ms": Math.round((userCPUTime + systemCPUTime) / 1000),
  "peak memory until then, MB": Math.round((maxRSS * 1024) / 1e6),
  "that search's answer, characters": JSON.stringify(found).length,
  [`describe ${operation}, characters`]: described,
  "describe, median": sizes[sizes.length >> 1],
  "describe, largest": sizes.at(-1),
});
