import type { JSX } from "preact";
import { MAX_ACTIVITY, type LogLine } from "../server/contract.ts";

export function LogList({ lines, empty }: { lines: readonly LogLine[]; empty: string }): JSX.Element {
  if (lines.length === 0) return <p class="empty">{empty}</p>;
  return (
    <ol class="logs" tabIndex={0} aria-label="Log lines">
      {lines.slice(0, MAX_ACTIVITY).map(({ level, text }) => (
        <li data-level={level}>
          <b>{level}</b>
          <span>{text}</span>
        </li>
      ))}
      {lines.length > MAX_ACTIVITY && <li class="more">Later lines are left out.</li>}
    </ol>
  );
}
