// Questions that wait for a person, where any process on the store can show and answer them. Each is a record of its
// own in the run store, and never changes but for getting its one answer. So an answer that names a question counts
// for exactly the calls that were shown with it.
import { digest } from "../data/text.js";
import type { ApprovalInbox, Asked, OpenQuestion, QuestionSummary, Verdict } from "../model/approval.js";
import { toApprovalAnswer } from "../model/approval.js";
import type { Logger } from "../model/logger.js";
import { isTracking, type RunStore, type TrackingRunStore } from "../model/store.js";
import { RunError, askStore, withRecord } from "./claim.js";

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
  readonly verdict: Verdict;
  readonly by: Asked;
}

/** Its methods throw a {@link RunError}. Only listing needs a store of our own. */
export class Questions {
  constructor(private readonly place: { readonly store: RunStore; readonly logger: Pick<Logger, "error"> }) {}

  async post({ calls, ...summary }: OpenQuestion, runOwner: string | undefined, keepMs: number): Promise<void> {
    const owner = digest(JSON.stringify(["questions", runOwner]), 32);
    const head: Head = { version: FORMAT_VERSION, ...summary, owner, keepMs };
    const fields = { question: JSON.stringify(head), calls: JSON.stringify(calls) };
    await withRecord({ ...this.place, ttlMs: keepMs }, keyOf(summary.id), () => ({
      fields,
      marks: [OPEN_MARK],
      release: { owner, chars: sizeOf(fields), outcome: "keep" },
    }));
  }

  /** `gone` for one that has been withdrawn, or has expired without an answer. */
  async stateOf(id: string, keepMs: number): Promise<GivenAnswer | "open" | "gone"> {
    const { store } = this.place;
    const fields = isTracking(store)
      ? await askStore(this.place, () => store.read(keyOf(id)))
      : await withRecord({ ...this.place, ttlMs: keepMs }, keyOf(id), () => ({}));
    if (fields.answer && fields.question) return JSON.parse(fields.answer);
    return openHeadOf(fields) ? "open" : "gone";
  }

  /** The first answer wins. */
  async answer(id: string, answer: GivenAnswer, keepMs: number): ReturnType<ApprovalInbox["answer"]> {
    const before = await withRecord({ ...this.place, ttlMs: keepMs }, keyOf(id), (fields) => {
      const head = headOf(fields);
      if (!head) return {};
      const release = { owner: head.owner, chars: sizeOf(fields), outcome: "unmark" } as const;
      return { fields: openHeadOf(fields) && { answer: JSON.stringify(answer) }, release };
    });
    return openHeadOf(before) ? "recorded" : before.answer && before.question ? "answered" : "gone";
  }

  /** Gives the answer that it had by then, if any. */
  async withdraw(id: string, keepMs: number): Promise<GivenAnswer | undefined> {
    const { question, answer } = await withRecord({ ...this.place, ttlMs: keepMs }, keyOf(id), (fields) => ({
      fields: fields.question ? { question: "", calls: "" } : undefined,
      release: { owner: "", chars: 0, outcome: "delete" },
    }));
    return question && answer ? JSON.parse(answer) : undefined;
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
  const questions = new Questions({ store, logger: { error: () => undefined } });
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
      return questions.answer(id, { verdict, by: "console" }, head.keepMs);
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

function summaryOf({ version: _version, owner: _owner, keepMs: _keepMs, ...summary }: Head): QuestionSummary {
  return summary;
}

function sizeOf(fields: Record<string, string>): number {
  return Object.values(fields).reduce((sum, text) => sum + text.length, 0);
}
