import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { sqliteStore } from "codecall/stores";
import Database from "libsql";
import { afterEach, beforeEach, onTestFinished, vi } from "vitest";

export const NOW = Date.UTC(2030, 0, 1);

export function fakeClockInEachTest() {
  beforeEach(() => void vi.useFakeTimers({ now: NOW, toFake: ["Date", "setTimeout", "clearTimeout"] }));
  afterEach(() => void vi.useRealTimers());
}

/** A path in a new folder, with no file yet. */
export function newPath() {
  const folder = mkdtempSync(join(tmpdir(), "codecall-store-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return join(folder, "codecall.db");
}

export function openSqlite(path = newPath(), options?: { create: boolean }) {
  const store = sqliteStore(path, options);
  onTestFinished(() => store.close());
  return store;
}

/** A connection of the test's own. */
export function inspect(path: string) {
  const db = new Database(path);
  onTestFinished(() => void db.close());
  return { exec: (sql: string) => db.exec(sql), value: (sql: string) => db.prepare(sql).raw().all()[0][0] };
}
