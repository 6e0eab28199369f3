import { expect, test, vi } from "vitest";
import { MemoryRunStore } from "../../../dist/core/src/journal/memory-store.js";
import { leave, lease, MI, remaining, testContract, testFullShare } from "./contract.js";
import { fakeClockInEachTest } from "./support.js";

fakeClockInEachTest();

// No timer fires, as when the process is busy.
testContract({ open: () => new MemoryRunStore(), pass: (ms) => vi.setSystemTime(Date.now() + ms), tracking: "memory" });
testFullShare(() => new MemoryRunStore());

test("when the store has too many characters, the owner who has the most makes way", async () => {
  const store = new MemoryRunStore();
  await leave(store, "modest", { owner: "ann", chars: 10 * MI });
  await leave(store, "bob-1", { owner: "bob", chars: 30 * MI, marks: ["m"] });
  await leave(store, "bob-2", { owner: "bob", chars: 30 * MI });
  await leave(store, "cy", { owner: "cy", chars: 40 * MI });
  await leave(store, "di", { owner: "di", chars: 20 * MI });
  expect(await remaining(store, "modest", "bob-1", "bob-2", "cy", "di")).toEqual(["modest", "bob-1", "cy", "di"]);
  await leave(store, "largest", { owner: "ed", chars: 60 * MI });
  expect(await remaining(store, "modest", "bob-1", "cy", "di", "largest")).toEqual(["modest", "bob-1", "cy", "di"]);
});

test("when the store has too many runs, the owner who has the most makes way", async () => {
  const store = new MemoryRunStore();
  for (const [owner, count] of Object.entries({ ann: 1, bob: 4000, cy: 4500, di: 1500 }))
    for (let at = 0; at < count; at++) await leave(store, `${owner}-${at}`, { owner });
  expect(await remaining(store, "ann-0", "bob-0", "cy-0", "cy-1", "di-0")).toEqual(["ann-0", "bob-0", "cy-1", "di-0"]);
});

test("runs that are released without an owner count toward the store's bound", async () => {
  const store = new MemoryRunStore();
  const head = "x".repeat(50 * MI);
  for (const key of ["1", "2", "3"]) {
    await store.claim(key, lease("a"));
    await store.write(key, lease("a"), { head });
    await store.release(key, lease("a"));
  }
  expect(await remaining(store, "1", "2", "3")).toEqual(["2", "3"]);
});

test("an expired run is forgotten without being asked for, even after longer than a timer can wait", async () => {
  const store = new MemoryRunStore();
  const start = Date.now();
  await leave(store, "run", { ttlMs: 2 ** 32 });
  vi.advanceTimersByTime(2 ** 32 - 1);
  expect(await remaining(store, "run")).toEqual(["run"]);
  vi.advanceTimersByTime(1);
  vi.setSystemTime(start);
  expect(await remaining(store, "run")).toEqual([]);
});

test("a kept run does not hold the process open", async () => {
  vi.useRealTimers();
  const timers = () => process.getActiveResourcesInfo().filter((kind) => kind === "Timeout").length;
  const before = timers();
  await leave(new MemoryRunStore(), "run", { ttlMs: 100 });
  expect(timers()).toBe(before);
});
