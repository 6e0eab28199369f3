import type { Logger } from "../model/logger.js";
import type { RequestOrigin } from "../model/request.js";
import type { SourceCallContext, InputCheck, Outage, Source } from "../model/source.js";
import { fullNameOf, type Tool } from "../model/tool.js";
import { callSource, checkInput, type SourceReply } from "./call.js";
import { SourceLifetime } from "./lifetime.js";

interface Tables {
  readonly list: readonly Tool[];
  readonly byName: ReadonlyMap<string, readonly Tool[]>;
  readonly byFullName: ReadonlyMap<string, Tool>;
  readonly byAlias: ReadonlyMap<string, readonly Tool[]>;
  /** Tools with a dot in their name, by what precedes the first one. */
  readonly byPrefix: ReadonlyMap<string, readonly Tool[]>;
  readonly byApp: ReadonlyMap<string | undefined, readonly Tool[]>;
  /** Full names that several tools have. Only the first of each is in the tables. */
  readonly duplicates: readonly string[];
}

const NONE: readonly Tool[] = Object.freeze([]);

export function instructionsOf(source: Source | undefined, tool: Tool): string | undefined {
  const text = source?.instructionsFor ? source.instructionsFor(tool) : source?.instructions;
  return typeof text === "string" && /\S/.test(text) ? text : undefined;
}

/** The tools of all the sources, by name. They may change at any time, also while a script runs. */
export class ToolRegistry {
  /** Goes up with every change. */
  version = 0;
  readonly #sourceOf = new WeakMap<Tool, Source>();
  readonly #lifetimes: readonly SourceLifetime[];
  #tables: Tables | undefined;
  #started = false;

  constructor(
    private readonly sources: readonly Source[],
    private readonly logger: Logger,
  ) {
    this.#lifetimes = sources.map((source) => new SourceLifetime(source));
  }

  /** Rejects if a source does, or if two tools cannot be told apart. */
  async start(): Promise<void> {
    const toolsChanged = (): void => {
      this.version++;
      this.#tables = undefined;
    };
    await Promise.all(this.#lifetimes.map((each) => each.start({ logger: this.logger, toolsChanged })));
    toolsChanged();
    const [duplicate] = this.sources.length > 1 ? this.#current.duplicates : [];
    if (duplicate !== undefined) throw new Error(`Two tools are named "${duplicate}". Rename one of them`);
    this.#started = true;
  }

  /** Also resolves when `signal` aborts. */
  async ready(signal?: AbortSignal, appId?: string): Promise<void> {
    if (signal?.aborted) return;
    let stop = (): void => undefined;
    const aborted = new Promise<void>((resolve) => signal?.addEventListener("abort", (stop = () => resolve())));
    const ready = Promise.all(this.sources.map((source) => source.ready?.(appId)));
    await Promise.race([ready, aborted]).finally(() => signal?.removeEventListener("abort", stop));
  }

  outages(): Outage[] {
    return this.sources.flatMap((source) => source.outages?.() ?? []);
  }

  /** The outages that a model is told of before it has made a call. */
  reportedOutages(): Outage[] {
    return this.outages().filter(({ state }) => state === "down" || state === "needs-login");
  }

  /** Those of them whose app has no tools, so that a model would take it for one that does not exist. */
  absentApps(): Outage[] {
    return this.reportedOutages().filter(({ appId }) => !this.#current.byApp.has(appId));
  }

  instructions(): string[] {
    return this.sources.flatMap(({ instructions }) => instructions || []);
  }

  /** What the tool's source says of it, or of all its tools. */
  instructionsFor(tool: Tool): string | undefined {
    return instructionsOf(this.#sourceOf.get(tool), tool);
  }

  list(): readonly Tool[] {
    return this.#current.list;
  }

  get byPrefix(): Tables["byPrefix"] {
    return this.#current.byPrefix;
  }

  toolsOf(appId: string | undefined): readonly Tool[] {
    return this.#current.byApp.get(appId) ?? NONE;
  }

  /** The tools with this name, then the one with this full name, then those with this alias. */
  findAll(name: string): readonly Tool[] {
    const { byName, byFullName, byAlias } = this.#current;
    const [named = NONE, full, aliased] = [byName.get(name), byFullName.get(name), byAlias.get(name)];
    return full || aliased ? [...new Set([...named, ...(full ? [full] : NONE), ...(aliased ?? NONE)])] : named;
  }

  /** Never rejects. */
  call(tool: Tool, input: Record<string, unknown>, context: SourceCallContext): Promise<SourceReply> {
    // Every tool that a caller can hold has come through the tables.
    return callSource(this.#sourceOf.get(tool) as Source, tool, input, context, this.logger);
  }

  /** Never rejects. */
  checkInput(tool: Tool, input: Record<string, unknown>, { context, signal, sdk }: RequestOrigin): Promise<InputCheck> {
    return checkInput(this.#sourceOf.get(tool) as Source, tool, input, { context, signal, ...(sdk && { sdk }) });
  }

  async close(): Promise<void> {
    const closing = this.#lifetimes.map((each) => each.close());
    for (const closed of await Promise.allSettled(closing)) {
      if (closed.status === "rejected") this.logger.error("A source could not be closed", { error: closed.reason });
    }
  }

  get #current(): Tables {
    return (this.#tables ??= this.#arrange());
  }

  #arrange(): Tables {
    const byFullName = new Map<string, Tool>();
    const [byName, byAlias, byPrefix, byApp] = [new Map(), new Map(), new Map(), new Map()];
    const duplicates: string[] = [];
    const add = (table: Map<string | undefined, Tool[]>, key: string | undefined, tool: Tool): unknown =>
      table.get(key)?.push(tool) ?? table.set(key, [tool]);
    for (const source of this.sources) {
      for (const tool of source.tools()) {
        const fullName = fullNameOf(tool);
        if (byFullName.has(fullName)) {
          duplicates.push(fullName);
          continue;
        }
        this.#sourceOf.set(tool, source);
        byFullName.set(fullName, tool);
        add(byName, tool.name, tool);
        add(byApp, tool.appId, tool);
        for (const alias of tool.aliases ?? []) add(byAlias, alias, tool);
        const dot = tool.name.indexOf(".");
        if (dot > 0) add(byPrefix, tool.name.slice(0, dot), tool);
      }
    }
    if (this.#started && duplicates.length > 0)
      this.logger.warn("Tools that have another's name are left out", { names: duplicates.slice(0, 10) });
    const list = [...byFullName.values()];
    return { list, byName, byFullName, byAlias, byPrefix, byApp, duplicates };
  }
}
