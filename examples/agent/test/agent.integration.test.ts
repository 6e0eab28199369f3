import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";

const folder = join(import.meta.dirname, "..");
const run = (...flags) => promisify(execFile)(process.execPath, ["agent.mjs", ...flags], { cwd: folder, env: {} });

test("with an empty environment, the agent prints what its README says", async () => {
  const [, stdout] = /```text\n([^]*?)```/.exec(readFileSync(join(folder, "README.md"), "utf8"));
  expect(await run()).toEqual({ stdout, stderr: "" });
});

test("with --deny, nothing is refunded", async () => {
  const { stdout } = await run("--deny");
  expect(stdout).toMatch(/The user denies\nThe model says: I refunded nothing\.\n$/);
  expect(stdout).not.toContain("The shop refunds");
});
