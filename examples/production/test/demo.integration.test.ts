import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { startRedis } from "../../../packages/host/test/redis-server.js";

test("the demo prints what its README says", async () => {
  const env = { ...process.env, REDIS_URL: (await startRedis()).url };
  const demo = fileURLToPath(new URL("../demo.mjs", import.meta.url));
  const { stdout } = await promisify(execFile)(process.execPath, [demo], { env });
  expect(stdout).toBe(/```text\n([^]*?)```/.exec(readFileSync(new URL("../README.md", import.meta.url), "utf8"))[1]);
});
