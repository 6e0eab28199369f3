// One run, told for an operator: what needs a person first, then what was asked for, then what happened.
import type { HistoryStep, RunDetails, RunStatus } from "#gateway";
import { counted, nameOf, oneLine, quotedLines, timeOf } from "./terminal-text.js";

type Step<Kind extends HistoryStep["kind"]> = Extract<HistoryStep, { kind: Kind }>;
/** What kind of step it is, its headline, and its details by label. */
type Entry = [kind: string, headline: string, details?: Record<string, string | undefined>];

const STATUS_NOTES: Partial<Record<RunStatus, string>> = {
  interrupted: "its process ended while it was running",
};

const REQUESTS: Record<Step<"request">["how"], string> = {
  started: "started",
  resumed: "resumed",
  edited: "resumed with an edited script",
  answered: "went on with an answer",
};

const ASKED = { client: "the client's user", app: "the app", console: "the console" } as const;

const APPROVALS: Record<Step<"approval">["step"], (who: string | undefined, calls: string) => string> = {
  requested: (who, calls) => (who ? `asked ${who} about ${calls}` : `needed for ${calls}`),
  unavailable: (who, calls) => `${who ? `${who} could not` : "nobody could"} be asked about ${calls}`,
  allow: (who, calls) => `${who ? `${who} ` : ""}allowed ${calls}`,
  "allow-tool": (who, calls) => `${who ? `${who} ` : ""}allowed further calls of the same tools, and ${calls}`,
  decline: (who, calls) => `${who ? `${who} ` : ""}declined ${calls}`,
};

export function describeRun(run: RunDetails): string {
  return [overview(run), unknownWrites(run), ...scripts(run), timeline(run)]
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join("\n"))
    .join("\n\n");
}

/** The reads that were sent, and whose steps the store has dropped to stay within its size. */
export function droppedReadsOf({ reads, steps }: RunDetails): number {
  return Math.max(0, reads - steps.filter((step) => step.kind === "call" && !step.write).length);
}

function overview(run: RunDetails): string[] {
  const note = STATUS_NOTES[run.status];
  return [
    `Run      ${nameOf(run.id)}, by ${nameOf(run.metaTool)}`,
    `Caller   ${run.caller === undefined ? "(not named)" : nameOf(run.caller)}`,
    `Started  ${timeOf(run.startedAt)}`,
    `Updated  ${timeOf(run.updatedAt)}`,
    `Outcome  ${run.status}${note ? `: ${note}` : ""}`,
    ...(run.error ? [`Error    ${failureOf(run.error)}`] : []),
    `Calls    ${counted(run.reads, "read")}, ${counted(run.writes, "write")}`,
  ];
}

function unknownWrites({ steps, status }: RunDetails): string[] {
  const writes = steps.filter((step) => step.kind === "call" && step.write && step.status === "unknown");
  if (writes.length === 0) return [];
  const advice =
    status === "running"
      ? "the run is still going, so the answer may yet come"
      : "may have taken effect, so check before repeating";
  return [`${counted(writes.length, "UNKNOWN write")}: ${advice}`, ...stepLines(writes)];
}

function scripts({ steps, metaTool }: RunDetails): string[][] {
  return steps
    .flatMap((step) => (step.kind === "request" && step.script !== undefined ? [{ ...step, text: step.script }] : []))
    .map(({ at, how, text }) => {
      const title = metaTool === "invoke" ? "Tool" : "Script";
      return [how === "edited" ? `${title}, as edited at ${timeOf(at)}` : title, ...quotedLines(text)];
    });
}

function timeline(run: RunDetails): string[] {
  const dropped = droppedReadsOf(run);
  const note = `  ${counted(dropped, "read")} ${dropped === 1 ? "is" : "are"} no longer kept`;
  return ["Timeline (UTC)", ...stepLines(run.steps, run.startedAt), ...(dropped > 0 ? [note] : [])];
}

/** A step shows only its time of day. Given the run's start, a line names each later day. */
function stepLines(steps: readonly HistoryStep[], startedAt?: number): string[] {
  return steps.flatMap((step, index) => {
    const [day = "", clock = ""] = new Date(step.at).toISOString().slice(0, -1).split("T");
    const newDay = startedAt !== undefined && !timeOf(steps[index - 1]?.at ?? startedAt).startsWith(day);
    const [kind, headline, details = {}] = entryOf(step);
    const margin = " ".repeat(clock.length + 4);
    return [
      ...(newDay ? [`  ${day}`] : []),
      `  ${clock}  ${kind.padEnd(8)}  ${headline}`,
      ...Object.entries(details).flatMap(([label, text]) =>
        text === undefined ? [] : [`${margin}${label.padStart(8)}  ${oneLine(text)}`],
      ),
    ];
  });
}

function entryOf(step: HistoryStep): Entry {
  switch (step.kind) {
    case "request":
      return ["request", REQUESTS[step.how], { input: step.input }];
    case "call":
      return callEntry(step);
    case "approval": {
      const calls = `${counted(step.callCount, "call")}: ${step.tools.map(nameOf).join(", ")}`;
      return ["approval", APPROVALS[step.step](step.asked && ASKED[step.asked], calls)];
    }
    case "end": {
      const replayed = step.replayed ? `, with ${counted(step.replayed, "call")} replayed and not sent again` : "";
      return ["end", step.status + replayed, { error: step.error && failureOf(step.error), result: step.sample }];
    }
  }
}

function callEntry({ tool, write, input, status, code, durationMs, sample }: Step<"call">): Entry {
  const outcome = [
    status === "unknown" ? "UNKNOWN" : status,
    code !== undefined && `(${nameOf(code)})`,
    durationMs !== undefined && `after ${Math.round(durationMs)} ms`,
  ];
  return [
    write ? "write" : "read",
    `${nameOf(tool)} ${outcome.filter(Boolean).join(" ")}`,
    { input, [status === "done" ? "result" : "error"]: sample },
  ];
}

function failureOf({ code, message }: NonNullable<RunDetails["error"]>): string {
  return `${nameOf(code)}: ${oneLine(message)}`;
}
