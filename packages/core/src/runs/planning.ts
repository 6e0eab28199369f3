// Works out what a script would do: an attempt on a copy of the journal, in which reads are sent and every write gives
// a placeholder. Nothing of it is kept, so the real attempt makes those reads again.
import { CallsInFlight } from "../gate/calls-in-flight.js";
import { PlanDraft } from "../gate/plan-draft.js";
import { Matcher, type Findings } from "../journal/matcher.js";
import type { RunRecord } from "../journal/run-record.js";
import type { EngineRequest } from "../model/request.js";
import type { Plan } from "./plan.js";
import type { RunServices } from "./services.js";
import type { EndedAttempt, RunTask } from "./task.js";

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
