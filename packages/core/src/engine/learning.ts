// Learning from use: a query counts toward a tool that it showed once that caller has called the tool with success.
// A caller's ranking takes lessons only for tools that it may use, and no past query is ever part of an answer.
import type { Hit, Lesson } from "#search";
import { LRUCache } from "lru-cache";
import { digest, messageOf } from "../data/text.js";
import { within } from "../data/wait.js";
import { LearnedQueries, type LearnedQuery } from "../journal/learned-queries.js";
import type { Logger } from "../model/logger.js";
import type { Caller } from "../model/request.js";
import type { Settings } from "../model/settings.js";
import type { RunStore } from "../model/store.js";
import { fullNameOf, type Tool } from "../model/tool.js";
import type { Access } from "../policy/access.js";
import type { EventListener } from "./listeners.js";

/** A call that comes later than this has nothing to do with the search. */
const SHOWN_MS = 30 * 60_000;
const MAX_SHOWN = { callers: 1000, tools: 100 };
/** A search goes on without its lessons, and `close` without storing the last, when the store takes longer. */
const STORE_WAIT_MS = 1000;

interface Shown {
  readonly query: string;
  readonly score: number;
  readonly at: number;
  /** Stands for the search, which may have had several queries. */
  readonly search: object;
}

/** Learning's part in one search. */
export interface SearchLessons {
  readonly lessons: readonly Lesson<Tool>[];
  /** Changes with the lessons, so that a cached answer does not outlast them. */
  readonly version: string;
  showed(query: string, hits: readonly Hit<Tool>[]): void;
}

export class Learning {
  readonly #isOn: boolean;
  readonly #queries: LearnedQueries;
  /** By caller, then by the tool's full name, oldest first. */
  readonly #shown = new LRUCache<string, Map<string, Shown>>({ max: MAX_SHOWN.callers });
  /** The last of each caller's writes, which go one after another. None rejects. */
  readonly #writes = new Map<string, Promise<void>>();

  constructor(
    learn: Settings["learn"],
    store: RunStore,
    private readonly logger: Logger,
  ) {
    this.#isOn = learn !== false;
    this.#queries = new LearnedQueries(store, logger, learn === "shared");
  }

  /** Undefined when learning is off, and for an anonymous caller. */
  async forSearch({ runOwner: owner }: Caller, access: Access): Promise<SearchLessons | undefined> {
    if (!this.#isOn || owner === undefined) return undefined;
    let learned: readonly LearnedQuery[] = [];
    const read = async (): Promise<void> => {
      await this.#writes.get(owner);
      learned = await this.#queries.read(owner);
    };
    await within(STORE_WAIT_MS, read().catch(this.#warn));
    const lessons = learned.flatMap(({ tool: name, query }) => {
      const tool = access.find(name);
      return tool && fullNameOf(tool) === name ? [{ key: tool, query }] : [];
    });
    const search = {};
    return {
      lessons,
      version: digest(JSON.stringify(lessons.map(({ key, query }) => [fullNameOf(key), query])), 16),
      showed: (query, hits) => this.#note(owner, search, query, hits),
    };
  }

  readonly listener: EventListener = (event, { caller: { runOwner: owner } }) => {
    if (event.type !== "call:success" || owner === undefined) return;
    const name = fullNameOf(event.call.tool);
    const tools = this.#shown.get(owner);
    const shown = tools?.get(name);
    tools?.delete(name);
    if (!shown || Date.now() - shown.at > SHOWN_MS) return;
    const write = (this.#writes.get(owner) ?? Promise.resolve())
      .then(() => this.#queries.add(owner, name, shown.query))
      .catch(this.#warn)
      .finally(() => this.#writes.get(owner) === write && this.#writes.delete(owner));
    this.#writes.set(owner, write);
  };

  /** One caller's queries, or everyone's. It works with learning off too. */
  async forget(owner: string | undefined): Promise<void> {
    // `{ caller }` would otherwise forget nothing, and seem to have worked.
    if (owner !== undefined && typeof owner !== "string")
      throw new TypeError("forgetSearches takes a caller as a string, or nothing for every caller");
    if (owner === undefined) this.#shown.clear();
    else this.#shown.delete(owner);
    await Promise.all(this.#writes.values());
    await this.#queries.forget(owner);
  }

  async close(): Promise<void> {
    if (this.#writes.size > 0) await within(STORE_WAIT_MS, Promise.all(this.#writes.values()));
  }

  /** A tool is owed to the last search that showed it, and to the query there that scored it highest. */
  #note(owner: string, search: object, query: string, hits: readonly Hit<Tool>[]): void {
    const tools = this.#shown.get(owner) ?? new Map<string, Shown>();
    this.#shown.set(owner, tools);
    for (const { key, score } of hits.toReversed()) {
      const name = fullNameOf(key);
      const earlier = tools.get(name);
      if (earlier?.search === search && earlier.score >= score) continue;
      tools.delete(name);
      tools.set(name, { query, score, at: Date.now(), search });
      if (tools.size > MAX_SHOWN.tools) tools.delete(tools.keys().next().value!);
    }
  }

  readonly #warn = (error: unknown): void =>
    this.logger.warn("Search goes on without learning from use", { error: messageOf(error) });
}
