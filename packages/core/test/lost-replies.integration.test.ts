import { beforeEach, describe, expect, test, vi } from "vitest";
import { deferred } from "../../host/test/support.js";
import { start } from "./harness.js";
import { ledger, payAll, sqliteFile, statuses } from "./ledger.js";

const { tools, effects, faults, hooks, reset } = ledger();
beforeEach(reset);

/** The options of a request that is cancelled during the write of this id. */
function cancelledAt(id, request = {}) {
  const controller = new AbortController();
  hooks.onWrite = async (written) => void (written === id && controller.abort());
  return { ...request, signal: controller.signal };
}

describe.each(["memory", "SQLite, in another engine"])("a run whose reply never left, in %s", (place) => {
  async function engines(options = {}) {
    if (place === "memory") return Array(2).fill(await start({ tools, ...options }));
    const open = sqliteFile();
    return Promise.all([0, 1].map(() => start({ tools, ...options, runs: { store: open() } })));
  }

  test("stops the same script before any write, once, and can be resumed", async () => {
    const [first, second] = await engines();
    const script = `for (const id of [1, 2, 3]) await s.pay({ id, key: Math.random() }).catch(() => {}); return "paid"`;
    void first.execute(script, {}, cancelledAt(2));
    await vi.waitFor(() => expect(effects).toHaveLength(2), { interval: 1, timeout: 30_000 });
    const told = await second.execute(script);
    expect([told.error.code, statuses(told.writes), effects]).toEqual([
      "RUN_INTERRUPTED",
      ["1 done", "2 unknown"],
      ["1", "2"],
    ]);
    expect((await second.execute(undefined, { resume: told.runId })).result).toBe("paid");
    expect(effects).toEqual(["1", "2", "3"]);
    expect((await second.execute(script)).result).toBe("paid");
    expect(effects).toHaveLength(6);
  });

  test("stops only its own caller, at a write that it made, and then lets them start afresh", async () => {
    const [first, second] = await engines();
    const ann = { caller: "ann" };
    faults.set("pay 0", "refuse");
    await first.execute(`await s.pay({ id: 0 }).catch(() => {}); ${payAll(1, 2)}`, {}, cancelledAt(2, ann));
    expect((await second.execute(payAll(1), {}, { caller: "bob" })).status).toBe("ok");
    const told = await second.execute(payAll(0, 7, 1), {}, ann);
    expect([told.error.code, statuses(told.thisRun.writes)]).toEqual([
      "RUN_INTERRUPTED",
      ["0 done", "7 done", "1 failed"],
    ]);
    expect(effects).toEqual(["1", "2", "1", "0", "7"]);
    expect((await second.execute(payAll(1), {}, ann)).status).toBe("ok");
  });

  test("stops a lone call that is made again, and nobody is asked to approve it", async () => {
    const ask = vi.fn(() => "allow");
    const [first, second] = await engines({ approvals: { require: "writes", ask } });
    await first.invoke("s.pay", { id: 1 }, cancelledAt(1));
    const { error } = await second.invoke("s.pay", { id: 1 });
    expect(error).toMatchObject({
      code: "RUN_INTERRUPTED",
      effect: "none",
      message: expect.stringContaining('"status":"unknown"'),
    });
    expect([effects, ask.mock.calls.length]).toEqual([["1"], 1]);
    expect((await second.invoke("s.pay", { id: 1 })).status).toBe("ok");
  });

  test("is not confused with the same script sent twice on purpose, at once or in turn", async () => {
    const [first, second] = await engines();
    const [entered, release] = [deferred(), deferred()];
    hooks.onWrite = async () => (effects.length === 1 ? (entered.resolve(), release.promise) : release.resolve());
    const slow = first.execute(payAll(1));
    await entered.promise;
    const results = [
      await second.execute(payAll(1)),
      await slow,
      await second.execute(payAll(1)),
      await first.execute(payAll(1)),
    ];
    expect(results).toEqual(Array(4).fill({ status: "ok", result: "paid" }));
  });
});

test.each(["memory", "SQLite"])(
  "a client that timed out in silence is told of its run in %s, and can wait for it",
  async (place) => {
    const { execute } = await start({ tools, runs: place === "memory" || { store: sqliteFile()() } });
    const [entered, release] = [deferred(), deferred()];
    hooks.onWrite = async (id) => (id === 2 ? (entered.resolve(), release.promise) : undefined);
    const first = execute(payAll(1, 2, 3));
    await entered.promise;
    await new Promise((done) => setTimeout(done, 2050));
    const told = await execute(payAll(1, 2, 3));
    expect([told.error.code, statuses(told.writes)]).toEqual(["RUN_INTERRUPTED", ["1 done", "2 unknown"]]);
    const resumed = execute(undefined, { resume: told.runId });
    setTimeout(release.resolve, 50);
    expect([(await first).result, (await resumed).result, effects]).toEqual(["paid", "paid", ["1", "2", "3"]]);
  },
);

describe("a durable store", () => {
  test("has a first try's write as unknown before it is sent, and keeps nothing once the reply has left", async () => {
    const store = sqliteFile()();
    const calls = vi.spyOn(store, "write");
    const { execute, codeCall } = await start({ tools, runs: { store } });
    const lookups = vi.spyOn(store, "findMarked");
    await execute(`return s.get({ id: 1 })`);
    expect([calls.mock.calls, lookups.mock.calls]).toEqual([[], []]);

    let stored;
    hooks.onWrite = async () => void (stored = await store.read(calls.mock.calls[0][0]));
    await execute(payAll(1));
    expect(JSON.parse(stored["call:0"])).toMatchObject({ tool: "s.pay", state: "unknown" });
    await codeCall.close();
    expect(await store.read(calls.mock.calls[0][0])).toEqual({});
  });

  test("that fails sends no further write, and reads go on", async () => {
    const store = sqliteFile()();
    const { execute } = await start({ tools, runs: { store } });
    hooks.onWrite = async () => store.close();
    const { error, writes } = await execute(`for (const id of [1, 2]) await s.pay({ id }).catch(() => {})`);
    expect([error.code, statuses(writes), effects]).toEqual(["RUN_STORE_UNAVAILABLE", ["1 done", "2 failed"], ["1"]]);
    expect((await execute(`return s.get({ id: 9 })`)).result).toBe("old");
  });

  test("still sends a write that the script does not await", async () => {
    const { execute } = await start({ tools, runs: { store: sqliteFile()() } });
    await execute(`s.pay({ id: 1 }); return 1`);
    expect(effects).toEqual(["1"]);
  });
});
