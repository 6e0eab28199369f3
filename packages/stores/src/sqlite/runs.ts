import type { RunLease } from "codecall/core";
import { RUN_SHARE, type RunHold, type RunRelease, type TrackingRunStore } from "#core/stores";
import type { Connection } from "./connection.js";

const PURGE_EVERY_MS = 10_000;
const PURGE_RUNS = 50;

/** Each statement costs more than a row, and a large run is written while other processes wait. */
const FIELDS_AT_ONCE = 100;
const setFields = (count: number): string =>
  `INSERT INTO run_fields VALUES ${Array(count).fill("(?1, ?, ?)").join()} ON CONFLICT DO UPDATE SET text = excluded.text`;
/** Each is prepared once. A write of a script sets about three fields. */
const SET_FIELDS = [FIELDS_AT_ONCE, 4, 3, 2, 1].map((count) => ({ count, sql: setFields(count) }));

const EXPIRES_AT = "coalesce(kept_expires_at, held_expires_at)";

/** Runs, their claims and their marks. The processes that share a file share a clock too. */
export class SqliteRuns implements TrackingRunStore {
  readonly tracking = "durable";
  readonly #db: Connection;
  #purgedAt = -Infinity;

  constructor(db: Connection) {
    this.#db = db;
  }

  async claim(key: string, { holder, leaseMs, ttlMs }: RunLease): Promise<Record<string, string> | "busy"> {
    const db = this.#db;
    return db.writing(() => {
      const now = Date.now();
      this.#purge(now);
      const found = db.get<[id: number, holder: string | null, heldUntil: number, expiresAt: number]>(
        `SELECT id, holder, held_until, ${EXPIRES_AT} FROM runs WHERE key = ?`,
        key,
      );
      let fields: Record<string, string> = {};
      if (found) {
        const [id, heldBy, heldUntil, expiresAt] = found;
        if (heldBy !== null && heldBy !== holder && heldUntil > now) return "busy";
        if (expiresAt > now) fields = this.#fieldsOf(key, now);
        else this.#delete(id);
      }
      // Reading a large run takes time, which must not come out of the lease.
      const until = Date.now() + leaseMs;
      db.run(
        `INSERT INTO runs (key, holder, held_until, held_expires_at) VALUES (?1, ?2, ?3, ?4)
         ON CONFLICT (key) DO UPDATE SET holder = ?2, held_until = ?3, held_expires_at = ?4, renewals = renewals + 1,
           cancel_requested = 0, kept_expires_at = NULL, owner = NULL`,
        key,
        holder,
        until,
        until + ttlMs,
      );
      return fields;
    });
  }

  /** A lapsed claim is still good until someone else takes the run. */
  async write(
    key: string,
    lease: RunLease,
    fields: Record<string, string>,
    marks: readonly string[] = [],
  ): Promise<boolean> {
    const db = this.#db;
    return db.writing(() => {
      const id = this.#heldBy(key, lease);
      if (id === undefined) return false;
      this.#setFields(id, fields);
      for (const mark of marks) db.run("INSERT INTO run_marks VALUES (?, ?) ON CONFLICT DO NOTHING", id, mark);
      const until = Date.now() + lease.leaseMs;
      db.run(
        "UPDATE runs SET held_until = ?, held_expires_at = ?, renewals = renewals + 1 WHERE id = ?",
        until,
        until + lease.ttlMs,
        id,
      );
      return true;
    });
  }

  async release(key: string, lease: RunLease, how?: RunRelease): Promise<void> {
    const db = this.#db;
    db.writing(() => {
      const id = this.#heldBy(key, lease);
      if (id === undefined) return;
      if (how?.outcome === "delete" || !db.get("SELECT 1 FROM run_fields WHERE run = ?", id)) return this.#delete(id);
      if (how?.outcome === "unmark") db.run("DELETE FROM run_marks WHERE run = ?", id);
      const now = Date.now();
      const position = how && this.#makeRoom(how, now);
      db.run(
        `UPDATE runs SET holder = NULL, held_until = NULL, held_expires_at = NULL, kept_expires_at = ?2, owner = ?3,
           chars = ?4, position = ?5, marked = EXISTS (SELECT 1 FROM run_marks WHERE run = ?1)
         WHERE id = ?1`,
        id,
        now + lease.ttlMs,
        how?.owner,
        how?.chars,
        position,
      );
    });
  }

  async findMarked(marks: readonly string[]): Promise<string[]> {
    // As one row, since libsql takes twice as long over a list, even an empty one.
    const [keys] = this.#db.get<[string]>(
      `SELECT json_group_array(runs.key) FROM json_each(?) AS wanted
       CROSS JOIN run_marks ON mark = wanted.value CROSS JOIN runs ON runs.id = run WHERE ${EXPIRES_AT} > ?`,
      JSON.stringify(marks),
      Date.now(),
    )!;
    return [...new Set(JSON.parse(keys) as string[])];
  }

  async unmark(key: string): Promise<void> {
    this.#db.writing(() => {
      this.#db.run("DELETE FROM run_marks WHERE run = (SELECT id FROM runs WHERE key = ?)", key);
      this.#db.run("UPDATE runs SET marked = 0 WHERE key = ?", key);
    });
  }

  async read(key: string): Promise<Record<string, string>> {
    return this.#fieldsOf(key, Date.now());
  }

  async holdOf(key: string): Promise<RunHold> {
    const [renewal, cancelRequested] =
      this.#db.get<[string | null, number]>(
        `SELECT iif(held_until > ?2, holder || ':' || renewals, NULL), cancel_requested FROM runs
         WHERE key = ?1 AND ${EXPIRES_AT} > ?2`,
        key,
        Date.now(),
      ) ?? [];
    return { renewal: renewal ?? undefined, cancelRequested: cancelRequested === 1 };
  }

  async requestCancel(key: string): Promise<void> {
    this.#db.writing(() => this.#db.run("UPDATE runs SET cancel_requested = 1 WHERE key = ? AND holder NOT NULL", key));
  }

  #heldBy(key: string, { holder }: RunLease): number | undefined {
    const sql = "SELECT id FROM runs WHERE key = ? AND holder = ? AND held_expires_at > ?";
    return this.#db.get<[number]>(sql, key, holder, Date.now())?.[0];
  }

  #setFields(id: number, fields: Record<string, string>): void {
    const names = Object.keys(fields);
    for (let at = 0; at < names.length;) {
      const { count, sql } = SET_FIELDS.find(({ count }) => count <= names.length - at)!;
      const values: (string | undefined)[] = [];
      for (const name of names.slice(at, at + count)) values.push(name, fields[name]);
      at += count;
      this.#db.run(sql, id, ...values);
    }
  }

  #fieldsOf(key: string, now: number): Record<string, string> {
    const sql = `SELECT name, text FROM runs JOIN run_fields ON run = id WHERE key = ? AND ${EXPIRES_AT} > ?`;
    return Object.fromEntries(this.#db.all<[string, string]>(sql, key, now));
  }

  #delete(id: number): void {
    this.#db.run("DELETE FROM runs WHERE id = ?", id);
  }

  /** Drops the owner's runs until one more fits its share, and gives that one's position. */
  #makeRoom({ owner, chars }: RunRelease, now: number): number {
    const db = this.#db;
    for (;;) {
      const share = "SELECT runs, chars, last_position FROM run_shares WHERE owner = ?";
      const [runs, keptChars, lastPosition] = db.get<[number, number, number]>(share, owner) ?? [0, 0, 0];
      if (runs < RUN_SHARE.maxRuns && keptChars + chars <= RUN_SHARE.maxChars) return lastPosition + 1;
      const first =
        db.get<[number]>(
          "SELECT id FROM runs INDEXED BY runs_by_expiry WHERE kept_expires_at <= ? AND owner = ?",
          now,
          owner,
        ) ?? db.get<[number]>("SELECT id FROM runs WHERE owner = ? ORDER BY marked, position LIMIT 1", owner);
      if (!first) return lastPosition + 1;
      this.#delete(first[0]);
    }
  }

  /** A few at a time, so that no claim pays for a long absence. The next claim goes on while there are more. */
  #purge(now: number): void {
    if (Math.abs(now - this.#purgedAt) < PURGE_EVERY_MS) return;
    const expired = this.#db.all<[number]>(
      `SELECT id FROM runs WHERE kept_expires_at <= ?1
       UNION ALL SELECT id FROM runs WHERE kept_expires_at IS NULL AND held_expires_at <= ?1 LIMIT ${PURGE_RUNS}`,
      now,
    );
    for (const [id] of expired) this.#delete(id);
    if (expired.length < PURGE_RUNS) this.#purgedAt = now;
  }
}
