// Works out what a script would do: an attempt on a copy of the journal, in which reads are sent and every write gives
// a placeholder. Nothing of it is kept, so the real attempt makes those reads again.
import { PlanDraft } from "../gate/plan-draft.js";
import type { Findings } from "../journal/matcher.js";
import type { OpenRun } from "./open-runs.js";
import type { Plan } from "./plan.js";
import type { RunServices } from "./services.js";
import type { EndedAttempt, RunTask } from "./task.js";
import { attemptOnCopy } from "./trial.js";

export async function workOutPlan<Result>(
  services: RunServices,
  run: Pick<OpenRun, "record" | "request">,
  task: RunTask<Result>,
  findings: Findings = { suspects: new Map(), abandoned: new Set() },
): Promise<{ plan: Plan; end: EndedAttempt<Result> }> {
  const draft = new PlanDraft();
  const { end } = await attemptOnCopy(services, run, task, { findings: structuredClone(findings), plan: draft });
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
