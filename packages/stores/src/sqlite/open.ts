import { resolve } from "node:path";
import { Connection, loadDriver } from "./connection.js";
import { codeOf, createPrivately, requireFile, restrictToOwner } from "./files.js";
import { MIGRATIONS, migrate, versionOf } from "./schema.js";

/** The wait blocks the thread, so it is shorter than a claim lasts. */
const BUSY_TIMEOUT_MS = 3000;
const RETRY_MS = 5;

/** A checkpoint syncs the disk twice, so the log gets 16 MB between them. A longer one is cut back afterwards. */
const SETTINGS = `
PRAGMA synchronous = NORMAL;
PRAGMA foreign_keys = ON;
PRAGMA wal_autocheckpoint = 4000;
PRAGMA journal_size_limit = ${20 * 1024 * 1024};`;

/** A connection to a database of ours, at the current version. */
export function openDatabase(path: string, create: boolean): Connection {
  // Absolute, so that libsql cannot take it for a URL or for ":memory:".
  const file = resolve(path);
  let db: Connection | undefined;
  try {
    if (!create) requireFile(file);
    const driver = loadDriver();
    if (create) createPrivately(file);
    requireFile(file);
    db = new Connection(driver, file);
    db.exec(`PRAGMA busy_timeout = ${BUSY_TIMEOUT_MS}`);
    const version = versionOf(db);
    if (create || version === 0) restrictToOwner(file);
    useWal(db);
    db.exec(SETTINGS);
    if (version < MIGRATIONS.length) migrate(db);
    return db;
  } catch (cause) {
    db?.close();
    const code = codeOf(cause);
    const reason =
      code === "SQLITE_NOTADB" ? "it is not a SQLite database. Choose another path" : (cause as Error).message;
    throw Object.assign(new Error(`Cannot open the SQLite store ${file}: ${reason}`, { cause }), code && { code });
  }
}

/** When several processes switch a new file at once, SQLite refuses some of them without waiting. */
function useWal(db: Connection): void {
  const deadline = performance.now() + BUSY_TIMEOUT_MS;
  for (;;) {
    try {
      return db.exec("PRAGMA journal_mode = WAL");
    } catch (error) {
      if (!codeOf(error)?.startsWith("SQLITE_BUSY") || performance.now() > deadline) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, RETRY_MS);
    }
  }
}
