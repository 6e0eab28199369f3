// A run as it is stored: its script, its journal and, for one that ended in the background, its result.
import { digest, randomHex } from "../data/text.js";
import type { RunRelease } from "../model/store.js";
import { Claim, RunError, type RunPlace } from "./claim.js";
import { Journal, mayHaveWritten, type JournalEntry } from "./journal.js";
import type { Epochs } from "./matcher.js";

/** The version of the stored fields: `head`, `call:<seq>`, `moment:<key>`, `value:<key>`, `answers:<key>` and `result`. A reader skips others. */
const FORMAT_VERSION = 1;
const SOON_MS = 5;

/** What a run needs in order to start again. */
export interface RunInput {
  readonly script: string;
  readonly allowedTools?: readonly string[];
  readonly deadlineMs?: number;
  /** Whether the model asked for it to run in the background. */
  readonly background?: boolean;
  /** The script's `input`, where it has one. */
  readonly input?: unknown;
  /** Whatever else the meta-tool that started the run needs. */
  readonly options?: unknown;
}

export interface RunHead extends Epochs {
  readonly version: number;
  /** The meta-tool that started the run, and alone can continue it. The format fixes the field's name. */
  readonly face: string;
  /** For a later request that is told of this run. */
  id?: string;
  seed: readonly number[];
  readonly startedAt: number;
  request: RunInput;
  /** The part of the deadline that earlier attempts have used. Waiting for a person uses none. */
  spentMs: number;
  /** Tools that a person has allowed for the rest of the run. */
  allowedTools: string[];
  /** Questions put to the client since the model last sent the run. */
  rounds: number;
  /** The open question. */
  question?: {
    /** Set when it is in the store too. */
    readonly id?: string;
    /** Set when an agent SDK is to ask it. */
    readonly ticket?: string;
    /** In the order in which they are shown. */
    readonly calls: readonly (readonly [key: string, tool: string])[];
    readonly askedAt: number;
    readonly planned?: true;
    /** Set once a result has given the run's id. */
    told?: true;
  };
  /** The keys of calls that a person has picked out of a question to decline. The run does not ask about them again. */
  struckOut?: string[];
  /** The `seq` of the latest write, or -1, when reads were last made afresh after an answer. */
  rereadAfter?: number;
  /** The `seq` of the last call whose result is older than a slow answer. */
  agedThrough?: number;
  /** The latest resume in which a plan was answered. */
  plannedIn?: number;
  /** What the answer to the open question must carry. */
  nonce?: string;
  /** `running` once its request has been answered ahead of it, and `parked` if it then needed the client's user. */
  background?: "running" | "parked";
  /** Set when the request that holds it has been cancelled, though its process may still be winding it up. */
  cutOff?: true;
  /** Set from when it pauses for approval until a request goes on with it, or cancels it. */
  paused?: true;
}

export interface StoredRun {
  readonly head: RunHead;
  readonly journal: Journal;
}

export function newRunId(): string {
  return `run_${randomHex(32)}`;
}

export function newSeed(): number[] {
  return [...crypto.getRandomValues(new Int32Array(4))];
}

/** The owner is part of the key, so to anyone else the id names nothing. Safe to log: the id cannot be had from it. */
export function runKeyOf(owner: string | undefined, id: string): string {
  return digest(JSON.stringify([owner, id]), 32);
}

/** Undefined when there is no such run. Throws a {@link RunError} for one that cannot be read. */
export function readRun(fields: Record<string, string>): StoredRun | undefined {
  if (fields.head === undefined) return undefined;
  try {
    const head: RunHead = JSON.parse(fields.head);
    if (head.version === FORMAT_VERSION) return { head, journal: new Journal(fields) };
    throw new RunError(
      "RUN_UNREADABLE",
      `The run is stored in format ${head.version}, and this server reads ${FORMAT_VERSION}.`,
    );
  } catch (error) {
    if (error instanceof RunError) throw error;
    throw new RunError("RUN_UNREADABLE", "The stored run is damaged, so it cannot be continued. Nothing was run.");
  }
}

export class RunRecord implements StoredRun {
  readonly key: string;
  /** The JSON of how it ended in the background, or the empty string. */
  result = "";
  // Both are set by `start` and `open`.
  head!: RunHead;
  journal!: Journal;
  readonly #claim: Claim;
  /** The length of each stored field, with its name. */
  readonly #sizes = new Map<string, number>();
  readonly #marked = new Set<string>();
  #scriptMark: { of: RunInput; mark: string } | undefined;
  #unwritten: { fields: Record<string, string>; marks: string[] } = { fields: {}, marks: [] };
  #written = { head: "", result: "" };
  #soon: ReturnType<typeof setTimeout> | undefined;
  #writing: Promise<unknown> = Promise.resolve();

  private constructor(
    private readonly place: RunPlace,
    readonly id: string,
  ) {
    this.key = runKeyOf(place.owner, id);
    this.#claim = new Claim(place, this.key, () => this.saveLater());
  }

  static start(place: RunPlace, id: string, metaTool: string, request: RunInput): RunRecord {
    const record = new RunRecord(place, id);
    const seed = newSeed();
    const counters = { spentMs: 0, allowedTools: [], rounds: 0 };
    record.head = { version: FORMAT_VERSION, face: metaTool, id, seed, startedAt: Date.now(), request, ...counters };
    record.journal = new Journal();
    return record;
  }

  /** Claims a stored run. Undefined while another request holds it. Throws a {@link RunError}. */
  static async open(place: RunPlace, id: string, metaTool: string): Promise<RunRecord | undefined> {
    const record = new RunRecord(place, id);
    const fields = await record.#claim.take();
    if (!fields) return undefined;
    record.#measure(fields);
    try {
      const stored = readRun(fields);
      if (stored && stored.head.face !== metaTool)
        throw new RunError(
          "RUN_NOT_FOUND",
          `This run was started by ${stored.head.face}, and only that can go on with it. Nothing was run.`,
        );
      if (!stored) {
        const advice = "Nothing was run. Check what the run already did before you send its writes again.";
        throw new RunError("RUN_NOT_FOUND", `There is no such run, or it has expired. ${advice}`);
      }
      record.head = { ...stored.head, id };
      record.journal = stored.journal;
      record.result = record.#written.result = fields.result ?? "";
      return record;
    } catch (error) {
      await record.close("keep");
      throw error;
    }
  }

  /** Whether anyone else can know of the run. */
  get stored(): boolean {
    return this.#claim.held;
  }

  /** Stores what has changed, and claims the run first if it is new. Throws a {@link RunError}. */
  save(): Promise<void> {
    this.#soon = void clearTimeout(this.#soon);
    const saved = this.#writing.then(() => this.#write());
    this.#writing = saved.catch(() => undefined); // The caller gets the failure; the next write only waits its turn.
    return saved;
  }

  /** Saves where a failure needs no answer: what is unwritten is kept, and the next write is refused without it. */
  saveLater(): void {
    if (this.stored) this.save().catch(() => undefined);
  }

  /** The next write often follows at once, and one step then stores both. Until then a crash leaves this one unknown. */
  saveSoon(): void {
    if (this.stored) this.#soon ??= setTimeout(() => this.saveLater(), SOON_MS);
  }

  /** What a later request that sends this write, or the same script, would look for. */
  marksOf({ key, write }: JournalEntry): string[] {
    const { owner } = this.place;
    if (owner === undefined || !write || (write.idempotent && this.head.face === "invoke")) return [];
    return write.idempotent ? [this.scriptMark] : [this.scriptMark, digest(JSON.stringify([owner, key]), 32)];
  }

  /** The same for two runs of one owner, meta-tool, script and input. */
  get scriptMark(): string {
    const { face, request } = this.head;
    if (this.#scriptMark?.of !== request)
      this.#scriptMark = {
        of: request,
        mark: digest(JSON.stringify([this.place.owner, face, request.script, request.input]), 32),
      };
    return this.#scriptMark.mark;
  }

  /** For an edited script that is not to get the random numbers that earlier writes hold. */
  reseed(): void {
    this.head.seed = newSeed();
    for (const entry of this.journal.entries.filter(({ random }) => random)) {
      if (entry.state === "unsent") this.journal.drop(entry);
      this.journal.update(entry, { random: undefined });
    }
  }

  /** Never rejects. */
  async close(outcome: RunRelease["outcome"]): Promise<void> {
    if (this.#soon) this.saveLater();
    await this.#writing;
    this.#claim.stopRenewing();
    if (!this.stored) return;
    let chars = 0;
    for (const size of this.#sizes.values()) chars += size;
    await this.#claim.release({ owner: digest(JSON.stringify([this.place.owner]), 32), chars, outcome });
  }

  async #write(): Promise<void> {
    if (!this.stored && !(await this.#claim.take())) throw new RunError("RUN_BUSY", "Another request holds this run.");
    const now = { head: JSON.stringify(this.head), result: this.result };
    const { fields, marks } = this.#unwritten;
    const changes = this.journal.takeChanges();
    Object.assign(fields, changes.fields);
    for (const name of ["head", "result"] as const) if (now[name] !== this.#written[name]) fields[name] = now[name];
    // The marks of an earlier request may have been taken away.
    for (const entry of this.#written.head === "" ? this.journal.entries : changes.entries) {
      if (!mayHaveWritten(entry) || this.#marked.has(entry.key)) continue;
      this.#marked.add(entry.key);
      for (const mark of this.marksOf(entry)) if (this.#marked.size < this.#marked.add(mark).size) marks.push(mark);
    }
    await this.#claim.write(fields, marks);
    this.#measure(fields);
    this.#unwritten = { fields: {}, marks: [] };
    this.#written = now;
  }

  #measure(fields: Record<string, string>): void {
    for (const [name, text] of Object.entries(fields)) this.#sizes.set(name, name.length + text.length);
  }
}
