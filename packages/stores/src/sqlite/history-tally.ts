import type { HistoryUpdate } from "#core/stores";
import type { Connection } from "./connection.js";

export const HOUR_MS = 3_600_000;

export function hourOf(time: number): number {
  return Math.floor(time / HOUR_MS);
}

type RunCounts = Record<"runs" | "failed" | "unended" | "script" | "results" | "returned", number>;
type CallCounts = Record<"hour" | "calls" | "failures" | "totalMs" | "maxMs", number> & { readonly tool: string };

/** What a batch of updates adds to the totals, so that it costs one statement for an hour and one for each tool. */
export class Tally {
  readonly #hours = new Map<number, RunCounts>();
  readonly #tools = new Map<string, CallCounts>();

  /** `before` is the run's status until this update, and undefined for a new run. */
  add({ status, steps }: HistoryUpdate, startedAt: number, before: string | undefined): void {
    if (status !== before) {
      const counts = this.#runsAt(startedAt);
      counts.runs += Number(before === undefined);
      counts.failed += Number(status === "failed") - Number(before === "failed");
      counts.unended += Number(status === "running") - Number(before === "running");
    }
    for (const step of steps) {
      if (step.kind === "end" && step.chars) {
        const counts = this.#runsAt(startedAt);
        for (const kind of ["script", "results", "returned"] as const) counts[kind] += step.chars[kind];
      }
      // A write comes twice, and has a duration once it has ended. A call that was cut short says nothing of its tool.
      if (step.kind !== "call" || step.durationMs === undefined || step.code === "CANCELLED") continue;
      const counts = this.#callsAt(step.at, step.tool);
      counts.calls++;
      counts.failures += Number(step.status !== "done");
      counts.totalMs += step.durationMs;
      counts.maxMs = Math.max(counts.maxMs, step.durationMs);
    }
  }

  /** In the caller's transaction. */
  store(db: Connection): void {
    for (const [hour, { runs, failed, unended, script, results, returned }] of this.#hours) {
      // A run may outlast its hour's row, and must not then take away what was never added.
      db.run(
        `INSERT INTO history_hours (id, runs, failed, unended, script_chars, result_chars, returned_chars)
         VALUES (?1, ?2, max(0, ?3), max(0, ?4), ?5, ?6, ?7)
         ON CONFLICT DO UPDATE SET runs = runs + ?2, failed = max(0, failed + ?3), unended = max(0, unended + ?4),
           script_chars = script_chars + ?5, result_chars = result_chars + ?6, returned_chars = returned_chars + ?7`,
        hour,
        runs,
        failed,
        unended,
        script,
        results,
        returned,
      );
    }
    for (const { hour, tool, calls, failures, totalMs, maxMs } of this.#tools.values()) {
      db.run(
        `INSERT INTO history_tool_hours VALUES (?1, ?2, ?3, ?4, ?5, ?6)
         ON CONFLICT DO UPDATE SET calls = calls + ?3, failures = failures + ?4, total_ms = total_ms + ?5,
           max_ms = max(max_ms, ?6)`,
        hour,
        tool,
        calls,
        failures,
        totalMs,
        maxMs,
      );
    }
  }

  #runsAt(time: number): RunCounts {
    const hour = hourOf(time);
    let counts = this.#hours.get(hour);
    if (!counts)
      this.#hours.set(hour, (counts = { runs: 0, failed: 0, unended: 0, script: 0, results: 0, returned: 0 }));
    return counts;
  }

  #callsAt(time: number, tool: string): CallCounts {
    const hour = hourOf(time);
    const key = `${hour} ${tool}`;
    let counts = this.#tools.get(key);
    if (!counts) this.#tools.set(key, (counts = { hour, tool, calls: 0, failures: 0, totalMs: 0, maxMs: 0 }));
    return counts;
  }
}
