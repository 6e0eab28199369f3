// Runs a script again and again until it ends or must wait for the client. An attempt that can go no further is ended,
// and the next one replays it, so a parked run holds nothing but its record.
import { RunError } from "../journal/claim.js";
import { mayHaveWritten } from "../journal/journal.js";
import { Matcher, type Findings } from "../journal/matcher.js";
import { seekApproval, type ClientQuestion, type Paused } from "./approvals.js";
import type { LostReplyWatch } from "./lost-replies.js";
import type { OpenRun } from "./open-runs.js";
import { workOutPlan } from "./planning.js";
import type { RunServices } from "./services.js";
import type { EndedAttempt, RunTask } from "./task.js";
import { attemptOnCopy } from "./trial.js";

const DIVERGED =
  "This time the script takes another path: it would send a new write, and then might not come to the ones that it " +
  "has already made, so the new one could repeat one of them with other arguments, or reuse its random values. It was " +
  "not sent. Send an edited script, without `resume`, that does only what `writes` shows is left.";

/** Throws a {@link RunError}. */
export async function runAttempts<Result>(
  services: RunServices,
  run: OpenRun,
  task: RunTask<Result>,
  watch: LostReplyWatch | undefined,
): Promise<Paused | ClientQuestion | (EndedAttempt<Result> & { matcher?: Matcher })> {
  const { record, request, calls } = run;
  const { key, head, journal } = record;
  const cleared = new Set<string>();
  const findings: Findings = { suspects: new Map(), abandoned: new Set() };
  for (;;) {
    const since = performance.now();
    const matcher = new Matcher(journal, head, findings);
    const end = await task.attempt(head.request, { key, calls, replay: { head, journal, matcher, cleared } });
    if (end.kind === "ended") {
      if (end.stopped || matcher.trailingStaleReads.length === 0 || !("value" in end.outcome))
        return { ...end, matcher };
      // Old reads were replayed for the sake of writes that the script never came to. Its answer needs new ones.
      await calls.awaitWrites(request.signal);
      for (const entry of matcher.trailingStaleReads) journal.drop(entry);
      for (const { seq } of matcher.unmatched) findings.abandoned.add(seq);
    } else if (end.unproven.length > 0) {
      const cutShort = await rehearse(services, run, task, end.unproven, { cleared, findings });
      if (cutShort) return cutShort;
    }
    head.spentMs += performance.now() - since;
    if (end.kind === "ended" || end.unproven.length > 0) continue;
    await watch?.check(end.held.map(({ entry }) => entry));
    const isPlanned = services.settings.approvals?.plan && !task.isOneCall;
    const planned = isPlanned ? await workOutPlan(services, run, task, findings) : undefined;
    if (planned && request.signal.aborted) continue;
    await watch?.check(planned?.plan.calls.map(({ entry }) => entry) ?? []);
    const next = await seekApproval(services, run, end.held, planned?.plan);
    if (next !== "answered") return next;
  }
}

/**
 * Adds to `cleared` the new writes after which the script still reaches all its finished ones, or gives the run new
 * random numbers if that is all it lacks, or throws. Gives the attempt's end if a limit or a cancellation stopped it
 * first, which says nothing of the script's path.
 */
async function rehearse<Result>(
  services: RunServices,
  run: OpenRun,
  task: RunTask<Result>,
  unproven: readonly string[],
  { cleared, findings }: { cleared: Set<string>; findings: Findings },
): Promise<EndedAttempt<Result> | undefined> {
  const { record } = run;
  const { end, replay } = await attemptOnCopy(services, run, task, { findings });
  const { matcher } = replay;
  if (matcher.due.size === 0 && unproven.some((each) => replay.cleared.has(each))) {
    for (const each of replay.cleared) cleared.add(each);
    return undefined;
  }
  if (end.kind === "ended" && end.stopped && "code" in end.outcome && end.outcome.code !== "RUN_DIVERGED") return end;
  if (end.kind !== "ended" || !("value" in end.outcome) || !needsOnlyNewSeed(record, matcher, findings))
    throw new RunError("RUN_DIVERGED", DIVERGED);
  record.reseed();
  findings.suspects.clear();
  return undefined;
}

/** Whether the rehearsed script reached no write that needs the old random numbers, and repeated none. */
function needsOnlyNewSeed({ journal }: OpenRun["record"], { due }: Matcher, { suspects }: Findings): boolean {
  const random = journal.entries.filter((entry) => entry.random && mayHaveWritten(entry));
  return due.size > 0 && due.size === random.length && [...due].every(({ seq }) => suspects.get(seq) === "random");
}
