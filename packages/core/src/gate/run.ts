import type { Journal } from "../journal/journal.js";
import type { Matcher } from "../journal/matcher.js";
import type { RunHead } from "../journal/run-record.js";
import type { CallsInFlight } from "./calls-in-flight.js";
import type { PlanDraft } from "./plan-draft.js";

/** What an attempt is given of its run. */
export interface Run {
  /** Safe to show: the run's id cannot be had from it. */
  readonly key: string;
  readonly calls: CallsInFlight;
  /** Undefined when nothing could resume the run. */
  readonly replay: Replay | undefined;
}

export interface Replay {
  readonly head: RunHead;
  readonly journal: Journal;
  readonly matcher: Matcher;
  /** The keys of the new writes that may go ahead of finished ones: a rehearsal has shown that they replace none. */
  readonly cleared: Set<string>;
  /**
   * Set when the attempt only shows whether the script, if its new writes succeed, still reaches its finished ones. It
   * has a copy of the journal, sends no write, and adds those that it would have sent to `cleared`.
   */
  readonly rehearsal?: boolean;
  /** Set, with `rehearsal`, when the attempt goes on to the end instead, and lists the calls that it does not send. */
  readonly plan?: PlanDraft;
}
