import { expect, test } from "vitest";
import { lease, testFullShare } from "./contract.js";
import { inspect, newPath, openSqlite } from "./support.js";

testFullShare(() => openSqlite());

test("a write gives up on a database that stays locked, while opening and reading go on", async () => {
  const path = newPath();
  const [store, other] = [openSqlite(path), inspect(path)];
  await store.claim("run", lease("a"));
  other.exec("BEGIN IMMEDIATE");
  const start = performance.now();
  await expect(store.write("run", lease("a"), { head: "1" })).rejects.toMatchObject({ code: "SQLITE_BUSY" });
  expect(performance.now() - start).toBeGreaterThan(2900);
  expect(await openSqlite(path).read("run")).toEqual({});
  other.exec("ROLLBACK");
  expect(await store.write("run", lease("a"), { head: "1" })).toBe(true);
});

test("a run of the largest size is stored in one write", async () => {
  const store = openSqlite();
  const entries = Array.from({ length: 150_000 }, (_, at) => [`call:${at}`, `${at}`.padEnd(340)]);
  await store.claim("run", lease("a"));
  await store.write("run", lease("a"), Object.fromEntries(entries));
  const fields = await store.read("run");
  expect(Object.keys(fields).length).toBe(150_000);
  expect(entries.every(([name, text]) => fields[name] === text)).toBe(true);
});
