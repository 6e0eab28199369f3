// An app and its tests in FrontMCP's style, of our own writing, against the installed package.
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { projectWith, root, run, tarball } from "./project.ts";

let project;

beforeAll(async () => {
  project = await projectWith(tarball, "vitest@4", "@types/node@20");
  cpSync(join(import.meta.dirname, "frontmcp-app"), project, { recursive: true });
});

test("it compiles, starts, honours its transport settings, and logs only what it cannot honour", async () => {
  await run(project, join(root, "node_modules/.bin/tsc"));
  const { stdout, stderr } = await run(project, process.execPath, "dist/src/start.js");
  expect(JSON.parse(stdout).result.prompts).toMatchObject([{ name: "recommend" }]);
  const logged = stderr.split("\n").filter((line) => line.startsWith("{"));
  expect(logged.map((line) => JSON.parse(line).message)).toEqual([
    expect.stringContaining("transport.protocol.legacy"),
  ]);
});

test("its end-to-end tests pass", async () => {
  const options = ["--testTimeout=120000", "--reporter=json", "--outputFile=report.json"];
  await run(project, process.execPath, "node_modules/vitest/vitest.mjs", "run", "library.spec.ts", ...options);
  const report = JSON.parse(readFileSync(join(project, "report.json"), "utf8"));
  expect(report).toMatchObject({ numPassedTests: 5, numFailedTests: 0 });
});
