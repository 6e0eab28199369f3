// What every TrackingRunStore does.
import { describe, expect, test } from "vitest";
import type { RunRelease, TrackingRunStore } from "#core/stores";

export const MI = 1024 * 1024;
export const lease = (holder: string, leaseMs = 600_000, ttlMs = 600_000) => ({ holder, leaseMs, ttlMs });
export const NOBODY = { renewal: undefined, cancelRequested: false };

type Left = Partial<RunRelease> & { marks?: string[]; ttlMs?: number };

/** Stores a run that nobody holds. A store takes the holder's word for its size. */
export async function leave(store: TrackingRunStore, key: string, { marks, ttlMs, ...how }: Left = {}) {
  const held = lease("leaver", undefined, ttlMs);
  await store.claim(key, held);
  await store.write(key, held, { head: key }, marks);
  await store.release(key, held, { owner: "ann", chars: 10, outcome: "keep", ...how });
}

export async function remaining(store: TrackingRunStore, ...keys: string[]) {
  const runs = await Promise.all(keys.map((key) => store.read(key)));
  return keys.filter((_, at) => "head" in runs[at]);
}

interface Subject {
  open(): TrackingRunStore | Promise<TrackingRunStore>;
  /** Lets this much time pass on the store's clock. */
  pass(ms: number): unknown;
  tracking: TrackingRunStore["tracking"];
}

export function testContract({ open, pass, tracking }: Subject) {
  const [a, b] = [lease("a"), lease("b")];

  describe("claims", () => {
    test("one holder has a run at a time, and the next gets its fields", async () => {
      const store = await open();
      expect(store.tracking).toBe(tracking);
      expect(await store.claim("run", a)).toEqual({});
      expect(await store.write("run", a, { head: "1", "call:0": "unknown" })).toBe(true);
      expect(await store.write("run", a, { "call:0": "done" })).toBe(true);
      expect(await store.claim("run", b)).toBe("busy");
      expect(await store.claim("run", a)).toEqual({ head: "1", "call:0": "done" });
      await store.release("run", a);
      expect(await store.write("run", a, { head: "late" })).toBe(false);
      expect(await store.claim("run", b)).toEqual({ head: "1", "call:0": "done" });
    });

    test("someone who is not the holder changes nothing", async () => {
      const store = await open();
      await store.claim("run", a);
      await store.write("run", a, { head: "1" });
      expect(await store.write("run", b, { head: "2" }, ["m"])).toBe(false);
      expect(await store.write("unknown", b, { head: "2" }, ["m"])).toBe(false);
      await store.release("run", b, { owner: "bob", chars: 1, outcome: "delete" });
      expect(await store.claim("run", b)).toBe("busy");
      expect([await store.read("run"), await store.read("unknown")]).toEqual([{ head: "1" }, {}]);
      expect(await store.findMarked(["m"])).toEqual([]);
    });

    test("text comes back as it was", async () => {
      const store = await open();
      const fields = Object.fromEntries([
        ...["", "007", "1e3", "a\0b", "é😀\uFEFF\uFFFF", JSON.stringify("\ud800\0")].map((text, at) => [
          `f${at}`,
          text,
        ]),
        ["__proto__", "own"],
        ["na\0me", "x"],
        ...Array.from({ length: 250 }, (_, at) => [`call:${at}`, `${at}`]),
      ]);
      await store.claim("run", a);
      await store.write("run", a, fields);
      expect(new Map(Object.entries(await store.read("run")))).toEqual(new Map(Object.entries(fields)));
    });

    test("each write shows as a renewal, until the release", async () => {
      const store = await open();
      expect(await store.holdOf("run")).toEqual(NOBODY);
      const renewals = new Set();
      for (const renew of [() => store.claim("run", a), ...Array(3).fill(() => store.write("run", a, {}))]) {
        await renew();
        renewals.add((await store.holdOf("run")).renewal).add((await store.holdOf("run")).renewal);
      }
      expect([...renewals]).toEqual(Array(4).fill(expect.any(String)));
      await store.release("run", a);
      expect(await store.holdOf("run")).toEqual(NOBODY);
    });

    test("a request to cancel reaches only the holder of the time", async () => {
      const store = await open();
      await leave(store, "run");
      for (const key of ["run", "unknown"]) {
        await store.requestCancel(key);
        expect(await store.holdOf(key)).toEqual(NOBODY);
      }
      await store.claim("run", a);
      await store.requestCancel("run");
      await store.write("run", a, {});
      await store.claim("run", b);
      expect((await store.holdOf("run")).cancelRequested).toBe(true);
      expect(await store.read("run")).toEqual({ head: "run" });
      await store.release("run", a);
      await store.claim("run", b);
      expect((await store.holdOf("run")).cancelRequested).toBe(false);
    });
  });

  describe("marks", () => {
    test("they find each run once, held or not", async () => {
      const store = await open();
      await leave(store, "kept", { marks: ["script", "one"] });
      await store.claim("held", a);
      await store.write("held", a, {}, ["script"]);
      await store.write("held", a, {}, ["script", "two"]);
      expect((await store.findMarked(["script", "one", "two"])).sort()).toEqual(["held", "kept"]);
      expect(await store.findMarked(["two", "other"])).toEqual(["held"]);
      expect(await store.findMarked([])).toEqual([]);
    });

    test.for([
      ["keep", { head: "run" }, ["other", "run"]],
      ["unmark", { head: "run" }, ["other"]],
      ["delete", {}, ["other"]],
    ] as const)("a release with %s", async ([outcome, fields, found]) => {
      const store = await open();
      await leave(store, "other", { marks: ["m"] });
      await leave(store, "run", { marks: ["m"], outcome });
      expect(await store.claim("run", a)).toEqual(fields);
      expect((await store.findMarked(["m"])).sort()).toEqual(found);
    });

    test("unmark needs no claim, and the run can be marked again", async () => {
      const store = await open();
      await store.claim("run", a);
      await store.write("run", a, { head: "1" }, ["old"]);
      await store.unmark("run");
      await store.unmark("unknown");
      await store.write("run", a, {}, ["new"]);
      expect([await store.findMarked(["old"]), await store.findMarked(["new"])]).toEqual([[], ["run"]]);
      expect(await store.read("run")).toEqual({ head: "1" });
    });
  });

  describe("time", () => {
    test("an expired run is gone, and a new run of its key has none of its marks", async () => {
      const store = await open();
      await leave(store, "run", { marks: ["old"], ttlMs: 50 });
      await leave(store, "reused", { marks: ["old"], ttlMs: 50 });
      await pass(60);
      expect(await store.claim("reused", a)).toEqual({});
      await store.write("reused", a, {}, ["new"]);
      expect(await store.findMarked(["old"])).toEqual([]);
      expect(await store.read("run")).toEqual({});
    });

    test("a run and its marks last for as long as it is renewed", async () => {
      const store = await open();
      const brief = lease("a", 500, 100);
      await store.claim("run", brief);
      await store.write("run", brief, { head: "1" }, ["m"]);
      for (let beat = 0; beat < 15; beat++) {
        await pass(100);
        expect(await store.write("run", brief, {})).toBe(true);
      }
      expect(await store.findMarked(["m"])).toEqual(["run"]);
      await store.release("run", lease("a", 500, 600_000));
      await pass(1300);
      expect(await store.findMarked(["m"])).toEqual(["run"]);
    });

    if (tracking === "memory") return;

    test("a lapsed claim is good until it is taken over, and then can neither write nor release", async () => {
      const store = await open();
      const slow = lease("slow", 1);
      await store.claim("run", slow);
      await pass(10);
      expect(await store.holdOf("run")).toEqual(NOBODY);
      expect(await store.write("run", slow, { head: "1" })).toBe(true);
      await pass(10);
      expect(await store.claim("run", a)).toEqual({ head: "1" });
      expect(await store.write("run", slow, { head: "2" })).toBe(false);
      await store.release("run", slow);
      expect(await store.claim("run", b)).toBe("busy");
    });

    test("a run whose holder died lasts for the lease and its time to live", async () => {
      const store = await open();
      const dead = lease("dead", 1, 800);
      await store.claim("run", dead);
      await store.write("run", dead, { head: "1" }, ["m"]);
      await pass(10);
      expect(await store.findMarked(["m"])).toEqual(["run"]);
      await pass(800);
      expect([await store.findMarked(["m"]), await store.read("run")]).toEqual([[], {}]);
      expect(await store.write("run", dead, { head: "2" })).toBe(false);
    });
  });

  describe("shares", () => {
    const quarter = { chars: 16 * MI };

    test("an owner's runs without marks make way first, and the oldest first", async () => {
      const store = await open();
      const keys = ["marked-1", "plain-1", "marked-2", "plain-2"];
      await leave(store, "bob's", { ...quarter, owner: "bob" });
      for (const key of keys) await leave(store, key, { ...quarter, marks: key.startsWith("marked") ? [key] : [] });
      expect(await remaining(store, ...keys)).toEqual(keys);
      for (const [at, left] of [
        ["marked-1", "marked-2", "plain-2"],
        ["marked-1", "marked-2"],
        ["marked-2"],
      ].entries()) {
        await leave(store, `new-${at}`, { ...quarter, marks: ["new"] });
        expect(await remaining(store, ...keys)).toEqual(left);
      }
      expect(await store.findMarked(["marked-1"])).toEqual([]);
      expect(await remaining(store, "bob's")).toEqual(["bob's"]);
    });

    test("a run that is unmarked later keeps its age, and one that is held again is new", async () => {
      const store = await open();
      await leave(store, "again", quarter);
      await leave(store, "told", { ...quarter, marks: ["m"] });
      await leave(store, "plain", quarter);
      await leave(store, "again", quarter);
      await store.unmark("told");
      await leave(store, "half", { chars: 32 * MI });
      expect(await remaining(store, "again", "told", "plain")).toEqual(["again", "plain"]);
      await leave(store, "last", quarter);
      expect(await remaining(store, "again", "plain", "half")).toEqual(["again", "half"]);
    });

    test("runs that are held, deleted or expired take none of the share", async () => {
      const store = await open();
      await leave(store, "oldest", { chars: 1 });
      await leave(store, "held", { chars: 60 * MI });
      await store.claim("held", a);
      await leave(store, "deleted", { chars: 60 * MI });
      await leave(store, "deleted", { outcome: "delete" });
      await leave(store, "expired", { chars: 60 * MI, ttlMs: 20 });
      await pass(30);
      await leave(store, "new", { chars: 60 * MI });
      expect(await remaining(store, "oldest", "held", "new")).toEqual(["oldest", "held", "new"]);
    });

    test("the run that is released stays, even if it alone is over the share", async () => {
      const store = await open();
      await leave(store, "marked", { marks: ["m"] });
      await leave(store, "large", { chars: 65 * MI });
      expect(await remaining(store, "marked", "large")).toEqual(["large"]);
    });
  });
}

/** Apart from the rest, since it takes seconds on a disk. */
export function testFullShare(open: Subject["open"]) {
  test("an owner keeps 5,000 runs", async () => {
    const store = await open();
    for (let at = 0; at <= 5000; at++) await leave(store, `run-${at}`);
    expect(await remaining(store, "run-0", "run-1", "run-5000")).toEqual(["run-1", "run-5000"]);
  });
}
