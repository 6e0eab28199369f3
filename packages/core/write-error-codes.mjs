// Writes the tables of error codes in the manual from the catalogue. Run it as `npm run docs:errors`.
import { readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { ERROR_GROUPS } from "../../dist/core/src/model/error-codes.js";

export const PAGE = new URL("../../docs/troubleshooting.md", import.meta.url);

const TITLES = {
  CALL: "A failed call",
  SCRIPT: "A script that was stopped",
  CODE_EXECUTION: "`code_execution` and its routes",
  HOST: "The host",
};

export function tables() {
  const table = ([group, codes]) => [
    `### ${TITLES[group]}\n`,
    "| Code | Meaning | Retry |",
    "| --- | --- | --- |",
    ...Object.entries(codes).map(([code, { meaning, retry }]) => `| \`${code}\` | ${meaning} | ${retry} |`),
    "",
  ];
  return Object.entries(ERROR_GROUPS).flatMap(table).join("\n");
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const [before] = readFileSync(PAGE, "utf8").split(`### ${TITLES.CALL}`);
  writeFileSync(PAGE, before + tables());
}
