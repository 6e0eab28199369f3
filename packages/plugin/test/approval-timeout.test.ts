import { setTimeout as sleep } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { expect, test } from "vitest";
import { start } from "./harness.js";
import { ledger } from "./runs-tools.js";

test("an ask that never answers is given up after ttlMs, also across a garbage collection", async () => {
  setFlagsFromString("--expose-gc");
  const collect = runInNewContext("gc");
  const ask = () => sleep(0).then(() => (collect(), new Promise(() => {})));
  const { execute } = await start({
    tools: ledger().tools,
    vm: { preset: "full" },
    runs: { ttlMs: 200 },
    approvals: { require: "destructive", ask },
  });
  expect((await execute(`await callTool("mail", { id: "a" })`)).error.code).toBe("APPROVAL_UNAVAILABLE");
});
