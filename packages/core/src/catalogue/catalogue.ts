import { createIndex, type IndexOptions, type SearchDocument, type SearchIndex } from "#search";
import { LRUCache } from "lru-cache";
import type { Logger } from "../model/logger.js";
import type { Settings } from "../model/settings.js";
import type { Tool } from "../model/tool.js";
import type { Access } from "../policy/access.js";
import type { Policy } from "../policy/policy.js";
import type { ToolRegistry } from "../sources/registry.js";
import { Instructions } from "./instructions.js";

/**
 * `includeTools` is asked about a larger catalogue at most once a second. A tool that it has begun to refuse is never
 * found even so, since every hit is checked; one that it has begun to allow waits that long.
 */
const LARGE_CATALOGUE = 10_000;
const REFILTER_MS = 1_000;
const MAX_COUNTS = 1_000;
/** Up to this many tools, building an index for one set of rights is a short pause. */
const MAX_VIEW_TOOLS = 2_000;
const MAX_VIEWS = 32;
/** A large catalogue is indexed in slices of this length, between which the server does its other work. */
const SLICE_MS = 25;

/** The search indexes of a server. Tools that no caller may use stay out, so they cannot even sway a score. */
export class Catalogue {
  readonly instructions: Instructions;
  readonly #options: IndexOptions;
  readonly #tools: SearchIndex<Tool>;
  readonly #indexed = new Set<Tool>();
  /** The indexed tools that only some callers may use. */
  #conditional: readonly Tool[] = [];
  readonly #others: SearchIndex<unknown>[] = [];
  /** How many tools there are for callers with the same rights. */
  readonly #counts = new Map<string, number>();
  /** Indexes for callers who lack some of the tools. They rank by words alone, so they hold nothing to close. */
  readonly #views = new LRUCache<string, SearchIndex<Tool>>({ max: MAX_VIEWS });
  #version: number | undefined;
  #filteredAt = 0;
  #pass: Promise<void> | undefined;
  #closed = false;

  constructor(
    private readonly registry: ToolRegistry,
    private readonly policy: Policy,
    private readonly settings: Settings,
    logger: Logger,
  ) {
    const { meaning, ...words } = settings.search;
    this.#options = { ...words, meaning: meaning && { ...meaning, log: (level, message) => logger[level](message) } };
    this.#tools = createIndex(this.#options);
    this.instructions = new Instructions(registry);
  }

  /** Brings the index up to date. `includeTools` is asked again, since its answer may have changed. */
  async refresh(): Promise<void> {
    // A pass that is under way began before this request, and may have missed a change.
    while (this.#pass) await this.#pass;
    if (this.#version === this.registry.version && !this.#isDueForFilter()) return;
    await (this.#pass = this.#update().finally(() => (this.#pass = undefined)));
  }

  /**
   * The index for one caller. The words of a withheld tool would sway the other tools' scores, and so give it away.
   * Embeddings and large catalogues cost too much to index again, so there every caller shares one index.
   */
  toolsFor(access: Access): SearchIndex<Tool> {
    const { size } = this.#indexed;
    if (this.#options.meaning || size > MAX_VIEW_TOOLS || this.count(access) === size) return this.#tools;
    const { key } = access;
    let view = this.#views.get(key);
    if (view) return view;
    view = createIndex<Tool>(this.#options);
    for (const tool of this.#indexed) if (access.sees(tool)) view.add(tool, documentOf(tool));
    this.#views.set(key, view);
    return view;
  }

  /** The indexed tools, as of the last {@link Catalogue.refresh}. */
  get indexed(): Iterable<Tool> {
    return this.#indexed;
  }

  /** How many tools the caller may use, as of the last {@link Catalogue.refresh}. */
  count(access: Access): number {
    const { key } = access;
    let count = this.#counts.get(key);
    if (count !== undefined) return count;
    const withheld = this.#conditional.filter((tool) => !access.sees(tool));
    count = this.#indexed.size - withheld.length;
    if (this.#counts.size >= MAX_COUNTS) this.#counts.clear();
    this.#counts.set(key, count);
    return count;
  }

  /** The first few apps that have a tool for this caller. */
  apps(access: Access, most: number): string[] {
    const apps = new Set<string>();
    for (const tool of this.#indexed) {
      const app = tool.appId;
      if (app !== undefined && !apps.has(app) && access.sees(tool) && apps.add(app).size === most) break;
    }
    return [...apps];
  }

  /** An empty index for something other than tools, with the same options. It closes with the catalogue. */
  createIndex<Key>(): SearchIndex<Key> {
    const index = createIndex<Key>(this.#options);
    this.#others.push(index);
    return index;
  }

  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all([this.#tools, ...this.#others].map((index) => index.close()));
  }

  async #update(): Promise<void> {
    const { version } = this.registry;
    const wanted = this.registry.list().filter((tool) => this.policy.barredFor(tool) === undefined);
    const added = wanted.filter((tool) => !this.#indexed.has(tool));
    const kept = this.#indexed.size + added.length > wanted.length ? new Set(wanted) : undefined;
    let sliceEnd = Date.now() + SLICE_MS;
    for (const tool of added) {
      if (this.#closed) return;
      this.#tools.add(tool, documentOf(tool));
      this.#indexed.add(tool);
      if (Date.now() < sliceEnd) continue;
      await new Promise((resolve) => setTimeout(resolve));
      sliceEnd = Date.now() + SLICE_MS;
    }
    if (kept)
      for (const tool of this.#indexed) if (!kept.has(tool) && this.#indexed.delete(tool)) this.#tools.remove(tool);
    if (kept || added.length > 0) this.#views.clear();
    this.#conditional = wanted.filter((tool) => this.policy.permissions.dependsOnCaller(tool));
    this.#counts.clear();
    this.#version = version;
    this.#filteredAt = performance.now();
  }

  #isDueForFilter(): boolean {
    if (!this.settings.includeTools) return false;
    return this.registry.list().length <= LARGE_CATALOGUE || performance.now() - this.#filteredAt >= REFILTER_MS;
  }
}

function documentOf(tool: Tool): SearchDocument {
  const { description, tags, examples } = tool;
  return { name: tool.name, description, group: tool.appId, tags, schema: tool.inputSchema, examples };
}
