import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { hasIsolatedVm } from "../../../packages/sandbox/test/harness.js";

test("npm start shows a search, a describe, a script's result, the engine and the tokens saved", async () => {
  const cwd = fileURLToPath(new URL("../../..", import.meta.url));
  const { stdout } = await promisify(execFile)("npm", ["start"], { cwd, shell: process.platform === "win32" });
  expect(stdout).toMatch(/get_balance +How much a customer owes/);
  expect(stdout).toContain('declare function callTool(name: "get_balance"');
  expect(stdout).toContain('{"ticket":"T-20","customer":"Example Studio","owes":3600}');
  expect(stdout).toContain(`Engine: ${hasIsolatedVm ? "isolated-vm" : "quickjs"} (`);
  expect(stdout).toMatch(/, [1-9]\d{3} saved on every request/);
  expect(stdout).toContain('{"mcpServers":{"help-desk":');
});
