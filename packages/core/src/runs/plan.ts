// Works out what a script would do: an attempt on a copy of the journal, in which reads are sent and every write gives
// a placeholder. Nothing of it is kept, so the real attempt makes those reads again.
import type { HeldCall } from "../gate/approval.js";
import { CallsInFlight } from "../gate/calls-in-flight.js";
import { PlanDraft } from "../gate/plan.js";
import { Matcher, type Findings } from "../journal/matcher.js";
import type { RunRecord } from "../journal/run-record.js";
import type { EngineRequest } from "../model/request.js";
import type { RunServices } from "./services.js";
import type { EndedAttempt, RunTask } from "./task.js";

const MAX_TOOLS = 12;

export interface Plan {
  readonly calls: PlanDraft["calls"];
  /** Whether the script may go on to calls that are not in it. */
  readonly partial: boolean;
  /** Whether that is because a step of the script failed. */
  readonly failed: boolean;
  /** Sentences for a person. None holds text of the script's own, which could pose as ours. */
  readonly notes: readonly string[];
}

/** What a dry run gives. */
export interface PlanReport {
  /** Such as `move_file, 200 times`. */
  readonly summary: string;
  /** The writes, and the reads that need approval, with their arguments as the tool would get them. */
  readonly calls: readonly { readonly tool: string; readonly input: unknown; readonly needsApproval?: true }[];
  /** Set when there are more calls than are listed. */
  readonly callCount?: number;
  /** Set when the script may go on to calls that are not in the plan. `notes` says why. */
  readonly partial?: true;
  readonly notes?: readonly string[];
  /** The failure at which a partial plan ends. */
  readonly error?: { readonly message: string; readonly code?: string };
}

export async function workOutPlan<Result>(
  services: RunServices,
  { record, request }: { record: RunRecord; request: EngineRequest },
  task: RunTask<Result>,
  findings: Findings = { suspects: new Map(), abandoned: new Set() },
): Promise<{ plan: Plan; end: EndedAttempt<Result> }> {
  const { key, head } = record;
  const journal = record.journal.copy();
  const draft = new PlanDraft();
  const matcher = new Matcher(journal, head, structuredClone(findings));
  const replay = { head, journal, matcher, cleared: new Set<string>(), rehearsal: true, plan: draft };
  const calls = new CallsInFlight(services, request, { journal });
  const end = await task.attempt(head.request, { key, calls, replay }).finally(() => calls.abort());
  if (end.kind !== "ended") throw new Error("A call waited in a plan");
  const partial = "code" in end.outcome;
  const notes = [
    partial && `This plan is partial. ${whyPartial(draft)}`,
    draft.earlyReads > 0 &&
      `${draft.earlyReads} read(s) were made as if the calls before them had not been, so the real run may take another path.`,
  ];
  const plan = { calls: draft.calls, partial, failed: partial && !draft.cut };
  return { plan: { ...plan, notes: notes.filter((note) => typeof note === "string") }, end };
}

function whyPartial({ cut }: PlanDraft): string {
  if (!cut) return "A later step of the script failed, perhaps only because these calls have not been made.";
  if (cut.by === "waiting") return "The script then waits for something to change.";
  return `The script then reads the result of one of these calls${cut.line ? `, on line ${cut.line}` : ""}.`;
}

/** Such as `create_directory, once; move_file, 200 times`. */
export function summarize(calls: readonly HeldCall[]): string {
  const counts = new Map<string, number>();
  for (const { entry } of calls) counts.set(entry.tool, (counts.get(entry.tool) ?? 0) + 1);
  const parts = [...counts].map(([tool, count]) => `${tool}, ${count === 1 ? "once" : `${count} times`}`);
  const more = parts.length > MAX_TOOLS ? [`and ${parts.length - MAX_TOOLS} more tools`] : [];
  return [...parts.slice(0, MAX_TOOLS), ...more].join("; ");
}

/** Lists the first calls, whole, for as long as they fit in `maxChars`. */
export function reportPlan({ calls, partial, notes }: Plan, maxChars: number, error: PlanReport["error"]): PlanReport {
  const all = calls.map(({ entry, call, needsApproval }) => ({
    tool: entry.tool,
    input: call.input,
    ...(needsApproval && { needsApproval }),
  }));
  let length = 0;
  const listed = all.filter((call) => (length += JSON.stringify(call).length) <= maxChars);
  return {
    summary: summarize(calls) || "no write",
    calls: listed,
    ...(listed.length < all.length && { callCount: all.length }),
    ...(partial && { partial }),
    ...(notes.length > 0 && { notes }),
    ...(error && { error }),
  };
}
