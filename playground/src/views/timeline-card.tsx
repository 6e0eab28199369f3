import { Card } from "#ui/card.tsx";
import { Lane } from "#ui/lane.tsx";
import { counted, number } from "#ui/text.ts";
import type { JSX } from "preact";
import { MAX_ACTIVITY } from "../server/contract.ts";
import { activity } from "../state/server.ts";
import { toRows, type TimelineRow } from "./timeline.ts";

const NOT_SENT: readonly TimelineRow["kind"][] = ["replayed", "declined"];

export function TimelineCard(): JSX.Element {
  const { events } = activity.value;
  const rows = toRows(events.slice(0, MAX_ACTIVITY));
  const spanMs = Math.max(1, ...rows.map(({ startMs, durationMs = 0 }) => startMs + durationMs));
  const count = (kind: TimelineRow["kind"]): number => rows.filter((row) => row.kind === kind).length;
  const parts = [
    counted(count("call"), "call"),
    ...NOT_SENT.filter(count).map((kind) => `${number(count(kind))} ${kind}`),
    counted(events.filter(({ lone }) => !lone).length, "audit event"),
  ];
  const totals = rows.length > 0 && events.length <= MAX_ACTIVITY && <span class="muted end">{parts.join(", ")}</span>;
  return (
    <Card title="Timeline" aside={totals}>
      {rows.length === 0 ? (
        <p class="empty">Tool calls and audit events appear here.</p>
      ) : (
        <ol class="timeline" tabIndex={0} aria-label="Calls and audit events">
          {rows.map(({ kind, label, detail, tone, startMs, durationMs }) => (
            <li class={`${NOT_SENT.includes(kind) ? "replay" : kind} ${tone}`}>
              <span class="label">{label}</span>
              <Lane startMs={startMs} durationMs={durationMs} spanMs={spanMs} />
              <span class="time">
                {NOT_SENT.includes(kind)
                  ? kind
                  : `${durationMs === undefined ? `at ${number(startMs)}` : number(durationMs)} ms`}
              </span>
              {detail && <small>{detail}</small>}
            </li>
          ))}
          {events.length > MAX_ACTIVITY && <li class="more">Later events are left out.</li>}
        </ol>
      )}
    </Card>
  );
}
