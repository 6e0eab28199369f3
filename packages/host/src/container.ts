import { type ProviderEntry, type ProviderRecipe, type Token, recipeOf, tokenName } from "./declare/provider.js";
import { Disposals } from "./disposals.js";
import { isRecord } from "./json.js";
import type { ClientRequest } from "./request.js";

interface Slot {
  readonly recipe: ProviderRecipe;
  /** Where its own dependencies are looked up, also when it is exported. */
  readonly home: Container;
  built?: { value: unknown };
}

/** The providers of a server, an app or a plugin. A token that it lacks is looked up in its parent. */
export class Container {
  /** Those of the global providers, shared by all of a server's containers. */
  readonly disposals: Disposals;
  /** A factory may hand on another provider's value, which is disposed once, and by its first provider. */
  readonly #owned: WeakSet<object>;
  readonly #slots = new Map<Token, Slot>();
  readonly #parent: Container | undefined;
  #requestFactories: readonly Slot[] | undefined;

  constructor(parent?: Container) {
    this.#parent = parent;
    this.disposals = parent?.disposals ?? new Disposals();
    this.#owned = parent ? parent.#owned : new WeakSet();
  }

  /** A later provider of a token replaces an earlier one. */
  register(entries: readonly ProviderEntry[] | undefined, where: string): void {
    for (const entry of entries ?? []) {
      const recipe = recipeOf(entry, where);
      this.#slots.set(recipe.token, { recipe, home: this });
    }
  }

  owns(token: Token): boolean {
    return this.#slots.has(token);
  }

  /** Shares the one instance with `target`, unless that has a provider of its own for the token. */
  export(token: Token, target: Container): void {
    if (!target.owns(token)) target.#slots.set(token, this.#require(token));
  }

  /** Builds every global provider, so that `get` can be synchronous, and checks the others' dependencies. */
  async start(): Promise<unknown[]> {
    const values: unknown[] = [];
    for (const slot of this.#slots.values()) {
      if (slot.home !== this) continue;
      if (slot.recipe.perRequest) this.#checkDependencies(slot, []);
      else values.push((await this.#build(slot, [], undefined)).value);
    }
    return values;
  }

  /** For use while the server is still being put together. */
  async resolveAll(tokens: readonly Token[]): Promise<unknown[]> {
    const values: unknown[] = [];
    for (const token of tokens) values.push((await this.#build(this.#require(token), [], undefined)).value);
    return values;
  }

  /** Runs the per-request factories in reach, since they may be async. A failure waits for whoever gets the value. */
  prepare(request: ClientRequest): Promise<unknown> | undefined {
    const slots = this.#factoriesInReach();
    if (slots.length === 0) return undefined;
    const keep = (slot: Slot, error: unknown): unknown =>
      (request.provided ??= new Map()).set(slot, {
        get value(): never {
          throw error;
        },
      });
    return Promise.all(slots.map((slot) => this.#build(slot, [], request).catch((error) => keep(slot, error))));
  }

  has(token: Token, request?: ClientRequest): boolean {
    const slot = this.#find(token);
    return slot !== undefined && (request !== undefined || !slot.recipe.perRequest);
  }

  get<T>(token: Token<T>, request?: ClientRequest): T {
    const slot = this.#require(token);
    const built = slot.built ?? (request?.provided?.get(slot) as Slot["built"]);
    // The token's class is the only statement of the value's type that there is.
    if (built && !(built instanceof Promise)) return built.value as T;
    if (!request || !slot.recipe.perRequest || slot.recipe.isFactory) throw unavailable(slot, request);
    const value = slot.recipe.create(slot.recipe.dependencies().map((each) => slot.home.get(each, request)));
    (request.provided ??= new Map()).set(slot, { value });
    this.#disposeLater(slot, value, request);
    return value as T;
  }

  async #build(slot: Slot, path: readonly Slot[], request: ClientRequest | undefined): Promise<{ value: unknown }> {
    if (slot.built) return slot.built;
    const inner = extendPath(path, slot);
    const create = async (): Promise<{ value: unknown }> => {
      const dependencies: unknown[] = [];
      for (const token of slot.recipe.dependencies()) {
        dependencies.push((await this.#build(slot.home.#require(token), inner, request)).value);
      }
      const made = slot.recipe.create(dependencies);
      const value = slot.recipe.isFactory ? await made : made;
      this.#disposeLater(slot, value, slot.recipe.perRequest ? request : undefined);
      return { value };
    };
    if (!slot.recipe.perRequest) return (slot.built = await create());
    if (!request) throw unavailable(slot, request);
    // Parallel calls of one request share the build in progress.
    const provided = (request.provided ??= new Map());
    if (!provided.has(slot)) provided.set(slot, create());
    const built = (await provided.get(slot)) as { value: unknown };
    provided.set(slot, built);
    return built;
  }

  #disposeLater({ recipe }: Slot, value: unknown, request: ClientRequest | undefined): void {
    let { onDispose } = recipe;
    if (isRecord(value) && !this.#owned.has(value)) {
      this.#owned.add(value);
      // Asked with `in`, since a client that is a proxy has a method of every name.
      const method = !recipe.isGiven && "onDispose" in value && value.onDispose;
      if (typeof method === "function") onDispose ??= () => method.call(value);
    }
    if (!onDispose) return;
    const disposals = request ? (request.disposals ??= new Disposals()) : this.disposals;
    disposals.add(tokenName(recipe.token), () => onDispose(value as never));
  }

  #checkDependencies(slot: Slot, path: readonly Slot[]): void {
    const inner = extendPath(path, slot);
    for (const token of slot.recipe.dependencies()) this.#checkDependencies(slot.home.#require(token), inner);
  }

  #factoriesInReach(): readonly Slot[] {
    return (this.#requestFactories ??= [
      ...(this.#parent ? this.#parent.#factoriesInReach() : []),
      ...[...this.#slots.values()].filter(needsFactory),
    ]);

    function needsFactory({ recipe, home }: Slot): boolean {
      if (!recipe.perRequest) return false;
      return recipe.isFactory || recipe.dependencies().some((token) => needsFactory(home.#require(token)));
    }
  }

  #find(token: Token): Slot | undefined {
    return this.#slots.get(token) ?? (this.#parent ? this.#parent.#find(token) : undefined);
  }

  #require(token: Token): Slot {
    const slot = this.#find(token);
    if (slot) return slot;
    throw new Error(`Provider "${tokenName(token)}" is not available: not found in local or parent registries`);
  }
}

function extendPath(path: readonly Slot[], slot: Slot): readonly Slot[] {
  if (!path.includes(slot)) return [...path, slot];
  const names = [...path, slot].map(({ recipe }) => tokenName(recipe.token));
  throw new Error(`Providers depend on each other in a circle: ${names.join(" -> ")}`);
}

function unavailable({ recipe }: Slot, request: ClientRequest | undefined): Error {
  const why =
    recipe.perRequest && !request
      ? "it belongs to a request, so get it from a tool's context"
      : "it is not built yet, so name it in `inject`";
  return new Error(`Provider "${tokenName(recipe.token)}" is not available: ${why}`);
}
