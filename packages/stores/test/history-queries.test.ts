import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { HistoryUpdate } from "#core/stores";
import type { HistoryStep, RunFilter, SqliteStore } from "codecall/stores";
import { describe, expect, test, vi } from "vitest";
import { fakeClockInEachTest, inspect, newPath, NOW, openSqlite } from "./support.js";

fakeClockInEachTest();

const HOUR = 3_600_000;
const ROOMY = { maxAgeMs: 1e10, maxBytes: 1e9 };

const update = (id: string, steps: object[] = [], more: Partial<HistoryUpdate> = {}): HistoryUpdate => ({
  id,
  metaTool: "execute",
  caller: undefined,
  at: Date.now(),
  status: "ok",
  aliveUntil: Date.now() + 4000,
  steps: steps.map((step, index) => ({ id: `${index}`, at: more.at ?? Date.now(), ...step }) as HistoryStep),
  ...more,
});
const script = (text: string) => ({ kind: "request", how: "started", script: text });
const call = (tool: string, more = {}) => ({ kind: "call", tool, write: false, input: "{}", status: "done", ...more });
const idsOf = async (store: SqliteStore, filter?: RunFilter) => (await store.listRuns(filter)).map(({ id }) => id);

test("text is found in what a person wrote or got, in any case, and not in the format around it", async () => {
  const store = openSqlite();
  const runs = [
    update("run_a", [script('const note = "50% of\nÉcole_1";')]),
    update("run_b", [call("crm.get", { input: '{"email":"Dana@example.com"}', sample: "Straße [1]*" })]),
    update("run_c", [call("mail.send", { write: true, status: "unknown", input: '{"to":"lee"}' })], { caller: "Kim" }),
    update("run_d", [], { status: "failed", error: { code: "TIMEOUT", message: "No answer^" } }),
  ];
  store.appendHistory(runs, ROOMY);
  const cases: [RunFilter, string][] = [
    ...Object.entries({
      'NOTE = "50%': "a",
      "of\nécole_": "a",
      '"email":"dana@': "b",
      "STRAßE [1]*": "b",
      "mail.SEND": "c",
      kim: "c",
      run_c: "c",
      timeout: "d",
      "answer^": "d",
      mail: "cb",
      "": "dcba",
    }).map(([text, ids]): [RunFilter, string] => [{ text }, ids]),
    ...["kind", "request", "message", "5%f", "n_te", "é*1", "é?ole", "\\n"].map((text): [RunFilter, string] => [
      { text },
      "",
    ]),
    [{ text: "mail", unknownWrites: true }, "c"],
    [{ idPrefix: "run_" }, "dcba"],
    [{ idPrefix: "run_", text: "mail", limit: 1 }, "c"],
    [{ idPrefix: "run_b" }, "b"],
    [{ idPrefix: "un_" }, ""],
  ];
  for (const [filter, ids] of cases)
    expect((await idsOf(store, filter)).join("").replaceAll("run_", ""), JSON.stringify(filter)).toBe(ids);
});

test("pages give each run once, while runs arrive, share a millisecond and are searched in slices", async () => {
  const store = openSqlite();
  const runs = Array.from({ length: 4500 }, (_, index) => {
    const steps = [script(index % 9 === 0 ? "needle" : "hay"), ...(index % 2 ? [call("send", { write: true })] : [])];
    return update(`${index}`, steps, { at: NOW - 10_000 + Math.floor(index / 20) });
  });
  store.appendHistory(runs, ROOMY);
  const newestFirst = runs.map(({ id }) => id).reverse();
  for (const text of [undefined, "needle"]) {
    const found: string[] = [];
    for (let after, page; (page = await store.listRuns({ text, after, limit: 333 })).length > 0; after = page.at(-1)) {
      found.push(...page.map(({ id }) => id));
      store.appendHistory([update(`new-${found.length}`)], ROOMY);
    }
    expect(found).toEqual(newestFirst.filter((id) => !text || Number(id) % 9 === 0));
  }
});

describe("totals", () => {
  test("a run counts once, by its start and its latest status, and a call once it has ended", async () => {
    const store = openSqlite();
    const send = (more) => call("send", { id: "w", write: true, status: "unknown", ...more });
    const end = { kind: "end", status: "ok", chars: { script: 10, results: 900, returned: 20 } };
    const look = [call("look", { durationMs: 10 }), call("look", { durationMs: 30, status: "failed" })];
    const cancelled = call("look", { durationMs: 999, status: "failed", code: "CANCELLED" });
    store.appendHistory([update("a", [...look, cancelled, send({})], { status: "running" })], ROOMY);
    store.appendHistory([update("a", [send({ durationMs: 70 }), end], { status: "failed" })], ROOMY);
    store.appendHistory([update("lost", [], { status: "running" })], ROOMY);
    expect((await store.getTotals(NOW)).hours).toEqual([{ at: NOW, runs: 2, failed: 1 }]);
    vi.advanceTimersByTime(HOUR);
    expect((await store.getTotals(NOW)).hours).toEqual([{ at: NOW, runs: 2, failed: 2 }]);

    store.appendHistory([update("a", [end]), update("b", [call("look", { durationMs: 5 })])], ROOMY);
    expect(await store.getTotals(NOW + 1)).toEqual({
      hours: [
        { at: NOW, runs: 2, failed: 1 },
        { at: NOW + HOUR, runs: 1, failed: 0 },
      ],
      tools: [
        { tool: "look", calls: 3, failures: 1, meanMs: 15, maxMs: 30 },
        { tool: "send", calls: 1, failures: 1, meanMs: 70, maxMs: 70 },
      ],
      chars: { script: 20, results: 1800, returned: 40 },
    });
    expect((await store.getTotals(NOW + HOUR)).tools).toMatchObject([{ tool: "look", calls: 1 }]);
  });

  test("they keep to a tenth of the room and to the age, and their count of bytes stays true", async () => {
    const path = newPath();
    const [store, db] = [openSqlite(path), inspect(path)];
    const limits = { ...ROOMY, maxBytes: 100_000 };
    for (let hour = 0; hour < 100; hour++) {
      const calls = Array.from({ length: 10 }, (_, tool) => call(`tool_${tool}`, { durationMs: 1 }));
      store.appendHistory([update(`${hour}`, [script("x".repeat(8000)), ...calls])], limits);
      expect(db.value("SELECT bytes + totals_bytes FROM history_size")).toBeLessThanOrEqual(100_000);
      vi.advanceTimersByTime(HOUR);
    }
    // An hour takes 588 bytes. More are counted than runs are kept.
    expect((await store.getTotals(0)).hours).toHaveLength(17);
    expect(await idsOf(store)).toHaveLength(10);
    expect(db.value("SELECT totals_bytes FROM history_size")).toBe(17 * 588);

    store.appendHistory([], { ...limits, maxAgeMs: 3 * HOUR });
    expect((await store.getTotals(0)).hours).toHaveLength(3);
    store.appendHistory([], { ...limits, maxBytes: 0 });
    expect(db.value("SELECT bytes + totals_bytes + (SELECT count(*) FROM history_tool_hours) FROM history_size")).toBe(
      0,
    );
  });

  test("a file of version 2 gets them from the runs that it holds", async () => {
    const path = newPath();
    const db = inspect(path);
    db.exec(readFileSync(join(import.meta.dirname, "fixtures/version-2.sql"), "utf8"));
    const store = openSqlite(path);
    expect(db.value("PRAGMA user_version")).toBe(3);
    expect(await idsOf(store, { text: "refund" })).toEqual(["run_lost", "run_failed"]);
    expect(await store.getTotals(0)).toEqual({
      hours: [
        { at: NOW - 2 * HOUR, runs: 2, failed: 1 },
        { at: NOW - HOUR, runs: 1, failed: 1 },
      ],
      tools: [
        { tool: "get_order", calls: 2, failures: 0, meanMs: 15, maxMs: 20 },
        { tool: "refund", calls: 1, failures: 1, meanMs: 300, maxMs: 300 },
      ],
      chars: { script: 0, results: 0, returned: 0 },
    });
    store.appendHistory([], { ...ROOMY, maxBytes: 0 });
    expect(db.value("SELECT bytes + totals_bytes FROM history_size")).toBe(0);
  });
});
