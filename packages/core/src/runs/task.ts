import type { HeldCall } from "../gate/call.js";
import type { Run } from "../gate/run.js";
import type { RunError } from "../journal/claim.js";
import type { RunInput } from "../journal/run-record.js";
import type { RunFailure } from "../model/history.js";
import type { ClientQuestion, Paused } from "./approvals.js";
import type { OpenRun } from "./open-runs.js";
import type { Plan } from "./plan.js";
import type { Receipt, RunProgress } from "./receipt.js";

/** What a meta-tool asks of a run. */
export interface RunTask<Result> {
  /** Stored with the run, which only this meta-tool can continue. */
  readonly metaTool: string;
  /** With `resume`, a field that is left out keeps its stored value. */
  readonly input: Partial<RunInput>;
  readonly resume?: string;
  /** Gives the plan, and sends no write. */
  readonly dryRun?: boolean;
  /** Set when there is no script, and so nothing to plan. */
  readonly isOneCall?: boolean;
  /** Stops the run that `resume` names, and starts nothing. */
  readonly cancel?: boolean;
  /** How long `resume` waits for a run that is in the background. */
  readonly waitMs?: number;
  /** Whether a first try that ends incomplete, or with a write in doubt, is kept for resuming. */
  readonly keepsIncomplete: boolean;
  /** Whether one that is not kept still lists its writes, if it failed or left one in doubt. */
  readonly listsWrites?: boolean;
  /** Called before the first attempt. `wasParked` is set for a run that has come back in order to ask the client. */
  onOpen?(run: OpenRun, wasParked: boolean): void;
  attempt(input: RunInput, run: Run): Promise<AttemptEnd<Result>>;
}

export type AttemptEnd<Result> =
  /** It can go no further. `unproven` has the keys of the new writes that wait for a rehearsal. */
  | { readonly kind: "waiting"; readonly held: readonly HeldCall[]; readonly unproven: readonly string[] }
  | EndedAttempt<Result>;

export interface EndedAttempt<Result> {
  readonly kind: "ended";
  /** Plain JSON, where the run may go into the background. */
  readonly result: Result;
  /** False for a failure, or a result that was cut. */
  readonly complete: boolean;
  readonly outcome: { readonly value: unknown } | RunFailure;
  /** Whether a limit or a cancellation ended it, which must stop its calls at once too. */
  readonly stopped: boolean;
}

export type RunEnd<Result> =
  /** `earlier` is set when the run ended in the background, and this request only fetches the result. */
  | { readonly kind: "ended"; readonly result: Result; readonly receipt?: Partial<Receipt>; readonly earlier?: true }
  | ClientQuestion
  /** No answer has come in time, or the client will ask no more questions in this request. */
  | (Paused & { readonly receipt: Receipt })
  /** A dry run. `result` is that of the script, whose writes gave placeholders. */
  | { readonly kind: "planned"; readonly plan: Plan; readonly result: Result }
  | Running
  | { readonly kind: "refused"; readonly error: RunError; readonly receipt?: Receipt };

export interface Running {
  readonly kind: "running";
  readonly runId: string;
  readonly progress: RunProgress;
}
