import type { HistoryStep, RunFilter, RunHistory, RunStatus, RunSummary } from "#core/stores";
import type { Connection } from "./connection.js";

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
const MATCHING = `started_at BETWEEN ?2 AND ?3 AND (?4 IS NULL OR instr(?4, '"' || ${STATUS} || '"'))
  AND (?5 IS NULL OR tools GLOB ?5 AND EXISTS (SELECT 1 FROM json_each(tools) WHERE value GLOB ?6))`;

/** SQLite merges the index's two halves as it goes, and stops at the limit. */
const LIST = `SELECT ${SUMMARY} FROM history_runs WHERE has_writes = 0 AND ${MATCHING}
  UNION ALL SELECT ${SUMMARY} FROM history_runs WHERE has_writes = 1 AND ${MATCHING}
  ORDER BY started_at DESC, id DESC LIMIT ?7`;

export function listRuns(db: Connection, filter: RunFilter = {}): RunSummary[] {
  const { since = -Infinity, until = Infinity, statuses, tool, limit = DEFAULT_LIMIT } = filter;
  return db
    .all<SummaryRow>(
      LIST,
      Date.now(),
      since,
      until,
      statuses && JSON.stringify(statuses),
      tool === undefined ? undefined : `*${globOf(JSON.stringify(tool))}*`,
      tool && globOf(tool),
      limit > 0 ? Math.min(Math.floor(limit), Number.MAX_SAFE_INTEGER) : 0,
    )
    .map(summaryOf);
}

export function getRun(db: Connection, id: string): RunHistory | undefined {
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
