// What a run's calls were and how each ended. It guarantees that a write which was done, or may have been done, is
// never handed out for sending again. It assumes that the gate marks a write unknown before it sends it.
import { Answer } from "../gate/answer.js";
import { Breach } from "../gate/breach.js";
import type { Failure } from "../gate/failure.js";

export interface Entry {
  readonly seq: number;
  /** A digest of the tool and the canonical arguments. Entries with one key are its occurrences, in order. */
  readonly key: string;
  readonly tool: string;
  /** Set for a write: enough of its input for a model to tell it from the others. */
  readonly write?: { readonly input: unknown };
  readonly at: number;
  state: "unsent" | "unknown" | "done" | "failed" | "dropped";
  /** Set when the script was given a failure that is to be replayed. */
  failure?: Failure;
  answer?: Answer;
  approval?: "asked" | "granted";
  /** An unknown write from before a resume, which bars every further call like it. */
  inherited?: boolean;
}

/** The place of a reply in the order that the script got them, and the time on its clock. */
export type Moment = readonly [seq: number, at: number];

const MAX_ENTRIES = 50_000;
/** Reads cannot use up the room of writes, whose results cannot be fetched again. */
const ROOM_CHARS = { reads: 32 * 1024 * 1024, writes: 16 * 1024 * 1024 };

export class Journal {
  readonly entries: Entry[] = [];
  readonly moments = new Map<string, Moment>();
  readonly #room = { ...ROOM_CHARS };
  readonly #changed = new Set<Entry | string>();
  #untaken = new Map<string, Entry[]>();
  #barred = new Set<string>();
  #nextMoment = 0;

  /** `fields` are those that {@link Journal.takeChanges} gave. */
  constructor(fields: Record<string, string> = {}) {
    for (const [name, text] of Object.entries(fields)) {
      if (name.startsWith("moment:")) {
        const moment: Moment = JSON.parse(text);
        this.moments.set(name.slice("moment:".length), moment);
        this.#nextMoment = Math.max(this.#nextMoment, moment[0] + 1);
      } else if (name.startsWith("call:")) {
        const { result, ...entry } = JSON.parse(text);
        this.entries.push({ ...entry, answer: result && this.#fit(entry, new Answer(result)) });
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
      else if (!retried && entry.approval !== "granted") this.update(entry, { state: "dropped" });
    }
  }

  /** Starts the matching over, for a script that runs from its first line. */
  rewind(): void {
    this.#untaken = new Map();
    this.#barred = new Set();
    for (const entry of this.entries.toReversed()) {
      if (entry.approval === "asked") this.update(entry, { approval: undefined });
      if (entry.state === "unknown" && (entry.inherited || !entry.failure)) this.#barred.add(entry.key);
      if (entry.state !== "dropped" && !this.#untaken.get(entry.key)?.push(entry))
        this.#untaken.set(entry.key, [entry]);
    }
  }

  /** The next recorded occurrence of a call. */
  take(key: string): Entry | undefined {
    return this.#untaken.get(key)?.pop();
  }

  /** Whether an earlier attempt may have made this very write. A script's own retry loop must not repeat it either. */
  bars(key: string): boolean {
    return this.#barred.has(key);
  }

  add(call: Pick<Entry, "key" | "tool" | "write" | "at">): Entry {
    const seq = (this.entries.at(-1)?.seq ?? -1) + 1;
    if (seq >= MAX_ENTRIES) throw new Breach("RUN_FULL", `A run records at most ${MAX_ENTRIES} calls. Split the work.`);
    const entry: Entry = { ...call, seq, state: "unsent" };
    this.entries.push(entry);
    this.#changed.add(entry);
    return entry;
  }

  update(entry: Entry, change: Partial<Pick<Entry, "state" | "failure" | "approval" | "inherited">>): void {
    this.#changed.add(Object.assign(entry, change));
  }

  /** A read whose result there is no room for is simply sent again. */
  complete(entry: Entry, answer: Answer): void {
    entry.answer = this.#fit(entry, answer);
    if (entry.answer) this.update(entry, { state: "done" });
    else
      this.update(entry, entry.write ? { state: "done", failure: { code: "RESULT_NOT_KEPT" } } : { state: "unsent" });
  }

  mark(key: string, at: number): void {
    if (this.moments.size >= 2 * MAX_ENTRIES) return;
    this.moments.set(key, [this.#nextMoment++, at]);
    this.#changed.add(key);
  }

  /** The fields that have changed since the last call. */
  takeChanges(): Record<string, string> {
    const fields: Record<string, string> = {};
    for (const changed of this.#changed) {
      if (typeof changed === "string") {
        fields[`moment:${changed}`] = JSON.stringify(this.moments.get(changed));
      } else {
        const { answer, ...entry } = changed;
        const json = JSON.stringify(entry);
        fields[`call:${entry.seq}`] = answer ? `${json.slice(0, -1)},"result":${answer.raw}}` : json;
      }
    }
    this.#changed.clear();
    return fields;
  }

  #fit({ write }: Entry, answer: Answer): Answer | undefined {
    const [kind, size] = [write ? "writes" : "reads", answer.size] as const;
    if (size > this.#room[kind]) return undefined;
    this.#room[kind] -= size;
    return answer;
  }
}
