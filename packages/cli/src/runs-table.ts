import type { RunSummary } from "#gateway";
import { nameOf, timeOf } from "./terminal-text.js";

const HEADINGS = ["ID", "STARTED", "STATUS", "META-TOOL", "CALLS", "WRITES", "TOOLS"];
const TOOLS_CHARS = 48;

export function tabulateRuns(runs: readonly RunSummary[]): string {
  const rows = [HEADINGS, ...runs.map(cellsOf)];
  const widths = HEADINGS.map((_, column) => rows.reduce((most, row) => Math.max(most, row[column]?.length ?? 0), 0));
  const pad = (cell: string, column: number): string => cell.padEnd(widths[column] ?? 0);
  return rows.map((row) => row.map(pad).join("  ").trimEnd()).join("\n");
}

function cellsOf({ id, startedAt, status, metaTool, reads, writes, unknownWrites, tools }: RunSummary): string[] {
  return [
    /^run_[\da-f]{8}/.exec(id)?.[0] ?? nameOf(id),
    timeOf(startedAt),
    status,
    nameOf(metaTool),
    String(reads + writes),
    unknownWrites > 0 ? `${writes} (${unknownWrites} UNKNOWN)` : String(writes),
    toolsCell(tools),
  ];
}

/** The first tool, those after it that fit, and a count of the rest. */
function toolsCell(tools: readonly string[]): string {
  const [first = "-", ...others] = tools.map(nameOf);
  const characters = [...first];
  let cell = characters.length > TOOLS_CHARS ? `${characters.slice(0, TOOLS_CHARS - 3).join("")}...` : first;
  for (const [index, name] of others.entries()) {
    if (`${cell}, ${name}`.length > TOOLS_CHARS) return `${cell}, +${others.length - index} more`;
    cell += `, ${name}`;
  }
  return cell;
}
