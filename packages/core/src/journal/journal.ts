// What a run's calls were, and how each ended.
import { StopError } from "../model/errors.js";
import type { Failure } from "../model/failure.js";
import { CallResult } from "./call-result.js";

export interface JournalEntry {
  readonly seq: number;
  /** A digest of the tool and the canonical arguments. Entries with one key are its occurrences, in order. */
  readonly key: string;
  readonly tool: string;
  /** Set for a write: enough of its input for a model to tell it from the others. */
  readonly write?: { readonly input: unknown; readonly idempotent?: true };
  /** For a write: which of the identical ones it is, for its idempotency key. Default 0. */
  readonly nth?: number;
  /** Set for a write whose script draws random numbers, until the run's seed changes. */
  random?: true;
  /** The latest resume in which the script made or reached the call. */
  epoch?: number;
  readonly at: number;
  state: "unsent" | "unknown" | "done" | "failed" | "dropped";
  /** Set when the script was given a failure that is to be replayed. */
  failure?: Failure;
  result?: CallResult;
  /** Only release 0.1.0 sets `asked`. */
  approval?: "asked" | "granted";
  /** An unknown write from before a resume, which bars every further call like it. */
  inherited?: boolean;
}

/** The place of a reply in the order that the script got them, and the time on its clock. Stored as `moment:<key>`. */
export type ReplySlot = readonly [seq: number, at: number];

/** What a run did with one key of `store` and `load`. Stored as `value:<key>`. */
export interface ValueUse {
  /** The JSON that its first `load` gave, or the empty string for none. */
  readonly loaded?: string;
  /** A digest of what it last stored. */
  readonly stored?: string;
}

/** What a person said of a call that the script has not come to since. Those for one call are stored as `answers:<key>`. */
export type CallAnswer = "allow" | "APPROVAL_DECLINED" | "APPROVAL_UNAVAILABLE";

/** Whether the entry is a write that was done, or may have been. */
export function mayHaveWritten({ write, state }: JournalEntry): boolean {
  return write !== undefined && (state === "done" || state === "unknown");
}

const MAX_ENTRIES = 50_000;
/** Reads cannot use up the room of writes, whose results cannot be fetched again. */
const ROOM_CHARS = { reads: 32 * 1024 * 1024, writes: 16 * 1024 * 1024 };

export class Journal {
  readonly entries: JournalEntry[] = [];
  readonly replies = new Map<string, ReplySlot>();
  readonly values = new Map<string, ValueUse>();
  readonly #changedValues = new Set<string>();
  readonly #answers = new Map<string, CallAnswer[]>();
  readonly #changedAnswers = new Set<string>();
  readonly #room = { ...ROOM_CHARS };
  readonly #changed = new Set<JournalEntry | string>();
  #nextReply = 0;

  /** `fields` are those that {@link Journal.takeChanges} gave. */
  constructor(fields: Record<string, string> = {}) {
    for (const [name, text] of Object.entries(fields)) {
      if (name.startsWith("moment:")) {
        const slot: ReplySlot = JSON.parse(text);
        this.replies.set(name.slice("moment:".length), slot);
        this.#nextReply = Math.max(this.#nextReply, slot[0] + 1);
      } else if (name.startsWith("value:")) {
        this.values.set(name.slice("value:".length), JSON.parse(text));
      } else if (name.startsWith("answers:")) {
        if (text !== "[]") this.#answers.set(name.slice("answers:".length), JSON.parse(text));
      } else if (name.startsWith("call:")) {
        const { result, ...entry } = JSON.parse(text);
        this.entries.push({ ...entry, result: result && this.#fit(entry, new CallResult(result)) });
      }
    }
    this.entries.sort((a, b) => a.seq - b.seq);
  }

  /**
   * Makes failed calls due to be sent again. An unchanged script keeps a failure that it retried with effect, so
   * that it takes the same path; an edited one may no longer retry, and meets the effect first.
   */
  resume(unchanged: boolean): void {
    const effective = new Set<string>();
    for (const entry of this.entries.toReversed()) {
      const retried = unchanged && entry.failure !== undefined && effective.has(entry.key);
      if (entry.state === "unknown")
        this.update(entry, { inherited: true, failure: retried ? entry.failure : undefined });
      if (entry.state === "done" || entry.state === "unknown") effective.add(entry.key);
      else if (!retried && entry.approval !== "granted") this.drop(entry);
    }
    // A call that was refused is asked about again, since the person may want it now.
    for (const [key, answers] of this.#answers)
      this.#setAnswers(
        key,
        answers.filter((answer) => answer === "allow"),
      );
    // While nothing rests on a value that was loaded, the script may as well have the latest.
    if (this.entries.some(mayHaveWritten) || [...this.values.values()].some(({ stored }) => stored)) return;
    for (const key of this.values.keys()) this.noteValue(key, { loaded: undefined });
  }

  /** Whether any write's outcome is unknown. An idempotent one is settled by a like one that is done. */
  get inDoubt(): boolean {
    const unknown = this.entries.filter(({ write, state }) => write && state === "unknown");
    if (unknown.length === 0) return false;
    const done = new Set(this.entries.filter(({ state }) => state === "done").map(({ key }) => key));
    return unknown.some(({ write, key }) => !write?.idempotent || !done.has(key));
  }

  get nextSeq(): number {
    return (this.entries.at(-1)?.seq ?? -1) + 1;
  }

  get isFull(): boolean {
    return this.nextSeq >= MAX_ENTRIES;
  }

  /** One that can be changed without changing this one. */
  copy(): Journal {
    const copy = new Journal();
    for (const entry of this.entries) copy.entries.push({ ...entry });
    for (const [key, slot] of this.replies) copy.replies.set(key, slot);
    for (const [key, use] of this.values) copy.values.set(key, use);
    for (const [key, answers] of this.#answers) copy.#answers.set(key, [...answers]);
    Object.assign(copy.#room, this.#room);
    copy.#nextReply = this.#nextReply;
    return copy;
  }

  add(call: Omit<JournalEntry, "seq" | "state">): JournalEntry {
    const seq = this.nextSeq;
    if (this.isFull) throw new StopError("RUN_FULL", `A run records at most ${MAX_ENTRIES} calls. Split the work.`);
    const entry: JournalEntry = { ...call, seq, state: "unsent" };
    this.entries.push(entry);
    this.#changed.add(entry);
    return entry;
  }

  update(
    entry: JournalEntry,
    change: Partial<Pick<JournalEntry, "state" | "failure" | "approval" | "inherited" | "epoch" | "random">>,
  ): void {
    this.#changed.add(Object.assign(entry, change));
  }

  /** Takes a call that had no effect, or a read, out of the matching. */
  drop(entry: JournalEntry): void {
    this.#room.reads += entry.result?.size ?? 0;
    entry.result = undefined;
    this.update(entry, { state: "dropped" });
  }

  /** A read whose result there is no room for is simply sent again. */
  complete(entry: JournalEntry, result: CallResult): void {
    entry.result = this.#fit(entry, result);
    if (entry.result) this.update(entry, { state: "done" });
    else
      this.update(entry, entry.write ? { state: "done", failure: { code: "RESULT_NOT_KEPT" } } : { state: "unsent" });
  }

  recordReply(key: string, at: number): void {
    if (this.replies.size >= 2 * MAX_ENTRIES) return;
    this.replies.set(key, [this.#nextReply++, at]);
    this.#changed.add(key);
  }

  noteValue(key: string, change: ValueUse): void {
    this.values.set(key, { ...this.values.get(key), ...change });
    this.#changedValues.add(key);
  }

  get hasAnswers(): boolean {
    return this.#answers.size > 0;
  }

  /** How many calls a person has allowed that the script has not come to. */
  get unusedApprovals(): number {
    return [...this.#answers.values()].flat().filter((answer) => answer === "allow").length;
  }

  addAnswer(key: string, answer: CallAnswer): void {
    const answers = this.#answers.get(key) ?? [];
    answers.push(answer);
    this.#setAnswers(key, answers);
  }

  /** Whatever has been allowed and is not done is then asked about again. */
  revokeApprovals(): void {
    for (const key of this.#answers.keys()) this.#setAnswers(key, []);
    for (const entry of this.entries)
      if (entry.approval === "granted" && entry.state !== "done") this.update(entry, { approval: undefined });
  }

  /** Each answer serves one call, and identical calls get theirs in order. */
  takeAnswer(key: string): CallAnswer | undefined {
    const answers = this.#answers.get(key);
    const answer = answers?.shift();
    if (answers) this.#setAnswers(key, answers);
    return answer;
  }

  /** The fields that have changed since the last call, and the entries among them. */
  takeChanges(): { fields: Record<string, string>; entries: JournalEntry[] } {
    const fields: Record<string, string> = {};
    for (const changed of this.#changed) {
      if (typeof changed === "string") {
        fields[`moment:${changed}`] = JSON.stringify(this.replies.get(changed));
      } else {
        const { result, ...entry } = changed;
        const json = JSON.stringify(entry);
        fields[`call:${entry.seq}`] = result ? `${json.slice(0, -1)},"result":${result.raw}}` : json;
      }
    }
    for (const key of this.#changedValues) fields[`value:${key}`] = JSON.stringify(this.values.get(key));
    this.#changedValues.clear();
    for (const key of this.#changedAnswers) fields[`answers:${key}`] = JSON.stringify(this.#answers.get(key) ?? []);
    this.#changedAnswers.clear();
    const entries = [...this.#changed].filter((changed) => typeof changed !== "string");
    this.#changed.clear();
    return { fields, entries };
  }

  #setAnswers(key: string, answers: CallAnswer[]): void {
    if (answers.length > 0) this.#answers.set(key, answers);
    else this.#answers.delete(key);
    this.#changedAnswers.add(key);
  }

  #fit({ write }: JournalEntry, result: CallResult): CallResult | undefined {
    const [kind, size] = [write ? "writes" : "reads", result.size] as const;
    if (size > this.#room[kind]) return undefined;
    this.#room[kind] -= size;
    return result;
  }
}
