import { StopError } from "../model/errors.js";
import type { Call, HeldCall } from "./call.js";

/** The same read this often, with no new call of the plan between, is a wait for something that will not happen. */
const MAX_SAME_READS = 3;

/** What an attempt that sends no write finds that the script would do. */
export class PlanDraft {
  /** The calls that were not sent, in the script's order. */
  readonly calls: (HeldCall & { readonly needsApproval: boolean })[] = [];
  /** Reads that were sent after one of those, and so did not see its effect. */
  earlyReads = 0;
  /** Set when the script was stopped because it needs what a call that was not sent would do. */
  cut: { readonly by: "result"; readonly line?: number } | { readonly by: "waiting" } | undefined;
  readonly #reads = new Map<string | undefined, number>();
  #readSincePause = false;

  add(shown: HeldCall, needsApproval: boolean): void {
    this.calls.push({ ...shown, needsApproval });
    this.#reads.clear();
  }

  /** Throws a {@link StopError} if the script is polling. */
  noteRead({ entry }: Call): void {
    this.#readSincePause = true;
    if (this.calls.length === 0) return;
    this.earlyReads++;
    const count = (this.#reads.get(entry?.key) ?? 0) + 1;
    this.#reads.set(entry?.key, count);
    if (count <= MAX_SAME_READS) return;
    this.cut = { by: "waiting" };
    throw new StopError("RUN_DIVERGED", "The script waits for a call that a plan does not make.");
  }

  notePauseEnd(): void {
    this.#readSincePause = false;
  }

  /** A pause may be there to spare a server, so it is kept if a call has really been sent since the last. */
  get maySkipPause(): boolean {
    return !this.#readSincePause;
  }
}
