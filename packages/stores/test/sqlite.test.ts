import { chmodSync, copyFileSync, existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { sqliteStore } from "codecall/stores";
import { describe, expect, test, vi } from "vitest";
import { APPLICATION_ID, MIGRATIONS } from "../../../dist/stores/src/sqlite/schema.js";
import { leave, lease, testContract } from "./contract.js";
import { fakeClockInEachTest, inspect, newPath, NOW, openSqlite } from "./support.js";

fakeClockInEachTest();

testContract({ open: () => openSqlite(), pass: (ms) => vi.advanceTimersByTime(ms), tracking: "durable" });

const a = lease("a");
const modeOf = (path: string) => (statSync(path).mode & 0o777).toString(8);
const modesOf = (path: string) => [path, `${path}-wal`, `${path}-shm`].map(modeOf);

test("lone surrogates come back as they were", async () => {
  const store = openSqlite();
  const fields = { "\ud800": '"\ud83d"', "\ud801": "\ude00\0\ud83d" };
  await store.claim("run", a);
  await store.write("run", a, fields);
  expect(await store.claim("run", a)).toEqual(fields);
});

test.for([true, {}, undefined, 1n])(
  "a field that is %s fails the whole write, and the next one works",
  async (wrong) => {
    const store = openSqlite();
    await store.claim("run", a);
    await expect(store.write("run", a, { first: "1", wrong: wrong as never })).rejects.toThrow();
    await store.write("run", a, { next: "2" });
    expect(await store.read("run")).toEqual({ next: "2" });
  },
);

test("a closed store refuses, and what it held is there for the next", async () => {
  const path = newPath();
  const store = openSqlite(path);
  await leave(store, "run");
  store.close();
  await expect(store.read("run")).rejects.toThrow("The SQLite store is closed");
  await expect(store.claim("run", a)).rejects.toThrow("The SQLite store is closed");
  expect(await openSqlite(path, { create: false }).read("run")).toEqual({ head: "run" });
});

test("once the store is closed, a copy of its file alone is whole", async () => {
  const [path, copy] = [newPath(), newPath()];
  const store = openSqlite(path);
  await leave(store, "run");
  store.close();
  copyFileSync(path, copy);
  expect(await openSqlite(copy).read("run")).toEqual({ head: "run" });
});

test("expired runs are purged, those of dead holders too, and their space is used again", async () => {
  const path = newPath();
  const [store, db] = [openSqlite(path), inspect(path)];
  const pages = [];
  for (let round = 0; round < 4; round++) {
    for (let at = 0; at < 120; at++) {
      await store.claim(`${round}-${at}`, a);
      await store.write(`${round}-${at}`, a, { head: "x".repeat(5000) }, [`mark-${round}`]);
      if (at % 2) await store.release(`${round}-${at}`, a);
    }
    for (const table of ["runs", "run_fields", "run_marks"])
      expect(db.value(`SELECT count(*) FROM ${table}`)).toBe(120);
    pages.push(db.value("PRAGMA page_count"));
    vi.advanceTimersByTime(a.leaseMs + a.ttlMs);
  }
  expect(pages[3]).toBeLessThan(pages[0] * 1.1);
});

describe("opening", () => {
  test.skipIf(process.platform === "win32")("the folder and the files are for the owner only", () => {
    const path = join(dirname(newPath()), "new", "deeper", "codecall.db");
    openSqlite(path);
    expect([dirname(dirname(path)), dirname(path)].map(modeOf)).toEqual(["700", "700"]);
    expect(modesOf(path)).toEqual(["600", "600", "600"]);
    expect(inspect(path).value("PRAGMA journal_mode")).toBe("wal");
  });

  test.skipIf(process.platform === "win32")("a file that was there is made private, and its folder is left", () => {
    const path = newPath();
    writeFileSync(path, "");
    chmodSync(path, 0o666);
    chmodSync(dirname(path), 0o755);
    openSqlite(path);
    expect([modeOf(dirname(path)), ...modesOf(path)]).toEqual(["755", "600", "600", "600"]);
  });

  test("with create: false, a missing file is ENOENT and nothing is made", () => {
    const folder = dirname(newPath());
    for (const path of [join(folder, "codecall.db"), join(folder, "new", "codecall.db")])
      expect(() => sqliteStore(path, { create: false })).toThrow(expect.objectContaining({ code: "ENOENT" }));
    expect(readdirSync(folder)).toEqual([]);
  });

  test("a path that cannot be a file is refused", () => {
    const path = newPath();
    writeFileSync(path, "");
    expect(() => sqliteStore(join(path, "below", "codecall.db"))).toThrow("its folder cannot be made (ENOTDIR");
    expect(() => sqliteStore(dirname(path))).toThrow(`Cannot open the SQLite store ${dirname(path)}: it is not a file`);
  });

  test.for([
    ["it is not a SQLite database", (path) => writeFileSync(path, "Some notes.\n".repeat(100))],
    ["it is another program's database", (path) => inspect(path).exec("CREATE TABLE notes (text)")],
    [
      "its schema is version 99, and this release knows up to 3",
      (path) => inspect(path).exec(`PRAGMA application_id = ${APPLICATION_ID}; PRAGMA user_version = 99`),
    ],
  ] as const)("a file is left untouched when %s", ([reason, make]) => {
    const path = newPath();
    make(path);
    const before = [readFileSync(path), modeOf(path)];
    expect(() => sqliteStore(path)).toThrow(reason);
    expect([readFileSync(path), modeOf(path)]).toEqual(before);
    expect(existsSync(`${path}-wal`)).toBe(false);
  });
});

describe("migrations", () => {
  function versionOne() {
    const path = newPath();
    const db = inspect(path);
    db.exec(`${MIGRATIONS[0]}
      PRAGMA application_id = 1130644332; PRAGMA user_version = 1;
      INSERT INTO runs (id, key, kept_expires_at) VALUES (1, 'run', ${NOW + 1000});
      INSERT INTO run_fields VALUES (1, 'head', 'kept');
      INSERT INTO run_marks VALUES (1, 'm');`);
    return { path, db };
  }

  test("a file of version 1 keeps its runs and gains a history", async () => {
    const { path, db } = versionOne();
    const store = openSqlite(path);
    expect(db.value("PRAGMA user_version")).toBe(3);
    expect(await store.findMarked(["m"])).toEqual(["run"]);
    expect(await store.claim("run", a)).toEqual({ head: "kept" });
    expect(await store.listRuns()).toEqual([]);
  });

  test("one that fails half way leaves the earlier version", () => {
    const { path, db } = versionOne();
    db.exec("CREATE TABLE history_size (in_the_way)");
    expect(() => sqliteStore(path)).toThrow("history_size already exists");
    expect(db.value("PRAGMA user_version")).toBe(1);
    expect(db.value("SELECT count(*) FROM sqlite_schema WHERE name = 'history_runs'")).toBe(0);
  });
});
