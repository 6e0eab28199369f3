import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test } from "vitest";

const root = fileURLToPath(new URL("../../../", import.meta.url));

const MISTAKES = `
import { test } from "codecall/testing";
test.describe.each([undefined, "missing.ts", "empty.ts", "throws.ts"])("%s", (server) => {
  test.use({ server });
  test("starts", ({ mcp }) => mcp.tools.list());
});`;

test("the project in the docs passes, and a server that cannot start says why", () => {
  // Inside the package, so that the project can import it by name.
  mkdirSync(join(root, ".cache"), { recursive: true });
  const project = mkdtempSync(join(root, ".cache/testing-"));
  onTestFinished(() => rmSync(project, { recursive: true }));
  const page = readFileSync(join(root, "docs/testing.md"), "utf8");
  const [config, main, shop] = [...page.matchAll(/```ts\n([^]*?)```/g)].map((match) => match[1]);
  const files = {
    "vitest.config.ts": config,
    "main.ts": main,
    "shop.test.ts": shop,
    "mistakes.test.ts": MISTAKES,
    "empty.ts": "export const nothing = 1;",
    "throws.ts": 'throw new Error("no database");',
  };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(project, name), text);

  const vitest = join(root, "node_modules/vitest/vitest.mjs");
  spawnSync(process.execPath, [vitest, "run", "--reporter=json", "--outputFile=report.json"], { cwd: project });
  const { testResults } = JSON.parse(readFileSync(join(project, "report.json"), "utf8"));
  const outcomes = (file) =>
    testResults
      .find(({ name }) => name.endsWith(file))
      .assertionResults.map((each) => each.failureMessages[0] ?? each.status);
  expect(outcomes("shop.test.ts")).toEqual(["passed", "passed"]);
  expect(outcomes("mistakes.test.ts")).toEqual(
    ["No server to test", "is not at", "neither calls serve()", "no database"].map((text) =>
      expect.stringContaining(text),
    ),
  );
});
