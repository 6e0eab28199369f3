import { GUARDS_SOURCE } from "#agentscript";
import { createSandbox } from "#sandbox";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { AGENTSCRIPT, JAVASCRIPT, programOf } from "./run.js";

const setupFor = (dialect) => `(bridge) => {
  const stop = (stopped) => bridge.finish(JSON.stringify({ stopped }));
  Object.assign(globalThis, (${GUARDS_SOURCE})("${dialect}", stop));
  return {
    start() {},
    returned: (value) => JSON.stringify({ value }),
    threw: (error) => JSON.stringify({ line: Number(/script:(\\d+)/.exec(error.stack)[1]) }),
  };
}`;

// Node 20 has only QuickJS, and Node 24 picks isolated-vm.
describe("compiled code in the real sandbox", () => {
  let sandbox;
  beforeAll(async () => void (sandbox = await createSandbox({ engine: "auto", maxActive: 1, maxQueued: 8 })));
  afterAll(() => sandbox.close());

  test.each([
    ["try { for (const a of Array(20000)); } catch {}", AGENTSCRIPT, { stopped: expect.stringContaining("(10000)") }],
    [
      "try { ['prototype'].map((k) => Array[k]) } catch {}",
      AGENTSCRIPT,
      { stopped: expect.stringContaining("'prototype'") },
    ],
    ["Object.entries({ a: 1 })", AGENTSCRIPT, { value: [["a", 1]] }],
    ["const t = `a\r\nb`;\n\n[t]\n  .at(1)\n  .length", AGENTSCRIPT, { line: 6 }],
    ["const o = {};\nfor (const k of ['a'])\n  o[k][k]", AGENTSCRIPT, { line: 3 }],
    ["async function main() { await 1; return 7 }\nmain().catch(() => 0);\nvoid 0", JAVASCRIPT, { value: 7 }],
    [
      "```ts\rtype A = 1\rexport default async () => {\r  await 1; const o = null; o!.a\r}\r```",
      JAVASCRIPT,
      { line: 4 },
    ],
  ])("%j", async (text, options, expected) => {
    const outcome = await sandbox.run({
      setup: setupFor(options.dialect),
      data: "",
      code: programOf(text, options).code,
      budgets: { timeoutMs: 20_000, deadlineMs: 50_000, memoryMb: 32, maxMessageBytes: 1024 },
      host: { request() {}, notice() {} },
    });
    expect(outcome.kind === "finished" ? JSON.parse(outcome.text) : outcome).toEqual(expected);
  });
});
