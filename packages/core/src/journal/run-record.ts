// A run's record is its script, its journal, and a claim on both in a store. Only the holder of the claim can record a write,
// and a stored run's write is recorded before it is sent, so two holders never both send it.
import { digest, messageOf, randomHex } from "../data/text.js";
import { StopError } from "../model/errors.js";
import type { Logger } from "../model/logger.js";
import type { RunLease, RunStore } from "../model/store.js";
import { Journal } from "./journal.js";

/** The version of the stored fields: `head`, `call:<seq>` and `moment:<key>`. */
const FORMAT_VERSION = 1;
const LEASE_MS = 15_000;

/** What a run needs in order to start again. */
export interface RunInput {
  readonly script: string;
  readonly allowedTools?: readonly string[];
  readonly deadlineMs?: number;
  /** The script's `input`, where it has one. */
  readonly input?: unknown;
  /** Whatever else the meta-tool that started the run needs. */
  readonly options?: unknown;
}

interface Head {
  readonly version: number;
  /** The meta-tool that started the run, and alone can continue it. The format fixes the field's name. */
  readonly face: string;
  readonly seed: readonly number[];
  readonly startedAt: number;
  request: RunInput;
  /** The part of the deadline that earlier attempts have used. Waiting for a person uses none. */
  spentMs: number;
  /** Tools that a person has allowed for the rest of the run. */
  allowedTools: string[];
  /** Questions put to the client since the model last sent the run. */
  rounds: number;
  /** What the answer to the open question must carry. */
  nonce?: string;
}

export interface RunPlace {
  readonly store: RunStore;
  readonly ttlMs: number;
  readonly caller: string | undefined;
  readonly logger: Logger;
}

/** The run cannot be claimed, read or stored. */
export class RunError extends StopError {
  constructor(code: "RUN_NOT_FOUND" | "RUN_BUSY" | "RUN_UNREADABLE" | "RUN_STORE_UNAVAILABLE", message: string) {
    super(code, message);
  }
}

export class RunRecord {
  /** Whether anyone else can know of the run. Until then nothing needs recording ahead. */
  stored = false;
  /** The caller is part of the key, so to anyone else the id names nothing. Safe to log: the id cannot be had from it. */
  readonly key: string;
  readonly #lease: RunLease;
  #unwritten: Record<string, string> = {};
  #writtenHead = "";
  #writing: Promise<unknown> = Promise.resolve();
  #heartbeat: ReturnType<typeof setInterval> | undefined;
  // Both are set by `start` and `open`.
  head!: Head;
  journal!: Journal;

  private constructor(
    private readonly place: RunPlace,
    readonly id: string,
  ) {
    this.key = digest(JSON.stringify([place.caller, id]), 32);
    this.#lease = { holder: randomHex(16), leaseMs: LEASE_MS, ttlMs: place.ttlMs };
  }

  static start(place: RunPlace, metaTool: string, request: RunInput): RunRecord {
    const run = new RunRecord(place, `run_${randomHex(32)}`);
    const seed = [...crypto.getRandomValues(new Int32Array(4))];
    run.head = {
      version: FORMAT_VERSION,
      face: metaTool,
      seed,
      startedAt: Date.now(),
      request,
      spentMs: 0,
      allowedTools: [],
      rounds: 0,
    };
    run.journal = new Journal();
    return run;
  }

  /** Claims a stored run. Throws a {@link RunError}. */
  static async open(place: RunPlace, metaTool: string, id: string): Promise<RunRecord> {
    const run = new RunRecord(place, id);
    const fields = await run.#claim();
    try {
      run.#read(fields, metaTool);
      return run;
    } catch (error) {
      await run.close();
      if (error instanceof RunError) throw error;
      throw new RunError("RUN_UNREADABLE", "The stored run is damaged, so it cannot be continued. Nothing was run.");
    }
  }

  /** Stores what has changed, and claims the run first if it is new. Throws a {@link RunError}. */
  save(): Promise<void> {
    const saved = this.#writing.then(() => this.#write());
    this.#writing = saved.catch(() => undefined); // The caller gets the failure; the next write only waits its turn.
    return saved;
  }

  /** Saves where a failure needs no answer: what is unwritten is kept, and the next write is refused without it. */
  saveLater(): void {
    if (this.stored) this.save().catch(() => undefined);
  }

  async close(): Promise<void> {
    clearInterval(this.#heartbeat);
    if (!this.stored) return;
    await this.#writing;
    // A claim that cannot be released lapses by itself.
    await this.#attempt(() => this.place.store.release(this.key, this.#lease)).catch(() => undefined);
  }

  #read(fields: Record<string, string>, metaTool: string): void {
    const head: Head | undefined = fields.head === undefined ? undefined : JSON.parse(fields.head);
    if (head && head.version !== FORMAT_VERSION) {
      throw new RunError(
        "RUN_UNREADABLE",
        `The run is stored in format ${head.version}, and this server reads ${FORMAT_VERSION}.`,
      );
    }
    if (head?.face !== metaTool) {
      const advice = "Nothing was run. Check what the run already did before you send its writes again.";
      throw new RunError("RUN_NOT_FOUND", `There is no such run, or it has expired. ${advice}`);
    }
    this.head = head;
    this.journal = new Journal(fields);
  }

  async #claim(): Promise<Record<string, string>> {
    const fields = await this.#attempt(() => this.place.store.claim(this.key, this.#lease));
    if (fields === "busy")
      throw new RunError("RUN_BUSY", "Another request is continuing this run. Try again when it has ended.");
    this.stored = true;
    this.#heartbeat = setInterval(() => this.saveLater(), LEASE_MS / 3);
    return fields;
  }

  async #write(): Promise<void> {
    if (!this.stored) await this.#claim();
    const head = JSON.stringify(this.head);
    const fields = Object.assign(this.#unwritten, this.journal.takeChanges(), head !== this.#writtenHead && { head });
    if (!(await this.#attempt(() => this.place.store.write(this.key, this.#lease, fields)))) {
      throw new RunError(
        "RUN_BUSY",
        "This request lost its claim on the run, so it makes no further write. Resume the run.",
      );
    }
    this.#unwritten = {};
    this.#writtenHead = head;
  }

  async #attempt<Value>(operation: () => Promise<Value>): Promise<Value> {
    try {
      return await operation();
    } catch (error) {
      this.place.logger.error("The run store failed", { error: messageOf(error) });
      throw new RunError(
        "RUN_STORE_UNAVAILABLE",
        "The run store cannot be reached. A write that is not recorded could be repeated, so none is made until it is back.",
      );
    }
  }
}
