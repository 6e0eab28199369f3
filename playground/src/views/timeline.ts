import type { TimelineEvent } from "../server/contract.ts";

/** One audit event, or the two that open and close a tool call. Times count from the first event. */
export interface TimelineRow {
  /** Only a `call` was sent to its tool. */
  readonly kind: "call" | "replayed" | "declined" | "event";
  readonly label: string;
  readonly detail: string;
  readonly tone: "good" | "bad" | "warn" | "quiet";
  readonly startMs: number;
  /** Undefined for what takes no time, and for a call that is under way. */
  readonly durationMs: number | undefined;
}

/** Fields that tell a reader nothing, or nothing that the page does not show already. */
const OMITTED = ["scriptHash", "scriptLength", "run", "toolCallCount"];

export function toRows(events: readonly TimelineEvent[]): TimelineRow[] {
  const origin = Date.parse(events[0]?.timestamp ?? "");
  const rows: TimelineRow[] = [];
  const underWay = new Map<string, number>();
  for (const { type, data, timestamp, executionId, durationMs } of events) {
    const label = type.replace("codecall:", "");
    const startMs = Date.parse(timestamp) - origin;
    if (!label.startsWith("tool:call:")) {
      const tone = data.blocked === false ? "warn" : data.success === false ? "bad" : toneOf(label);
      rows.push({ kind: "event", label, detail: describe(data), tone, startMs, durationMs: undefined });
      continue;
    }
    const key = `${executionId} ${String(data.callDepth)}`;
    const row = { kind: "call", label: String(data.toolName), startMs, durationMs, tone: toneOf(label) } as const;
    const opened = underWay.get(key);
    if (type === "codecall:tool:call:start") {
      underWay.set(key, rows.push({ ...row, detail: "" }) - 1);
    } else if (type === "codecall:tool:call:replayed") {
      // A person's refusal reaches the script from the journal too, though no call was ever made.
      const code = String(data.errorCode ?? "");
      const kind = code.startsWith("APPROVAL_") ? "declined" : "replayed";
      rows.push({ ...row, kind, detail: code, tone: code ? "bad" : "quiet" });
    } else if (opened !== undefined) {
      rows[opened] = { ...row, startMs: rows[opened]?.startMs ?? startMs, detail: String(data.errorCode ?? "") };
      underWay.delete(key);
    }
  }
  return rows;
}

function toneOf(label: string): TimelineRow["tone"] {
  if (/^security|failure|timeout|declined|unavailable/.test(label)) return "bad";
  if (/requested|paused/.test(label)) return "warn";
  return /success|granted|performed/.test(label) ? "good" : "quiet";
}

function describe(data: TimelineEvent["data"]): string {
  const shown = Object.entries(data).filter(([key, value]) => !OMITTED.includes(key) && value !== undefined);
  return shown.map(([key, value]) => `${key}: ${String(value)}`).join(" · ");
}
