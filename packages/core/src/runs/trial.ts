import { CallsInFlight } from "../gate/calls-in-flight.js";
import type { PlanDraft } from "../gate/plan-draft.js";
import type { Replay } from "../gate/run.js";
import { Matcher, type Findings } from "../journal/matcher.js";
import type { OpenRun } from "./open-runs.js";
import type { RunServices } from "./services.js";
import type { AttemptEnd, RunTask } from "./task.js";

/** One attempt on a copy of the journal, in which no write is sent. It is a rehearsal, unless it has a `plan` to fill. */
export async function attemptOnCopy<Result>(
  services: RunServices,
  { record, request }: Pick<OpenRun, "record" | "request">,
  task: RunTask<Result>,
  { findings, plan }: { findings: Findings; plan?: PlanDraft },
): Promise<{ end: AttemptEnd<Result>; replay: Replay }> {
  const { key, head } = record;
  const journal = record.journal.copy();
  const matcher = new Matcher(journal, head, findings);
  const replay = { head, journal, matcher, cleared: new Set<string>(), rehearsal: true, plan };
  const calls = new CallsInFlight(services, request, { journal });
  const end = await task.attempt(head.request, { key, calls, replay }).finally(() => calls.abort());
  return { end, replay };
}
