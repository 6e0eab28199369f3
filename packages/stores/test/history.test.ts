import type { HistoryUpdate } from "#core/stores";
import type { HistoryStep, RunFilter, SqliteStore } from "codecall/stores";
import { describe, expect, test, vi } from "vitest";
import { fakeClockInEachTest, inspect, newPath, NOW, openSqlite } from "./support.js";

fakeClockInEachTest();

const ROOMY = { maxAgeMs: 1e9, maxBytes: 1e9 };

const update = (id: string, steps: HistoryStep[] = [], more: Partial<HistoryUpdate> = {}): HistoryUpdate => ({
  id,
  metaTool: "execute",
  caller: undefined,
  at: Date.now(),
  status: "ok",
  aliveUntil: Date.now() + 4000,
  steps,
  ...more,
});
const request = (script = "return 1"): HistoryStep => ({
  id: "r",
  at: Date.now(),
  kind: "request",
  how: "started",
  script,
});
const read = (id: string, tool = "look", more = {}): HistoryStep => ({
  id,
  at: Date.now(),
  kind: "call",
  tool,
  write: false,
  input: "{}",
  status: "done",
  ...more,
});
const write = (id: string, status = "done", more = {}) => read(id, "send", { write: true, status, ...more });
const idsOf = async (store: SqliteStore, filter?: RunFilter) => (await store.listRuns(filter)).map(({ id }) => id);

test("a run's updates add up, and a later step takes the place of one with its id", async () => {
  const store = openSqlite();
  const running = { status: "running", caller: "a\0\ud800" } as const;
  const first = [request("'\0\ud800'"), read("1"), write("2", "unknown"), read("3", "list")];
  store.appendHistory([update("run", first, { ...running, at: NOW + 1 })], ROOMY);
  expect(await store.getRun("run")).toMatchObject({ status: "running", reads: 2, writes: 1, unknownWrites: 1 });

  const error = { code: "TOOL_ERROR", message: "No\0" };
  const later = [write("4", "unknown"), write("2"), write("5", "unknown"), write("4", "failed"), read("6")];
  store.appendHistory([update("run", later, { status: "failed", error, at: NOW + 9 })], ROOMY);
  const summary = {
    id: "run",
    metaTool: "execute",
    caller: "a\0\ud800",
    startedAt: NOW,
    updatedAt: NOW + 9,
    status: "failed",
    error,
    tools: ["look", "send", "list"],
    reads: 3,
    writes: 3,
    unknownWrites: 1,
  };
  const steps = [first[0], first[1], write("2"), first[3], write("4", "failed"), write("5", "unknown"), read("6")];
  expect(await store.getRun("run")).toStrictEqual({ ...summary, steps });
  expect(await store.listRuns()).toStrictEqual([summary]);

  store.appendHistory([update("run")], ROOMY);
  expect(await store.getRun("run")).not.toHaveProperty("error");
  expect(await store.getRun("other")).toBeUndefined();
});

test("a read that ended late has its place by its time", async () => {
  const store = openSqlite();
  store.appendHistory([update("run", [write("w", "done", { at: NOW + 5 })]), update("run", [read("slow")])], ROOMY);
  expect((await store.getRun("run")).steps.map(({ id }) => id)).toEqual(["slow", "w"]);
});

test("a run is interrupted once its time is up, until it is heard of again", async () => {
  const store = openSqlite();
  store.appendHistory([update("run", [], { status: "running" }), update("paused", [], { status: "paused" })], ROOMY);
  vi.advanceTimersByTime(4000);
  expect(await idsOf(store, { statuses: ["running"] })).toEqual(["run"]);
  vi.advanceTimersByTime(1);
  expect(await idsOf(store, { statuses: ["running"] })).toEqual([]);
  expect(await idsOf(store, { statuses: ["interrupted"] })).toEqual(["run"]);
  expect((await store.getRun("run")).status).toBe("interrupted");
  store.appendHistory([update("run", [], { status: "running" })], ROOMY);
  expect((await store.getRun("run")).status).toBe("running");
});

test("updates that cannot all be stored leave nothing", async () => {
  const store = openSqlite();
  expect(() => store.appendHistory([update("good"), update("bad", [], { metaTool: undefined })], ROOMY)).toThrow();
  store.appendHistory([update("next")], ROOMY);
  expect(await idsOf(store)).toEqual(["next"]);
});

test("filters choose runs, newest first", async () => {
  const store = openSqlite();
  const runs = [
    update("a", [read("1", "crm.get_user"), read("2", "mail.list")]),
    update("c", [], { at: NOW + 20, status: "cancelled" }),
    update("b", [write("1", "done", { at: NOW + 10 })], { at: NOW + 10, status: "failed" }),
    update("d", [read("1", 'odd[1]?"', { at: NOW + 30 })], { at: NOW + 30 }),
  ];
  store.appendHistory(runs, ROOMY);
  const cases: [RunFilter, string][] = [
    [{}, "dcba"],
    [{ limit: 2 }, "dc"],
    [{ limit: 0 }, ""],
    [{ limit: Infinity }, "dcba"],
    [{ since: NOW + 10, until: NOW + 20 }, "cb"],
    [{ statuses: ["failed", "cancelled"] }, "cb"],
    [{ statuses: [] }, ""],
    [{ tool: "send" }, "b"],
    [{ tool: "*" }, "dba"],
    [{ tool: "*.get_*", statuses: ["ok"], limit: 1 }, "a"],
    [{ tool: 'odd[1]?"' }, "d"],
    ...["sen", "SEND", "s_nd", "s?nd", "[s]end", "crm*list", ""].map((tool): [RunFilter, string] => [{ tool }, ""]),
  ];
  for (const [filter, ids] of cases) expect((await idsOf(store, filter)).join(""), JSON.stringify(filter)).toBe(ids);
  store.appendHistory(
    Array.from({ length: 60 }, (_, at) => update(`${at}`)),
    ROOMY,
  );
  expect(await idsOf(store)).toHaveLength(50);
});

describe("pruning", () => {
  const text = "x".repeat(10_000);

  test("runs that were last updated too long ago go", async () => {
    const store = openSqlite();
    const limits = { ...ROOMY, maxAgeMs: 100_000 };
    store.appendHistory([update("old", [write("1"), read("2")]), update("resumed")], limits);
    vi.advanceTimersByTime(100_001);
    store.appendHistory([update("resumed")], limits);
    expect(await idsOf(store)).toEqual(["resumed"]);
  });

  test("reads go first, then runs without writes, then other runs, and the oldest first", async () => {
    const store = openSqlite();
    for (const id of ["write-1", "read-1", "write-2", "read-2"]) {
      const steps = [
        request(text),
        read("1", "look", { sample: text }),
        ...(id.startsWith("write") ? [write("2")] : []),
      ];
      store.appendHistory([update(id, steps)], ROOMY);
      vi.advanceTimersByTime(1);
    }
    // A run that still has its read is starred.
    async function within(maxBytes: number) {
      store.appendHistory([], { ...ROOMY, maxBytes });
      const runs = await Promise.all((await idsOf(store)).map((id) => store.getRun(id)));
      for (const { reads } of runs) expect(reads).toBe(1);
      return runs.map(({ id, steps }) => id + (steps.some((step) => step.id === "1") ? "*" : "")).join(" ");
    }
    expect(await within(90_000)).toBe("read-2* write-2* read-1* write-1*");
    expect(await within(68_000)).toBe("read-2* write-2* read-1 write-1");
    expect(await within(48_000)).toBe("read-2 write-2 read-1 write-1");
    expect(await within(38_000)).toBe("read-2 write-2 write-1");
    expect(await within(28_000)).toBe("write-2 write-1");
    expect(await within(18_000)).toBe("write-2");
  });

  test("a run that is still going keeps its start", async () => {
    const store = openSqlite();
    const limits = { ...ROOMY, maxBytes: 25_000 };
    store.appendHistory([update("1", [request(text), write("w")]), update("2", [request(text), write("w")])], limits);
    store.appendHistory([update("going", [request(text)], { status: "running" })], limits);
    expect(await idsOf(store)).toEqual(["going", "2"]);
  });

  test("the file stays near the limit, and the count of bytes stays true", () => {
    const path = newPath();
    const [store, db] = [openSqlite(path), inspect(path)];
    const limits = { ...ROOMY, maxBytes: 1_000_000 };
    const sample = "é".repeat(150);
    for (let at = 0; at < 1500; at++) {
      const steps = [request(sample), read("1", "look", { sample }), write("2", "unknown")];
      const updates = [update(`run-${at}`, steps, { error: { code: "E", message: sample } })];
      store.appendHistory([...updates, update(`run-${at}`, [write("2", "done", { sample })])], limits);
    }
    const used = db.value("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size");
    expect(used).toBeGreaterThan(900_000);
    expect(used).toBeLessThan(1_400_000);
    store.appendHistory([], { ...ROOMY, maxBytes: 0 });
    expect(db.value("SELECT bytes FROM history_size")).toBe(0);
    expect(db.value("SELECT count(*) FROM history_steps")).toBe(0);
  });
});
