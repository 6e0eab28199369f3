import type { HistoryStep, HistoryUpdate } from "#core/stores";
import type { Connection } from "./connection.js";
import type { Tally } from "./history-tally.js";

/** About what a row takes beside its texts, with its entries in the indexes. */
const RUN_BYTES = 160;
const ROW_BYTES = 60;

type RunRow = [
  id: number,
  tools: string,
  error: string | null,
  nextPosition: number,
  startedAt: number,
  status: string,
];
type Placed = [position: number, step: HistoryStep];

interface StepRow {
  readonly position: number;
  readonly writeStatus: string | null;
  readonly bytes: number;
  readonly json: string;
}

/** Stores one update, in the caller's transaction. Gives the bytes by which the history has grown. */
export function appendUpdate(db: Connection, update: HistoryUpdate, tally: Tally): number {
  const stored = db.get<RunRow>(
    "SELECT id, tools, error, next_position, started_at, status FROM history_runs WHERE run_id = ?",
    update.id,
  );
  const [storedId, storedTools, storedError, firstPosition = 0, storedStart, storedStatus] = stored ?? [];
  // A run's first update may come at its end.
  const startedAt = storedStart ?? update.steps.reduce((earliest, step) => Math.min(earliest, step.at), update.at);
  tally.add(update, startedAt, storedStatus);
  const { reads, rows } = split(update.steps, firstPosition);

  const called = new Set<string>(storedTools ? JSON.parse(storedTools) : []);
  for (const step of update.steps) if (step.kind === "call") called.add(step.tool);
  const tools = JSON.stringify([...called]);
  const error = update.error && JSON.stringify(update.error);

  const added = { writes: 0, unknownWrites: 0, bytes: bytesOf(tools, error) - bytesOf(storedTools, storedError) };
  const count = (sign: 1 | -1, writeStatus: string | null, bytes: number): void => {
    if (writeStatus !== null) added.writes += sign;
    if (writeStatus === "unknown") added.unknownWrites += sign;
    added.bytes += sign * bytes;
  };
  for (const [stepId, row] of rows) {
    count(1, row.writeStatus, row.bytes);
    const sql = "SELECT write_status, bytes FROM history_steps WHERE run = ? AND step_id = ?";
    const replaced = stored && db.get<[string | null, number]>(sql, storedId, stepId);
    if (replaced) count(-1, ...replaced);
  }
  if (!stored) added.bytes += RUN_BYTES + bytesOf(update.id, update.id, update.caller);

  const state = [update.at, update.aliveUntil, update.status, error, tools, firstPosition + update.steps.length];
  const counts = [reads.length, added.writes, added.unknownWrites, added.bytes];
  let id = storedId;
  if (id === undefined) {
    id = db.run(
      `INSERT INTO history_runs (updated_at, alive_until, status, error, tools, next_position, reads, writes,
         unknown_writes, bytes, run_id, meta_tool, caller, started_at, has_writes)
       VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
      ...state,
      ...counts,
      update.id,
      update.metaTool,
      update.caller,
      startedAt,
      Math.sign(added.writes),
    );
  } else {
    db.run(
      `UPDATE history_runs SET updated_at = ?, alive_until = ?, status = ?, error = ?, tools = ?, next_position = ?,
         reads = reads + ?, writes = writes + ?, unknown_writes = unknown_writes + ?, bytes = bytes + ? WHERE id = ?`,
      ...state,
      ...counts,
      id,
    );
    // Apart, since setting an indexed column rewrites the index even when the value is the same.
    if (added.writes > 0) db.run("UPDATE history_runs SET has_writes = 1 WHERE id = ? AND has_writes = 0", id);
  }

  for (const [stepId, { position, writeStatus, bytes, json }] of rows)
    db.run(
      `INSERT INTO history_steps VALUES (?1, ?2, ?3, ?4, ?5, ?6)
       ON CONFLICT DO UPDATE SET write_status = ?4, bytes = ?5, step = ?6`,
      id,
      stepId,
      position,
      writeStatus,
      bytes,
      json,
    );
  return added.bytes + appendReads(db, id, reads);
}

/** Reads are never replaced and are dropped first, so they share a row. Each other step has its own, by its id. */
function split(steps: readonly HistoryStep[], firstPosition: number): { reads: Placed[]; rows: Map<string, StepRow> } {
  const reads: Placed[] = [];
  const rows = new Map<string, StepRow>();
  for (const [index, step] of steps.entries()) {
    if (step.kind === "call" && !step.write) {
      reads.push([firstPosition + index, step]);
      continue;
    }
    const json = JSON.stringify(step);
    rows.set(step.id, {
      position: rows.get(step.id)?.position ?? firstPosition + index,
      writeStatus: step.kind === "call" ? step.status : null,
      bytes: ROW_BYTES + bytesOf(json, step.id, step.id),
      json,
    });
  }
  return { reads, rows };
}

function appendReads(db: Connection, run: number, reads: readonly Placed[]): number {
  if (reads.length === 0) return 0;
  const json = JSON.stringify(reads);
  const bytes = ROW_BYTES + bytesOf(json);
  db.run("INSERT INTO history_reads (run, bytes, steps) VALUES (?, ?, ?)", run, bytes, json);
  return bytes;
}

function bytesOf(...texts: (string | null | undefined)[]): number {
  return texts.reduce((sum, text) => sum + (text ? Buffer.byteLength(text) : 0), 0);
}
