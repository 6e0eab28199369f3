import type { Connection } from "./connection.js";
import { HOUR_MS, hourOf } from "./history-tally.js";

export interface HistoryTotals {
  /** The hours in which runs started, oldest first. `failed` includes the runs that were interrupted. */
  readonly hours: readonly { readonly at: number; readonly runs: number; readonly failed: number }[];
  /** The calls that ended, other than by being cancelled. `failures` includes those whose outcome is unknown. */
  readonly tools: readonly {
    readonly tool: string;
    readonly calls: number;
    readonly failures: number;
    readonly meanMs: number;
    readonly maxMs: number;
  }[];
  /** Of scripts: the characters of their text, of the results that they got, and of their values and errors. */
  readonly chars: { readonly script: number; readonly results: number; readonly returned: number };
}

/** A run that has not ended and is not alive was interrupted. Only the hours that have such runs are looked into. */
const HOURS = `SELECT id, runs, min(runs, failed + iif(unended = 0, 0, max(0, unended - (
    SELECT count(*) FROM history_runs WHERE has_writes IN (0, 1)
      AND started_at >= history_hours.id * ${HOUR_MS} AND started_at < (history_hours.id + 1) * ${HOUR_MS}
      AND status = 'running' AND alive_until >= ?2
  )))) FROM history_hours WHERE id >= ?1 AND runs > 0 ORDER BY id`;

const TOOLS = `SELECT tool, sum(calls), sum(failures), total(total_ms) / sum(calls), max(max_ms)
  FROM history_tool_hours WHERE hour >= ? GROUP BY tool`;

const CHARS = "SELECT total(script_chars), total(result_chars), total(returned_chars) FROM history_hours WHERE id >= ?";

export function getTotals(db: Connection, since: number): HistoryTotals {
  const first = hourOf(since);
  return db.reading(() => {
    const [script, results, returned] = db.get<[number, number, number]>(CHARS, first)!;
    return {
      hours: db
        .all<[number, number, number]>(HOURS, first, Date.now())
        .map(([hour, runs, failed]) => ({ at: hour * HOUR_MS, runs, failed })),
      tools: db
        .all<[string, number, number, number, number]>(TOOLS, first)
        .map(([tool, calls, failures, meanMs, maxMs]) => ({ tool, calls, failures, meanMs, maxMs })),
      chars: { script, results, returned },
    };
  });
}
