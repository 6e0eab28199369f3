import type { JSX } from "preact";
import type { RunStatus } from "../../src/contract.ts";

export const STATUSES: Record<RunStatus, { readonly word: string; readonly tone: string }> = {
  ok: { word: "OK", tone: "good" },
  failed: { word: "Failed", tone: "bad" },
  interrupted: { word: "Interrupted", tone: "bad" },
  paused: { word: "Paused", tone: "warn" },
  running: { word: "Running", tone: "quiet" },
  cancelled: { word: "Cancelled", tone: "quiet" },
};

export function StatusBadge({ status }: { status: RunStatus }): JSX.Element {
  const { word, tone } = STATUSES[status];
  return <span class={`badge ${tone}`}>{word}</span>;
}
