// The queries that led to a call, as records in the run store: one for each caller, or one that all share.
// The records have one share of the store between them, so they push out no run.
import { z } from "zod";
import { tryParse } from "../data/json.js";
import { digest } from "../data/text.js";
import type { Logger } from "../model/logger.js";
import { isTracking, type RunStore } from "../model/store.js";
import { RunError, askStore, withRecord, type StorePlace } from "./claim.js";

/** The version of the record, whose one field is `learned`: the version on a line, then a JSON list, newest first. */
const FORMAT_VERSION = 1;
const KEPT_MS = 90 * 24 * 60 * 60_000;
/** The oldest make way. */
const MOST = { ofTool: 8, ofCaller: 250, inAll: 1000 };
/** The records' owner in the store, and the mark by which they are all found. */
const LEARNED = digest(JSON.stringify(["learned"]), 32);
const SHARED_KEY = digest(JSON.stringify(["learned", "by all", null]), 32);

const entriesSchema = z.array(z.object({ tool: z.string(), query: z.string(), by: z.string(), at: z.number() }));

/** `tool` is a full name, and `by` a digest of the caller. */
export type LearnedQuery = z.output<typeof entriesSchema>[number];

/** Its methods throw a {@link RunError}. */
export class LearnedQueries {
  readonly #place: StorePlace;

  constructor(
    store: RunStore,
    logger: Logger,
    private readonly isShared: boolean,
  ) {
    this.#place = { store, logger, ttlMs: KEPT_MS };
  }

  async read(owner: string): Promise<LearnedQuery[]> {
    const { store } = this.#place;
    const key = this.#keyFor(owner);
    const { learned } = isTracking(store)
      ? await askStore(this.#place, () => store.read(key))
      : await withRecord(this.#place, key, () => ({}));
    return decode(learned);
  }

  async add(owner: string, tool: string, query: string): Promise<void> {
    const entry = { tool, query, by: digestOf(owner), at: Date.now() };
    const isOther = (old: LearnedQuery): boolean => old.tool !== tool || old.query !== query || old.by !== entry.by;
    await this.#change(this.#keyFor(owner), (text) => bounded([entry, ...decode(text).filter(isOther)]));
  }

  /** Removes what one caller has taught, or everyone, whether or not it was shared. */
  async forget(owner: string | undefined): Promise<void> {
    if (owner !== undefined) {
      await this.#change(ownKeyOf(owner), () => []);
      return this.#change(SHARED_KEY, (text) => decode(text).filter(({ by }) => by !== digestOf(owner)));
    }
    const { store } = this.#place;
    if (!isTracking(store) && !this.isShared)
      throw new TypeError("A run store of your own cannot list its records. Name the caller whose searches to forget");
    const keys = isTracking(store) ? await askStore(this.#place, () => store.findMarked([LEARNED])) : [SHARED_KEY];
    for (const key of keys) await this.#change(key, () => []);
  }

  async #change(key: string, change: (text: string | undefined) => LearnedQuery[]): Promise<void> {
    await withRecord(this.#place, key, (fields) => {
      const entries = change(fields.learned);
      const learned = entries.length > 0 ? `${FORMAT_VERSION}\n${JSON.stringify(entries)}` : "";
      const release = { owner: LEARNED, chars: learned.length, outcome: learned ? "keep" : "delete" } as const;
      return { fields: { learned }, marks: [LEARNED], release };
    });
  }

  #keyFor(owner: string): string {
    return this.isShared ? SHARED_KEY : ownKeyOf(owner);
  }
}

function ownKeyOf(owner: string): string {
  return digest(JSON.stringify(["learned", owner]), 32);
}

function digestOf(owner: string): string {
  return ownKeyOf(owner).slice(0, 12);
}

function decode(text: string | undefined): LearnedQuery[] {
  if (!text) return [];
  const [version = "", json = ""] = text.split("\n", 2);
  // A later release's record is left as it is. A damaged one is started afresh.
  if (Number(version) > FORMAT_VERSION)
    throw new RunError(
      "RUN_UNREADABLE",
      `Learned queries are in format ${version}; this server reads ${FORMAT_VERSION}.`,
    );
  const since = Date.now() - KEPT_MS;
  return entriesSchema.safeParse(tryParse(json)).data?.filter(({ at }) => at > since) ?? [];
}

function bounded(newestFirst: readonly LearnedQuery[]): LearnedQuery[] {
  const firstOfEach = (most: number, field: "tool" | "by"): ((entry: LearnedQuery) => boolean) => {
    const counts = new Map<string, number>();
    return (entry) => counts.set(entry[field], (counts.get(entry[field]) ?? 0) + 1).get(entry[field])! <= most;
  };
  return newestFirst
    .filter(firstOfEach(MOST.ofTool, "tool"))
    .filter(firstOfEach(MOST.ofCaller, "by"))
    .slice(0, MOST.inAll);
}
