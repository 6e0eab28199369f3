import type { Connection } from "./connection.js";

/** "CdCl", in the file's header. It tells our databases from any other program's. */
export const APPLICATION_ID = 0x4364436c;

// A commit costs by the pages that it changes, so no index has a column that every renewal or update sets.
// Long texts are in tables with a rowid, since SQLite reads a whole row to compare the key of one without.

const LEAVE_SHARE = `
  UPDATE run_shares SET runs = runs - 1, chars = chars - old.chars WHERE owner = old.owner;
  DELETE FROM run_shares WHERE owner = old.owner AND runs = 0;`;

const RUNS = `
CREATE TABLE runs (
  id INTEGER PRIMARY KEY,
  key TEXT NOT NULL UNIQUE,
  holder TEXT,
  held_until INTEGER,
  held_expires_at INTEGER,
  renewals INTEGER NOT NULL DEFAULT 0,
  cancel_requested INTEGER NOT NULL DEFAULT 0,
  -- The rest are set while nobody holds the run. The position is its place among its owner's runs, oldest first.
  kept_expires_at INTEGER,
  owner TEXT,
  chars INTEGER,
  marked INTEGER,
  position INTEGER
);
CREATE INDEX runs_by_expiry ON runs (kept_expires_at);
CREATE INDEX runs_by_owner ON runs (owner, marked, position) WHERE owner IS NOT NULL;

-- The totals of each owner's runs that nobody holds. A claim sets a run's owner to NULL, and a release sets it again.
CREATE TABLE run_shares (
  owner TEXT PRIMARY KEY,
  runs INTEGER NOT NULL,
  chars INTEGER NOT NULL,
  last_position INTEGER NOT NULL
) WITHOUT ROWID;
CREATE TRIGGER run_released AFTER UPDATE OF owner ON runs WHEN new.owner IS NOT NULL BEGIN
  INSERT INTO run_shares VALUES (new.owner, 1, new.chars, new.position)
  ON CONFLICT DO UPDATE SET runs = runs + 1, chars = chars + new.chars, last_position = new.position;
END;
CREATE TRIGGER run_claimed AFTER UPDATE OF owner ON runs WHEN old.owner IS NOT NULL BEGIN ${LEAVE_SHARE} END;
CREATE TRIGGER run_deleted AFTER DELETE ON runs WHEN old.owner IS NOT NULL BEGIN ${LEAVE_SHARE} END;

CREATE TABLE run_fields (
  run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
  name TEXT NOT NULL,
  text TEXT NOT NULL,
  UNIQUE (run, name)
);

CREATE TABLE run_marks (
  run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
  mark TEXT NOT NULL,
  PRIMARY KEY (run, mark)
) WITHOUT ROWID;
CREATE INDEX run_marks_by_mark ON run_marks (mark);`;

const HISTORY = `
CREATE TABLE history_runs (
  id INTEGER PRIMARY KEY,
  run_id TEXT NOT NULL UNIQUE,
  meta_tool TEXT NOT NULL,
  caller TEXT,
  started_at INTEGER NOT NULL,
  updated_at INTEGER NOT NULL,
  alive_until INTEGER NOT NULL,
  status TEXT NOT NULL,
  error TEXT,
  tools TEXT NOT NULL,
  reads INTEGER NOT NULL,
  writes INTEGER NOT NULL,
  unknown_writes INTEGER NOT NULL,
  has_writes INTEGER NOT NULL,
  next_position INTEGER NOT NULL,
  -- Of this row and its steps. Its reads count their own.
  bytes INTEGER NOT NULL
);
CREATE INDEX history_runs_by_start ON history_runs (has_writes, started_at);

CREATE TABLE history_steps (
  run INTEGER NOT NULL REFERENCES history_runs ON DELETE CASCADE,
  step_id TEXT NOT NULL,
  position INTEGER NOT NULL,
  write_status TEXT,
  bytes INTEGER NOT NULL,
  step TEXT NOT NULL,
  UNIQUE (run, step_id)
);

-- One row holds the reads of one update, as [position, step] pairs.
CREATE TABLE history_reads (
  id INTEGER PRIMARY KEY,
  run INTEGER NOT NULL REFERENCES history_runs ON DELETE CASCADE,
  bytes INTEGER NOT NULL,
  steps TEXT NOT NULL
);
CREATE INDEX history_reads_by_run ON history_reads (run);

CREATE TABLE history_size (bytes INTEGER NOT NULL);
INSERT INTO history_size VALUES (0);`;

/** About what a row of totals takes, beside a tool's name. */
const TOTAL_BYTES = 48;

// The totals outlast the reads and runs that they count, and the triggers keep the count of their bytes.
const TOTALS = `
ALTER TABLE history_size ADD COLUMN totals_bytes INTEGER NOT NULL DEFAULT 0;

-- Runs by the hour in which they started. The id is that hour's number since 1970.
CREATE TABLE history_hours (
  id INTEGER PRIMARY KEY,
  runs INTEGER NOT NULL DEFAULT 0,
  failed INTEGER NOT NULL DEFAULT 0,
  -- Those that were running when they were last heard of.
  unended INTEGER NOT NULL DEFAULT 0,
  script_chars INTEGER NOT NULL DEFAULT 0,
  result_chars INTEGER NOT NULL DEFAULT 0,
  returned_chars INTEGER NOT NULL DEFAULT 0,
  -- Of this row and its tools.
  bytes INTEGER NOT NULL DEFAULT ${TOTAL_BYTES}
);

-- Calls that have ended, by the hour in which they were sent.
CREATE TABLE history_tool_hours (
  hour INTEGER NOT NULL,
  tool TEXT NOT NULL,
  calls INTEGER NOT NULL,
  failures INTEGER NOT NULL,
  total_ms INTEGER NOT NULL,
  max_ms INTEGER NOT NULL,
  PRIMARY KEY (hour, tool)
) WITHOUT ROWID;

CREATE TRIGGER hour_added AFTER INSERT ON history_hours BEGIN
  UPDATE history_size SET totals_bytes = totals_bytes + new.bytes;
END;
CREATE TRIGGER tool_hour_added AFTER INSERT ON history_tool_hours BEGIN
  INSERT INTO history_hours (id) VALUES (new.hour) ON CONFLICT DO NOTHING;
  UPDATE history_hours SET bytes = bytes + ${TOTAL_BYTES} + octet_length(new.tool) WHERE id = new.hour;
  UPDATE history_size SET totals_bytes = totals_bytes + ${TOTAL_BYTES} + octet_length(new.tool);
END;
CREATE TRIGGER hour_deleted AFTER DELETE ON history_hours BEGIN
  DELETE FROM history_tool_hours WHERE hour = old.id;
  UPDATE history_size SET totals_bytes = totals_bytes - old.bytes;
END;

INSERT INTO history_hours (id, runs, failed, unended)
SELECT CAST(started_at / 3600000 AS INTEGER), count(*), sum(status = 'failed'), sum(status = 'running')
FROM history_runs GROUP BY 1;

INSERT INTO history_tool_hours
SELECT CAST((step ->> 'at') / 3600000 AS INTEGER), step ->> 'tool', count(*),
  sum(step ->> 'status' != 'done'), sum(step ->> 'durationMs'), max(step ->> 'durationMs')
FROM (SELECT step FROM history_steps WHERE write_status NOT NULL
      UNION ALL SELECT value -> 1 FROM history_reads, json_each(steps))
WHERE step ->> 'durationMs' NOT NULL AND step ->> 'code' IS NOT 'CANCELLED' GROUP BY 1, 2;`;

/** A file's `user_version` is how many of these it has had. Add to the end, and never edit one that is released. */
export const MIGRATIONS: readonly string[] = [RUNS, HISTORY, TOTALS];

/** Zero for a new file. Throws for one that must be left alone. */
export function versionOf(db: Connection): number {
  const [application, version, tables] = db.get<[number, number, number]>(
    "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id, pragma_user_version",
  )!;
  const blank = application === 0 && version === 0 && tables === 0;
  if (!blank && application !== APPLICATION_ID)
    throw new Error("it is another program's database. Choose another path");
  if (version > MIGRATIONS.length)
    throw new Error(
      `its schema is version ${version}, and this release knows up to ${MIGRATIONS.length}. Upgrade CodeCall, or choose another path`,
    );
  return version;
}

export function migrate(db: Connection): void {
  db.writing(() => {
    // Read under the lock, since another process may just have migrated it.
    for (const migration of MIGRATIONS.slice(versionOf(db))) db.exec(migration);
    db.exec(`PRAGMA application_id = ${APPLICATION_ID}; PRAGMA user_version = ${MIGRATIONS.length}`);
  });
}
