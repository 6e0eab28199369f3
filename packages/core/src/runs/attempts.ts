// Runs a script again and again until it ends or must wait for the client. An attempt that can go no further is ended,
// and the next one replays it, so a parked run holds nothing but its record.
import { CallsInFlight } from "../gate/calls-in-flight.js";
import { RunError } from "../journal/claim.js";
import { Matcher } from "../journal/matcher.js";
import { seekApproval, type ClientQuestion } from "./approvals.js";
import type { LostReplyWatch } from "./lost-replies.js";
import type { OpenRun } from "./open-runs.js";
import type { RunServices } from "./services.js";
import type { EndedAttempt, RunTask } from "./task.js";

const DIVERGED =
  "This time the script takes another path: it would send a new write, and then might not come to the ones that it " +
  "has already made, so the new one could repeat one of them with other arguments. It was not sent. Send `resume` " +
  "with an edited script that does only what `writes` shows is left.";

/** Throws a {@link RunError}. */
export async function runAttempts<Result>(
  services: RunServices,
  run: OpenRun,
  task: RunTask<Result>,
  watch: LostReplyWatch | undefined,
): Promise<{ kind: "paused" } | ClientQuestion | (EndedAttempt<Result> & { matcher?: Matcher })> {
  const { record, request, calls } = run;
  const { key, head, journal } = record;
  const cleared = new Set<string>();
  for (;;) {
    const since = performance.now();
    const matcher = new Matcher(journal, head);
    const end = await task.attempt(head.request, { key, calls, replay: { head, journal, matcher, cleared } });
    if (end.kind === "ended") return { ...end, matcher };
    const cutShort = end.unproven.length > 0 ? await rehearse(services, run, task, end.unproven, cleared) : undefined;
    if (cutShort) return cutShort;
    head.spentMs += performance.now() - since;
    if (end.unproven.length > 0) continue;
    await watch?.check(end.held.map(({ entry }) => entry));
    const next = await seekApproval(services, request, record, end.held);
    if (next !== "answered") return next === "paused" ? { kind: "paused" } : next;
  }
}

/**
 * Adds to `cleared` the new writes after which the script still reaches all its finished ones, or throws. Gives the
 * attempt's end if a limit or a cancellation stopped it first, which says nothing of the script's path.
 */
async function rehearse<Result>(
  services: RunServices,
  { record, request }: OpenRun,
  task: RunTask<Result>,
  unproven: readonly string[],
  cleared: Set<string>,
): Promise<EndedAttempt<Result> | undefined> {
  const { key, head } = record;
  const journal = record.journal.copy();
  const replay = { head, journal, matcher: new Matcher(journal, head), cleared: new Set<string>(), rehearsal: true };
  const calls = new CallsInFlight(services, request, { journal });
  const end = await task.attempt(head.request, { key, calls, replay }).finally(() => calls.abort());
  if (replay.matcher.due.size === 0 && unproven.some((each) => replay.cleared.has(each))) {
    for (const each of replay.cleared) cleared.add(each);
    return undefined;
  }
  if (end.kind === "ended" && end.stopped && "code" in end.outcome && end.outcome.code !== "RUN_DIVERGED") return end;
  throw new RunError("RUN_DIVERGED", DIVERGED);
}
