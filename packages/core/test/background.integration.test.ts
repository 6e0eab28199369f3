import { setTimeout as sleep } from "node:timers/promises";
import { beforeEach, describe, expect, test, vi } from "vitest";
import { deferred } from "../../host/test/support.js";
import { start } from "./harness.js";
import { ledger, payAll, sqliteFile, statuses } from "./ledger.js";

const { tools, effects, faults, hooks, reset } = ledger();
beforeEach(reset);

const reached = (count) => vi.waitFor(() => expect(effects).toHaveLength(count), { interval: 5, timeout: 30_000 });

/** The write of this id does not return until the function that this gives is called. */
function holdAt(id) {
  const release = deferred();
  hooks.onWrite = async (written) => (written === id ? release.promise : undefined);
  return release.resolve;
}

describe.each(["the same engine", "another engine"])("a run in the background, asked about in %s", (place) => {
  async function engines() {
    if (place === "the same engine") return Array(2).fill(await start({ tools }));
    const open = sqliteFile();
    return Promise.all([0, 1].map(() => start({ tools, runs: { store: open() } })));
  }

  test("reports its progress, outlives its request, and gives its result as often as it is asked", async () => {
    const [first, second] = await engines();
    const release = holdAt(2);
    const client = new AbortController();
    const { status, runId: resume } = await first.execute(
      payAll(1, 2, 3),
      { background: true },
      { signal: client.signal },
    );
    expect(status).toBe("running");
    client.abort();
    await reached(2);
    expect(await second.execute(undefined, { resume, background: true })).toEqual({
      status: "running",
      runId: resume,
      progress: { calls: 1, writes: 1, elapsedMs: expect.any(Number) },
      hint: expect.stringContaining("`resume`"),
    });
    expect((await second.execute("return 1", { resume })).error.code).toBe("RUN_BUSY");
    expect((await second.execute(undefined, { resume }, { caller: "eve" })).error.code).toBe("RUN_NOT_FOUND");
    expect(await second.execute(payAll(1, 2, 3))).toMatchObject({ error: { code: "RUN_INTERRUPTED" }, runId: resume });

    const waiting = second.execute(undefined, { resume });
    release();
    expect([await waiting, await second.execute(undefined, { resume })]).toEqual(
      Array(2).fill({ status: "ok", result: "paid" }),
    );
    expect(effects).toEqual(["1", "2", "3"]);
  });

  test("gives its failure once, and is then resumed like any other", async () => {
    const [first, second] = await engines();
    const release = holdAt(1);
    faults.set("pay 2", "refuse");
    const { runId: resume } = await first.execute(payAll(1, 2), { background: true });
    release();
    expect(statuses((await second.execute(undefined, { resume })).writes)).toEqual(["1 done", "2 failed"]);
    expect(await second.execute(undefined, { resume })).toEqual({ status: "ok", result: "paid", replayed: 1 });
  });

  test("is cancelled between two writes, and cancelling it again runs nothing", async () => {
    const [first, second] = await engines();
    hooks.onWrite = () => sleep(30);
    const { runId: resume } = await first.execute(`for (let id = 0; ; id++) await s.pay({ id })`, { background: true });
    await vi.waitFor(() => expect(effects).not.toEqual([]), { timeout: 30_000 });
    const { error, writes } = await second.execute(undefined, { resume, cancel: true });
    const made = [...effects];
    expect([error.code, statuses(writes.filter(({ code }) => code !== "NOT_SENT"))]).toEqual([
      "CANCELLED",
      made.map((id) => `${id} done`),
    ]);
    expect((await second.execute(undefined, { resume, cancel: true })).error.code).toBe("CANCELLED");
    expect(effects).toEqual(made);
  });
});

test("a run that is cancelled in the background keeps no approval", async () => {
  const asked: number[] = [];
  const ask = ({ calls }) => (asked.push(calls.length), "allow");
  const { execute } = await start({ tools, approvals: { require: "writes", ask } });
  const release = holdAt(1);
  const { runId: resume } = await execute(payAll(1, 2, 3), { background: true });
  await reached(1);
  const cancelling = execute(undefined, { resume, cancel: true });
  await sleep(200);
  release();
  const { error, stillApproved } = await cancelling;
  expect([asked, error.code, stillApproved]).toEqual([[3], "CANCELLED", undefined]);
});

test("replyWithinMs answers a slow script and no quick one, under the longer deadline", async () => {
  const { execute } = await start({
    tools,
    vm: { deadlineMs: 50 },
    runs: { replyWithinMs: 2000, backgroundDeadlineMs: 60_000 },
  });
  expect(await execute(`await new Promise((wake) => setTimeout(wake, 100)); return 1`)).toEqual({
    status: "ok",
    result: 1,
  });
  const release = holdAt(1);
  const { status, runId: resume } = await execute(payAll(1, 2));
  release();
  expect([status, (await execute(undefined, { resume })).result]).toEqual(["running", "paid"]);
});

test("background alone does not lift a deadline that the operator has set", async () => {
  const { execute } = await start({ tools, vm: { deadlineMs: 600 } });
  const { runId: resume } = await execute(`await new Promise((wake) => setTimeout(wake, 50_000))`, {
    background: true,
  });
  expect((await execute(undefined, { resume })).error.message).toBe("Script execution timed out after 600ms");
});

test("a run that a restart cut off goes on from its last write", async () => {
  const open = sqliteFile();
  const first = await start({ tools, runs: { store: open() } });
  const release = holdAt(2);
  const { runId: resume } = await first.execute(payAll(1, 2, 3), { background: true });
  await reached(2);
  const closing = first.codeCall.close();
  await sleep(20);
  release();
  await closing;
  const store = open();
  expect([effects, (await store.getRun(resume)).status]).toEqual([["1", "2"], "interrupted"]);
  const second = await start({ tools, runs: { store } });
  expect(await second.execute(undefined, { resume })).toEqual({ status: "ok", result: "paid", replayed: 2 });
  expect(effects).toEqual(["1", "2", "3"]);
});
