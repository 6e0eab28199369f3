// A model that never got a run's reply does not know what was written, and sends the script again. This finds that run
// before the new one repeats a write. It assumes that a run's marks stay in the store until its reply has left.
// A run that has paused for approval is unanswered too: a chat's "Regenerate" drops the `paused` result.
import { RunError, askStore } from "../journal/claim.js";
import { mayHaveWritten, type JournalEntry } from "../journal/journal.js";
import { readRun, type RunRecord, type StoredRun } from "../journal/run-record.js";
import { isUnheard, type EngineRequest } from "../model/request.js";
import type { TrackingRunStore } from "../model/store.js";
import { isAtWork } from "./other-holders.js";
import { listWrites, listWritesBeforeQuestion, type Receipt } from "./receipt.js";
import type { RunServices } from "./services.js";

/**
 * Some clients time out without a word. The same script this much later, while the first is still going, is taken for
 * their retry. Sooner than that, it is taken for a caller who means it twice.
 */
const RETRY_AFTER_MS = 2000;

/** A run of the same caller that made writes, and whose reply never left. */
export interface LostRun {
  readonly key: string;
  readonly error: RunError;
  readonly receipt: Receipt;
}

/** Looks out for one request. */
export class LostReplyWatch {
  found: LostRun | undefined;
  #lookedForGivenUp = false;
  /** The runs that another process is known to be working on. */
  readonly #atWork = new Map<string, Promise<boolean>>();

  constructor(
    private readonly services: Pick<RunServices, "logger" | "openRuns"> & { readonly store: TrackingRunStore },
    private readonly request: EngineRequest,
    private readonly record: RunRecord,
    /** Whether the request resumes or answers its run, and does not start it. */
    private readonly continues: boolean,
  ) {}

  /** Throws a {@link RunError} if a lost run had the same script, or made one of these writes. */
  async check(entries: readonly JournalEntry[]): Promise<void> {
    const { services, request, record } = this;
    const marks = entries.flatMap((entry) => record.marksOf(entry));
    if (marks.length === 0) return;
    await services.openRuns.awaitSettled(request.caller.runOwner, record);
    const findOthers = async (): Promise<string[]> =>
      (await askStore(services, () => services.store.findMarked(marks))).filter((key) => key !== record.key);
    const marked = await findOthers();
    if (marked.length > 0) {
      const unanswered = await Promise.all(marked.map((key) => this.#isUnanswered(key)));
      // One that has been answered meanwhile has lost its marks.
      const stillMarked = unanswered.includes(true) ? await findOthers() : [];
      for (const key of marked.filter((key, index) => unanswered[index] && stillMarked.includes(key)))
        this.found ??= await this.#examine(key, entries);
    }
    this.found ??= this.#findGivenUp();
    if (this.found) throw this.found.error;
  }

  #findGivenUp(): LostRun | undefined {
    const { services, request, record } = this;
    const { face: metaTool, epoch } = record.head;
    const openedAt = services.openRuns.get(record.key)?.openedAt;
    const owner = request.caller.runOwner;
    if (this.#lookedForGivenUp || metaTool === "invoke" || epoch || owner === undefined || openedAt === undefined)
      return undefined;
    this.#lookedForGivenUp = true;
    const other = services.openRuns
      .waitingSince(owner, openedAt - RETRY_AFTER_MS)
      .find((run) => !run.toldOf && run.record.scriptMark === record.scriptMark);
    if (!other) return undefined;
    other.toldOf = true;
    return lostRunOf(other.record.key, other.record, "script", "is still going", other.record.id);
  }

  /** False for a run whose request is still waiting for it: two requests may mean the same thing twice. */
  async #isUnanswered(key: string): Promise<boolean> {
    const { services, request } = this;
    const local = services.openRuns.get(key);
    if (local && !local.ending) return local.request.detached || isUnheard(local.request);
    if (local) return local.closed.then(() => true);
    if ((await askStore(services, () => services.store.holdOf(key))).renewal === undefined) return true;
    if (!this.#atWork.has(key)) this.#atWork.set(key, this.#isAwaited(key, request.signal));
    return !(await this.#atWork.get(key));
  }

  async #isAwaited(key: string, signal: AbortSignal): Promise<boolean> {
    // A holder that was stalled may renew once more before it reads of the cancellation, so one sign is not enough.
    for (let signs = 0; signs < 2; signs++) {
      if (!(await isAtWork(this.services, key, signal))) return false;
      const head = (await this.#read(key))?.head;
      if (head?.cutOff || head?.background === "running") return false;
    }
    return true;
  }

  async #read(key: string): Promise<StoredRun | undefined> {
    return readRun(await askStore(this.services, () => this.services.store.read(key)));
  }

  async #examine(key: string, entries: readonly JournalEntry[]): Promise<LostRun | undefined> {
    const other = await this.#read(key);
    if (!other) return undefined;
    const { face: metaTool, request } = this.record.head;
    const made = other.journal.entries.filter(mayHaveWritten);
    const sameTool = other.head.face === metaTool;
    const sameScript = sameTool && metaTool !== "invoke" && other.head.request.script === request.script;
    // Of two paused runs with one script, each can be answered. Only a write that the other has made stops it.
    const byScript = sameScript && !(other.head.paused && this.continues);
    // A write that it only tried, and that failed, has left its mark too.
    if (!made.some((write) => byScript || entries.some((entry) => entry.key === write.key))) return undefined;
    const runId = sameTool && metaTool !== "invoke" ? other.head.id : undefined;
    return lostRunOf(key, other, sameScript ? "script" : "write", fateOf(other), runId);
  }
}

function fateOf({ head }: StoredRun): string {
  if (head.background === "running") return "went on in the background";
  return head.paused ? "made writes and then paused for approval" : "was cut off before you got its answer";
}

function lostRunOf(
  key: string,
  { head, journal }: StoredRun,
  same: string,
  what: string,
  runId: string | undefined,
): LostRun {
  const message =
    `An earlier request with the same ${same} ${what}. This one was stopped so as not to repeat its writes. ` +
    (runId ? "Send `resume` with this runId to go on from there" : "Check whether they are what you wanted") +
    ". If you send this request again, it starts afresh and repeats them.";
  const writes = head.paused ? listWritesBeforeQuestion(journal) : listWrites(journal);
  return { key, error: new RunError("RUN_INTERRUPTED", message), receipt: { runId, ...writes } };
}
