// The only module that touches libsql, which needs care. It aborts the process on a value that it cannot bind, cuts
// text at a NUL, replaces lone surrogates, binds every number as a real, and keeps the old values in a statement that
// has failed.
import { createRequire } from "node:module";

export type Value = string | number | null | undefined;
type Bound = string | number | null | Buffer;

/** What we use of libsql. It is optional, so the build cannot depend on its own declarations. */
interface Database {
  readonly inTransaction: boolean;
  prepare(sql: string): Statement;
  exec(sql: string): void;
  close(): void;
}

interface Statement {
  run(values: Bound[]): { lastInsertRowid: number };
  get(values: Bound[]): unknown[] | undefined;
  all(values: Bound[]): unknown[][];
  readonly reader: boolean;
  raw(): Statement;
}

export type Driver = new (path: string) => Database;

export function loadDriver(): Driver {
  try {
    return createRequire(import.meta.url)("libsql") as Driver;
  } catch (cause) {
    const reason = String(cause instanceof Error ? cause.message : cause).split("\n", 1)[0];
    throw new Error(`the optional package libsql did not load (${reason}). Run: npm install libsql`, { cause });
  }
}

const LONE_SURROGATE = /\p{Surrogate}/u;

/** Text that libsql would damage is stored as a blob of UTF-16. There are no other blobs. */
function bind(value: Value): Bound {
  if (typeof value === "string")
    return value.includes("\0") || LONE_SURROGATE.test(value) ? Buffer.from(value, "utf16le") : value;
  if (typeof value === "number") return value;
  if (value === undefined || value === null) return null;
  throw new TypeError(`Expected text or a number to store, and got a value of type ${typeof value}`);
}

function unbind(cell: unknown): unknown {
  if (typeof cell !== "object" || cell === null) return cell;
  // `get` gives a Buffer, and `all` an ArrayBuffer.
  return (Buffer.isBuffer(cell) ? cell : Buffer.from(cell as ArrayBuffer)).toString("utf16le");
}

/** One connection, which prepares each statement once. A row is an array, whose type the caller states. */
export class Connection {
  #database: Database | undefined;
  readonly #statements = new Map<string, Statement>();

  constructor(driver: Driver, path: string) {
    this.#database = new driver(path);
  }

  /** Runs statements that take no values. */
  exec(sql: string): void {
    this.#open().exec(sql);
  }

  /** Gives the id of the last row that was inserted. */
  run(sql: string, ...values: Value[]): number {
    return this.#use(sql, (statement) => statement.run(values.map(bind)).lastInsertRowid);
  }

  get<Row extends Value[]>(sql: string, ...values: Value[]): Row | undefined {
    return this.#use(sql, (statement) => statement.get(values.map(bind))?.map(unbind) as Row | undefined);
  }

  all<Row extends Value[]>(sql: string, ...values: Value[]): Row[] {
    return this.#use(sql, (statement) => statement.all(values.map(bind)).map((row) => row.map(unbind) as Row));
  }

  /** Takes the write lock first, since a reader that turns writer fails at once, without waiting. */
  writing<Result>(work: () => Result): Result {
    return this.#transaction("BEGIN IMMEDIATE", work);
  }

  /** Several queries see one state, and keep no writer waiting. */
  reading<Result>(work: () => Result): Result {
    return this.#transaction("BEGIN", work);
  }

  /** libsql lets go of the file only once the statements have been garbage-collected. */
  close(): void {
    this.#statements.clear();
    this.#database?.close();
    this.#database = undefined;
  }

  #transaction<Result>(begin: string, work: () => Result): Result {
    const database = this.#open();
    database.exec(begin);
    try {
      const result = work();
      database.exec("COMMIT");
      return result;
    } catch (error) {
      // After some errors, such as a full disk, SQLite has rolled back already.
      if (database.inTransaction) database.exec("ROLLBACK");
      throw error;
    }
  }

  #use<Result>(sql: string, work: (statement: Statement) => Result): Result {
    let statement = this.#statements.get(sql);
    if (!statement) {
      statement = this.#open().prepare(sql);
      if (statement.reader) statement.raw();
      this.#statements.set(sql, statement);
    }
    try {
      return work(statement);
    } catch (error) {
      this.#statements.delete(sql);
      throw error;
    }
  }

  #open(): Database {
    if (!this.#database) throw new Error("The SQLite store is closed");
    return this.#database;
  }
}
