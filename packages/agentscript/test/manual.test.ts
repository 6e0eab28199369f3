import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { AGENTSCRIPT_GLOBALS } from "#agentscript";
import { expect, test } from "vitest";
import { AGENTSCRIPT, issuesOf, JAVASCRIPT, run } from "./run.js";

const page = (name) => readFileSync(new URL(`../../../docs/${name}.md`, import.meta.url), "utf8");
const [subset, whole] = [page("agentscript"), page("scripts")];
const manual = subset + whole;

test.each([
  ["agentscript", subset, AGENTSCRIPT],
  ["javascript", whole, JAVASCRIPT],
])("the manual's examples for %s do what it says", async (_dialect, text, options) => {
  const scripts = [...text.matchAll(/^```[jt]s\n([^]*?)\/\/ value: (.*)\n```/gm)];
  const refusals = [...text.matchAll(/^\| `([A-Z_]+)` +\| `([^`]+)` +\|/gm)];
  expect(scripts.length * refusals.length).toBeGreaterThan(0);
  for (const [, script, value] of scripts) expect((await run(script, options)).value).toEqual(JSON.parse(value));
  for (const [, code, script] of refusals) expect(issuesOf(script, options)).toContain(`${code}:1`);
});

test("the manual names every refusal's code and every global", () => {
  const source = join(import.meta.dirname, "../src");
  const codes = readdirSync(source, { recursive: true })
    .filter((name) => name.endsWith(".ts"))
    .flatMap((name) => readFileSync(join(source, name), "utf8").match(/(?<=")[A-Z]+(?:_[A-Z]+)+(?=")/g) ?? []);
  expect(codes).toContain("UNKNOWN_GLOBAL");
  expect([...codes, ...AGENTSCRIPT_GLOBALS].filter((name) => !manual.includes(`\`${name}`))).toEqual([]);
});
