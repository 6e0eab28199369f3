import { createCodeCall } from "codecall/core";
import { beforeEach, expect, test } from "vitest";
import { failureOf, start } from "./harness.js";
import { ledger, payAll, sqliteFile } from "./ledger.js";

const { tools, faults, hooks, reset } = ledger();
beforeEach(reset);

async function withHistory(options = {}) {
  const store = sqliteFile()();
  const engine = await start({ tools, runs: { store }, ...options });
  const stories = async () => {
    await engine.codeCall.close();
    return Promise.all((await store.listRuns()).map(({ id }) => store.getRun(id)));
  };
  return { ...engine, store, stories };
}

test("a run is one story: its scripts, calls, who was asked, their answer and each end", async () => {
  const answers = ["decline", "allow"];
  const { execute, stories } = await withHistory({ approvals: { require: "writes", ask: () => answers.shift() } });
  const script = `await s.get({ id: 1 }); ${payAll(1)}`;
  const { runId } = await execute(script, {}, { caller: "ann" });
  await execute(payAll(1), { resume: runId }, { caller: "ann" });
  const asked = { kind: "approval", asked: "app", tools: ["s.pay"] };
  expect(await stories()).toMatchObject([
    {
      id: runId,
      caller: "ann",
      metaTool: "execute",
      status: "ok",
      reads: 1,
      writes: 1,
      steps: [
        { kind: "request", how: "started", script },
        { kind: "call", tool: "s.get", write: false, input: '{"id":1}', status: "done", sample: '"old"' },
        { ...asked, step: "requested" },
        { ...asked, step: "decline" },
        { kind: "end", status: "failed", error: { code: "APPROVAL_DECLINED" } },
        { kind: "request", how: "edited", script: payAll(1) },
        { ...asked, step: "requested" },
        { ...asked, step: "allow" },
        { kind: "call", tool: "s.pay", write: true, status: "done", sample: '{"ok":true,"id":1}' },
        { kind: "end", status: "ok", sample: '"paid"' },
      ],
    },
  ]);
});

test("a write is there, as unknown, before its tool runs, and a cancelled run says so", async () => {
  const { execute, store, stories } = await withHistory();
  const controller = new AbortController();
  let during;
  hooks.onWrite = async () => void ((during = await store.listRuns()), controller.abort());
  faults.set("pay 1", "hang");
  await execute(payAll(1), {}, { signal: controller.signal });
  expect(during).toMatchObject([{ status: "running", unknownWrites: 1 }]);
  expect(await stories()).toMatchObject([{ status: "cancelled", unknownWrites: 1 }]);
});

test("without samples it holds no result, and it has lone calls and scripts that keep no run", async () => {
  const store = sqliteFile()();
  const { execute, invoke, codeCall } = await start({ tools, runs: false, history: { store, samples: false } });
  await invoke("s.get", { id: 1 });
  await execute(`return s.get({ id: 1 })`);
  await codeCall.close();
  const stories = await Promise.all((await store.listRuns()).map(({ id }) => store.getRun(id)));
  expect(stories.map(({ metaTool, status, reads }) => `${metaTool} ${status} ${reads}`).sort()).toEqual([
    "execute ok 1",
    "invoke ok 1",
  ]);
  expect(JSON.stringify(stories)).not.toContain("old");
});

test("history: false keeps none, and history without a store stops the start", async () => {
  const { execute, stories } = await withHistory({ history: false });
  await execute(payAll(1));
  expect(await stories()).toEqual([]);
  expect((await failureOf(createCodeCall({ history: {} }))).message).toContain("history needs a store");
});
