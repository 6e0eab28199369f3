// Questions that wait for a person, where any process on the store can show and answer them. Each is a record of its
// own in the run store, and never changes but for getting its one answer. So an answer that names a question counts
// for exactly the calls that were shown with it.
import { digest } from "../data/text.js";
import type { ApprovalInbox, Asked, OpenQuestion, QuestionSummary, InboxAnswer } from "../model/approval.js";
import { toApprovalAnswer } from "../model/approval.js";
import { isTracking, type TrackingRunStore } from "../model/store.js";
import { RunError, askStore, withRecord, type StorePlace } from "./claim.js";

/** The version of the record, whose fields are `question`, `calls` and `answer`, each JSON. */
const FORMAT_VERSION = 1;
/** On each question that has no answer. */
const OPEN_MARK = digest("open question", 32);

interface Head extends QuestionSummary {
  readonly version: number;
  /** A digest of whose share it takes. */
  readonly owner: string;
  /** How long the record lasts after each change, which is as long as its run. */
  readonly keepMs: number;
}

export interface GivenAnswer {
  /** Undefined when whoever was asked has failed to answer. */
  readonly verdict: InboxAnswer | undefined;
  readonly by: Asked;
}

/** Its methods throw a {@link RunError}. Only listing needs a store of our own. */
export class Questions {
  constructor(private readonly place: StorePlace) {}

  /** One that is not `listed` is in no inbox. `mark` is for {@link Questions.runWith}. */
  async post(
    { calls, ...summary }: OpenQuestion,
    { runOwner, listed, mark }: { runOwner: string | undefined; listed: boolean; mark: string },
  ): Promise<void> {
    const owner = digest(JSON.stringify(["questions", runOwner]), 32);
    const head: Head = { version: FORMAT_VERSION, ...summary, owner, keepMs: this.place.ttlMs };
    const fields = { question: JSON.stringify(head), calls: JSON.stringify(calls) };
    await withRecord(this.place, keyOf(summary.id), () => ({
      fields,
      marks: listed ? [OPEN_MARK, mark] : [mark],
      release: { owner, chars: sizeOf(fields), outcome: "keep" },
    }));
  }

  /** The id of a run whose open question was posted with this mark. */
  async runWith(mark: string): Promise<string | undefined> {
    const { store } = this.place;
    if (!isTracking(store)) return undefined;
    return askStore(this.place, async () => {
      const key = (await store.findMarked([mark])).at(-1);
      return key && openHeadOf(await store.read(key))?.runId;
    });
  }

  /** Its answer, or the question while it is open. Undefined once it has been withdrawn, or has expired unanswered. */
  async stateOf(id: string): Promise<GivenAnswer | OpenQuestion | undefined> {
    const fields = await this.#read(id);
    const head = openHeadOf(fields);
    return head ? { ...summaryOf(head), calls: JSON.parse(fields.calls ?? "[]") } : answerOf(fields);
  }

  async answerTo(id: string): Promise<GivenAnswer | "open" | undefined> {
    const fields = await this.#read(id);
    return openHeadOf(fields) ? "open" : answerOf(fields);
  }

  /** The first answer wins. */
  async answer(id: string, answer: GivenAnswer): ReturnType<ApprovalInbox["answer"]> {
    const before = await withRecord(this.place, keyOf(id), (fields) => {
      const head = headOf(fields);
      if (!head) return {};
      const release = { owner: head.owner, chars: sizeOf(fields), outcome: "unmark" } as const;
      return { fields: openHeadOf(fields) && { answer: JSON.stringify(answer) }, release };
    });
    return openHeadOf(before) ? "recorded" : answerOf(before) ? "answered" : "gone";
  }

  /** Gives the answer that it had by then, if any. */
  async withdraw(id: string): Promise<GivenAnswer | undefined> {
    const before = await withRecord(this.place, keyOf(id), (fields) => ({
      fields: fields.question ? { question: "", calls: "" } : undefined,
      release: { owner: "", chars: 0, outcome: "delete" },
    }));
    return answerOf(before);
  }

  #read(id: string): Promise<Record<string, string>> {
    const { place } = this;
    const { store } = place;
    return isTracking(store) ? askStore(place, () => store.read(keyOf(id))) : withRecord(place, keyOf(id), () => ({}));
  }
}

/**
 * The questions that wait in a store, for a page or a command of your own. Whoever can use it can approve any call,
 * so never offer it as a tool. Its methods reject while the store is down.
 *
 * @example
 * const inbox = approvalInbox(sqliteStore("data/codecall.db"));
 * for (const { id } of await inbox.list()) await inbox.answer(id, "decline");
 */
export function approvalInbox(store: TrackingRunStore): ApprovalInbox {
  // A store's failure reaches the caller, as the cause of the rejection.
  const logger = { error: () => undefined };
  let seen = new Map<string, Head | undefined>();
  return {
    async list() {
      const keys = await store.findMarked([OPEN_MARK]);
      const read = async (key: string): Promise<Head | undefined> => seen.get(key) ?? headOf(await store.read(key));
      const heads = await Promise.all(keys.map(read));
      seen = new Map(keys.map((key, index) => [key, heads[index]]));
      const open = heads.flatMap((head) => (head && head.expiresAt > Date.now() ? [summaryOf(head)] : []));
      return open.sort((a, b) => a.askedAt - b.askedAt);
    },
    async get(id) {
      const fields = await store.read(keyOf(id));
      const head = openHeadOf(fields);
      return head && { ...summaryOf(head), calls: JSON.parse(fields.calls ?? "[]") };
    },
    async answer(id, verdict) {
      const head = headOf(await store.read(keyOf(id)));
      if (!head) return "gone";
      const isCall = (index: number): boolean => Number.isInteger(index) && index >= 0 && index < head.callCount;
      if (!toApprovalAnswer(verdict) && !(Array.isArray(verdict) && verdict.every(isCall))) {
        throw new TypeError(
          `An answer is "allow", "allow-tool", "decline", or a list of the calls to allow, by index from 0 to ${head.callCount - 1}`,
        );
      }
      return new Questions({ store, logger, ttlMs: head.keepMs }).answer(id, { verdict, by: "console" });
    },
  };
}

function keyOf(id: string): string {
  return digest(JSON.stringify(["question", id]), 32);
}

function headOf({ question }: Record<string, string>): Head | undefined {
  const head: Head | undefined = question ? JSON.parse(question) : undefined;
  if (!head || head.version === FORMAT_VERSION) return head;
  throw new RunError(
    "RUN_UNREADABLE",
    `A question is stored in format ${head.version}, and this release reads ${FORMAT_VERSION}.`,
  );
}

function openHeadOf(fields: Record<string, string>): Head | undefined {
  const head = headOf(fields);
  return head && !fields.answer && head.expiresAt > Date.now() ? head : undefined;
}

function answerOf({ question, answer }: Record<string, string>): GivenAnswer | undefined {
  return question && answer ? JSON.parse(answer) : undefined;
}

function summaryOf({ version: _version, owner: _owner, keepMs: _keepMs, ...summary }: Head): QuestionSummary {
  return summary;
}

function sizeOf(fields: Record<string, string>): number {
  return Object.values(fields).reduce((sum, text) => sum + text.length, 0);
}
