import { z } from "zod";
import type { Container } from "../container.js";
import { isRecord } from "../json.js";
import type { MaybePromise } from "../maybe.js";
import { type AppMetadata, appSchema } from "./app.js";
import { type Class, Declarations, type Decorator, check, list } from "./declarations.js";
import type { ProviderEntry, Token } from "./provider.js";
import type { ToolDeclaration } from "./tool.js";

export interface PluginMetadata extends AppMetadata {
  /** The providers that the rest of its app may get. */
  exports?: readonly (Token | ProviderEntry)[];
  /**
   * Default `"app"`. With `"server"`, its call hooks and exports are server-wide wherever it is registered, which may
   * be only once. List hooks always are.
   */
  scope?: "app" | "server";
}

/** Options that are made when the server starts, from its providers. */
export interface DeferredOptions<Input> {
  inject?: () => readonly Token[];
  useFactory: (...dependencies: never[]) => MaybePromise<Input>;
}

export interface PluginInstance {
  options?: unknown;
  onStart?(): unknown;
  onDispose?(): unknown;
}

export const plugins = new Declarations<PluginMetadata>("@Plugin");
const pluginSchema = appSchema.extend({ exports: list, scope: z.enum(["app", "server"]).optional() });

export function Plugin(metadata: PluginMetadata): Decorator {
  check(pluginSchema, metadata, `@Plugin "${metadata?.name}"`);
  return plugins.decorator(metadata);
}

/** A plugin and its options. Each server that lists it gets an instance of its own. */
export class PluginRegistration {
  readonly type: Class;
  readonly #options: unknown;
  #unused: PluginInstance | undefined;

  constructor(type: Class, options: unknown = {}) {
    this.type = type;
    this.#options = options;
    // Constructed at once, so that wrong options throw where they are written.
    if (!isDeferred(options)) this.#unused = this.#construct(options);
  }

  async instantiate(providers: Container): Promise<PluginInstance> {
    const options = this.#options;
    if (isDeferred(options)) {
      const dependencies = await providers.resolveAll(options.inject?.() ?? []);
      return this.#construct(await options.useFactory(...(dependencies as never[])));
    }
    const instance = this.#unused ?? this.#construct(options);
    this.#unused = undefined;
    return instance;
  }

  #construct(options: unknown): PluginInstance {
    const instance = Reflect.construct(this.type, [options]) as PluginInstance;
    if (instance instanceof DynamicPlugin) instance.options ??= options;
    return instance;
  }
}

function isDeferred(options: unknown): options is DeferredOptions<unknown> {
  return isRecord(options) && typeof options.useFactory === "function";
}

export const pluginProviders = new WeakMap<object, Container>();

declare const inputType: unique symbol;
type InputOf<P> = P extends { [inputType]?: [infer Input] } ? Input : never;

/** A plugin with options. `Input` is what `init` takes, where the constructor turns that into other `Options`. */
export abstract class DynamicPlugin<Options = object, Input = Options> {
  declare readonly [inputType]?: [Input];
  options: Options;

  constructor(options?: Options) {
    // When a subclass passes nothing on, the registration fills this in.
    this.options = options as Options;
  }

  /** Makes an entry for a `plugins` list. The bare class stands for `init()`. */
  static init(): PluginRegistration;
  static init<P>(this: Class<P>, options: InputOf<P> | DeferredOptions<InputOf<P>> | undefined): PluginRegistration;
  static init(this: Class, options?: unknown): PluginRegistration {
    return new PluginRegistration(this, options);
  }

  /** More providers, made from the instance's `options`. Called once for each server. */
  static dynamicProviders?(options: never): readonly ProviderEntry[];
  /** More tools, made from the instance's `options`. Called once for each server. */
  static dynamicTools?(options: never): readonly ToolDeclaration[];

  /** Runs once every provider and tool is in place. A throw stops the start. */
  onStart?(): unknown;
  /** Runs when the server closes, last plugin first, and also after a start that failed. */
  onDispose?(): unknown;

  /** A provider of this plugin, its app or its server. Available from `onStart` on. */
  get<T>(token: Token<T>): T {
    const providers = pluginProviders.get(this);
    if (!providers)
      throw new Error("A plugin has no providers until its server starts: call get() in onStart or a hook");
    return providers.get(token);
  }

  tryGet<T>(token: Token<T>): T | undefined {
    return pluginProviders.get(this)?.has(token) ? this.get(token) : undefined;
  }
}
