import type { ToolDeclaration } from "../declare/tool.js";
import type { AuthorityRules } from "../guards/authorities.js";
import type { Logger } from "../logger.js";
import { type Home, RegisteredTool, type ToolEntry, describeOwner } from "./entry.js";

export interface ToolChange {
  add?: readonly ToolDeclaration[];
  remove?: readonly (string | ToolEntry)[];
  /** The app that gets the new tools, and in which names to remove are looked up. Default: the server itself. */
  appId?: string;
  /** Whether an `appId` that the server does not have becomes an app, with the server's providers. Default false. */
  createApp?: boolean;
}

/** A server's tools. They may change while it serves; clients are then told. */
export interface ToolRegistry {
  /** Goes up with every change. */
  readonly version: number;
  /** Every tool, whatever its visibility, in the order of registration. The same array until the next change. */
  list(): readonly ToolEntry[];
  /** The first of `findAll`. */
  find(name: string): ToolEntry | undefined;
  /** The tools with this name, then the one with this full name, then those with this alias. */
  findAll(name: string): readonly ToolEntry[];
  add(tool: ToolDeclaration, appId?: string): ToolEntry;
  /** False if there was no such tool. */
  remove(tool: string | ToolEntry): boolean;
  /** Removes, then adds, as one change. If it throws, nothing has changed. Returns the new entries. */
  update(change: ToolChange): ToolEntry[];
  /** Calls `listener` after each change. Returns the function that unsubscribes. */
  subscribe(listener: () => void): () => void;
}

const NONE: readonly ToolEntry[] = Object.freeze([]);

export class ToolTable implements ToolRegistry {
  readonly #byFullName = new Map<string, ToolEntry>();
  readonly #byName = new Map<string, readonly ToolEntry[]>();
  readonly #byAlias = new Map<string, readonly ToolEntry[]>();
  readonly #listeners = new Set<() => void>();
  readonly #homes: Map<string | undefined, Home>;
  readonly #authorities: AuthorityRules;
  readonly #logger: Logger;
  #list: readonly ToolEntry[] | undefined;
  #version = 0;

  constructor(homes: Map<string | undefined, Home>, authorities: AuthorityRules, logger: Logger) {
    this.#homes = homes;
    this.#authorities = authorities;
    this.#logger = logger;
  }

  get version(): number {
    return this.#version;
  }

  list(): readonly ToolEntry[] {
    return (this.#list ??= [...this.#byFullName.values()]);
  }

  find(name: string): ToolEntry | undefined {
    return this.#byName.get(name)?.[0] ?? this.#byFullName.get(name) ?? this.#byAlias.get(name)?.[0];
  }

  findAll(name: string): readonly ToolEntry[] {
    const named = this.#byName.get(name) ?? NONE;
    const full = this.#byFullName.get(name);
    const aliased = this.#byAlias.get(name);
    if (!full && !aliased) return named;
    return [...new Set([...named, ...(full ? [full] : NONE), ...(aliased ?? NONE)])];
  }

  add(tool: ToolDeclaration, appId?: string): ToolEntry {
    return this.update({ add: [tool], appId })[0] as ToolEntry;
  }

  remove(tool: string | ToolEntry): boolean {
    const before = this.#version;
    this.update({ remove: [tool] });
    return this.#version !== before;
  }

  update({ add = [], remove = [], appId, createApp }: ToolChange): ToolEntry[] {
    const providers = this.#homes.get(undefined)?.providers;
    if (createApp && providers && appId !== undefined && !this.#homes.has(appId))
      this.#homes.set(appId, { owner: { kind: "app", id: appId }, appId, providers });
    const home = this.#homes.get(appId);
    if (!home) throw new Error(`The server has no app "${appId}"`);
    const leaving = remove.flatMap((tool) => {
      if (typeof tool !== "string") return this.#byFullName.get(tool.fullName) === tool ? [tool] : [];
      return this.findAll(tool).find((each) => appId === undefined || each.appId === appId) ?? [];
    });
    return this.change(home, add, new Set(leaving));
  }

  change(home: Home, add: readonly ToolDeclaration[], leaving: ReadonlySet<ToolEntry> = new Set()): ToolEntry[] {
    const arriving = add.map((declaration) => new RegisteredTool(declaration, home));
    const names = new Set<string>();
    for (const { name, fullName, metadata } of arriving) {
      const holder = this.#byFullName.get(fullName);
      if (names.has(name) || (holder && !leaving.has(holder))) {
        throw new Error(`${describeOwner(home.owner)} cannot add "${name}": there is already a tool "${fullName}"`);
      }
      names.add(name);
      this.#authorities.checkProfiles(metadata.authorities, name);
    }
    if (arriving.length === 0 && leaving.size === 0) return arriving;

    for (const tool of leaving) {
      this.#byFullName.delete(tool.fullName);
      unindex(this.#byName, tool.name, tool);
      for (const alias of tool.metadata.aliases ?? []) unindex(this.#byAlias, alias, tool);
    }
    for (const tool of arriving) {
      this.#byFullName.set(tool.fullName, tool);
      index(this.#byName, tool.name, tool);
      for (const alias of tool.metadata.aliases ?? []) index(this.#byAlias, alias, tool);
    }
    this.#announce();
    return arriving;
  }

  subscribe(listener: () => void): () => void {
    const subscription = (): void => listener();
    this.#listeners.add(subscription);
    return () => void this.#listeners.delete(subscription);
  }

  #announce(): void {
    this.#list = undefined;
    this.#version++;
    for (const listener of this.#listeners) {
      try {
        listener();
      } catch (error) {
        this.#logger.error("A listener for tool changes failed", { error });
      }
    }
  }
}

function index(table: Map<string, readonly ToolEntry[]>, key: string, tool: ToolEntry): void {
  const others = table.get(key);
  table.set(key, others ? [...others, tool] : [tool]);
}

function unindex(table: Map<string, readonly ToolEntry[]>, key: string, tool: ToolEntry): void {
  const rest = table.get(key)?.filter((each) => each !== tool);
  if (rest?.length) table.set(key, rest);
  else table.delete(key);
}
