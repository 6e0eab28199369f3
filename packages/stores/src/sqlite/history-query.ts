import { setImmediate } from "node:timers/promises";
import type { HistoryStep, RunFilter, RunDetails, RunStatus, RunSummary } from "#core/stores";
import type { Connection } from "./connection.js";
import { textSearch } from "./history-search.js";

const DEFAULT_LIMIT = 50;

/** In both queries, ?1 is the time. */
const STATUS = "iif(status = 'running' AND alive_until < ?1, 'interrupted', status)";
const SUMMARY = `id, run_id, meta_tool, caller, started_at, updated_at, ${STATUS}, error, tools, reads, writes, unknown_writes`;

type SummaryRow = [
  rowId: number,
  id: string,
  metaTool: string,
  caller: string | null,
  startedAt: number,
  updatedAt: number,
  status: RunStatus,
  error: string | null,
  tools: string,
  reads: number,
  writes: number,
  unknownWrites: number,
];

/** Matching the list's text first spares most rows the parsing of their JSON. */
const MATCHING = `started_at BETWEEN ?2 AND ?3 AND (started_at < ?8 OR id < ?9)
  AND (?4 IS NULL OR instr(?4, '"' || ${STATUS} || '"')) AND unknown_writes >= ?10
  AND (?5 IS NULL OR tools GLOB ?5 AND EXISTS (SELECT 1 FROM json_each(tools) WHERE value GLOB ?6))`;

/** SQLite merges the index's two halves as it goes, and stops at the limit. */
const byStart = (columns: string, where: string): string =>
  `SELECT ${columns} FROM history_runs WHERE has_writes = 0 AND ${where}
   UNION ALL SELECT ${columns} FROM history_runs WHERE has_writes = 1 AND ${where}
   ORDER BY started_at DESC, id DESC`;

const byIdPrefix = (where: string): string =>
  `SELECT ${SUMMARY} FROM history_runs WHERE run_id >= ?11 AND run_id < ?11 || char(1114111) AND ${where}
   ORDER BY started_at DESC, id DESC`;

/** Reading a run's text blocks the thread, so a search lets other work in after this many. */
const RUNS_AT_ONCE = 2000;
const SLICE_START = `${byStart("started_at, id", "started_at BETWEEN ?1 AND ?2")} LIMIT 1 OFFSET ${RUNS_AT_ONCE}`;

export async function listRuns(db: Connection, filter: RunFilter = {}): Promise<RunSummary[]> {
  const { since = -Infinity, statuses, tool, text, unknownWrites, idPrefix, after, limit = DEFAULT_LIMIT } = filter;
  const most = limit > 0 ? Math.min(Math.floor(limit), Number.MAX_SAFE_INTEGER) : 0;
  const afterRow = after && db.get<[number]>("SELECT id FROM history_runs WHERE run_id = ?", after.id)?.[0];
  const search = text ? textSearch(text, "?12", "?13") : undefined;
  // Both forms name ?11, since libsql refuses a value that has no place.
  const where = search ? `${MATCHING} AND ${search.condition}` : MATCHING;
  const sql = `${idPrefix === undefined ? byStart(SUMMARY, `?11 IS NULL AND ${where}`) : byIdPrefix(where)} LIMIT ?7`;
  const listBetween = (from: number, to: number, count: number): SummaryRow[] =>
    db.all<SummaryRow>(
      sql,
      Date.now(),
      from,
      to,
      statuses && JSON.stringify(statuses),
      tool === undefined ? undefined : `*${globOf(JSON.stringify(tool))}*`,
      tool && globOf(tool),
      count,
      after?.startedAt ?? Infinity,
      // If that run has been dropped, others of its millisecond come twice rather than never.
      afterRow ?? Infinity,
      unknownWrites ? 1 : 0,
      idPrefix,
      ...(search?.patterns ?? []),
    );

  const runs: RunSummary[] = [];
  for (let to = Math.min(filter.until ?? Infinity, after?.startedAt ?? Infinity); ;) {
    const from = (search && db.get<[number]>(SLICE_START, since, to)?.[0]) ?? since;
    for (const row of listBetween(from, to, most - runs.length)) runs.push(summaryOf(row));
    if (runs.length >= most || from === since) return runs;
    // Times are whole milliseconds.
    to = from - 1;
    await setImmediate();
  }
}

export function getRun(db: Connection, id: string): RunDetails | undefined {
  return db.reading(() => {
    const row = db.get<SummaryRow>(`SELECT ${SUMMARY} FROM history_runs WHERE run_id = ?2`, Date.now(), id);
    if (!row) return undefined;
    const placed = db
      .all<[string]>("SELECT steps FROM history_reads WHERE run = ?", row[0])
      .flatMap(([json]) => JSON.parse(json) as [position: number, step: HistoryStep][]);
    for (const [position, json] of db.all<[number, string]>(
      "SELECT position, step FROM history_steps WHERE run = ?",
      row[0],
    ))
      placed.push([position, JSON.parse(json)]);
    placed.sort((a, b) => a[1].at - b[1].at || a[0] - b[0]);
    return { ...summaryOf(row), steps: placed.map(([, step]) => step) };
  });
}

/** Leaves `*` as the only special character. */
function globOf(pattern: string): string {
  return pattern.replace(/[?[]/g, "[$&]");
}

function summaryOf(row: SummaryRow): RunSummary {
  const [, id, metaTool, caller, startedAt, updatedAt, status, error, tools, reads, writes, unknownWrites] = row;
  return {
    id,
    metaTool,
    ...(caller !== null && { caller }),
    startedAt,
    updatedAt,
    status,
    ...(error !== null && { error: JSON.parse(error) }),
    tools: JSON.parse(tools),
    reads,
    writes,
    unknownWrites,
  };
}
