// With `emitDecoratorMetadata`, TypeScript records constructor parameters only if this was loaded first.
import "reflect-metadata";
import { z } from "zod";
import { type Class, Declarations, type Decorator, callback, check, nameOf, text } from "./declarations.js";

export const ProviderScope = {
  /** One instance for the server. */
  GLOBAL: "global",
  /** One instance for each client request, shared by the calls nested in it. */
  CONTEXT: "context",
} as const;
export type ProviderScope = (typeof ProviderScope)[keyof typeof ProviderScope];

export type Token<T = unknown> = Class<T> | symbol | string;

export interface ProviderMetadata {
  name: string;
  description?: string;
  /** Default `ProviderScope.GLOBAL`. */
  scope?: ProviderScope;
  /** The constructor's arguments. Default: its parameters' types, under `emitDecoratorMetadata`. */
  inject?: () => readonly Token[];
}

export type ProviderEntry =
  | Class
  | (Partial<ProviderMetadata> & {
      provide: Token;
      /**
       * Gets the value when its server or request ends. Default: the `onDispose()` method of what a class or factory
       * made.
       */
      onDispose?: (value: never) => unknown;
    } & ({ useValue: unknown } | { useClass: Class } | { useFactory: (...dependencies: never[]) => unknown }));

/** Every way to write a provider, in one form. */
export interface ProviderRecipe {
  readonly token: Token;
  readonly perRequest: boolean;
  /** A factory may be async, so it cannot wait for a synchronous `get`. */
  readonly isFactory: boolean;
  /** A value that was given, and so is its owner's to dispose. */
  readonly isGiven: boolean;
  readonly onDispose?: ((value: never) => unknown) | undefined;
  dependencies(): readonly Token[];
  create(dependencies: unknown[]): unknown;
}

const providers = new Declarations<ProviderMetadata>("@Provider");
const metadataSchema = z.strictObject({
  name: text,
  description: z.string().optional(),
  scope: z.enum(ProviderScope).optional(),
  inject: callback.optional(),
});
const entrySchema = metadataSchema
  .partial()
  .extend({
    provide: z.union([callback, z.symbol(), text]),
    useValue: z.unknown().optional(),
    useClass: callback.optional(),
    useFactory: callback.optional(),
    onDispose: callback.optional(),
  })
  .refine(
    (entry) => ["useValue", "useClass", "useFactory"].filter((key) => key in entry).length === 1,
    "Expected exactly one of useValue, useClass and useFactory",
  );

export function Provider(metadata: ProviderMetadata): Decorator {
  check(metadataSchema, metadata, "@Provider");
  return providers.decorator(metadata);
}

export function tokenName(token: Token): string {
  return providers.find(token)?.name ?? nameOf(token);
}

export function recipeOf(entry: ProviderEntry, where: string): ProviderRecipe {
  if (typeof entry !== "object") return classRecipe(entry, entry, providers.require(entry, where));
  check(entrySchema, entry, `provider in ${where}`);
  const { provide: token, onDispose } = entry;
  if ("useClass" in entry) {
    return { ...classRecipe(token, entry.useClass, { ...providers.find(entry.useClass), ...entry }), onDispose };
  }
  const isFactory = "useFactory" in entry;
  return {
    token,
    isFactory,
    isGiven: !isFactory,
    onDispose,
    perRequest: isFactory && entry.scope === ProviderScope.CONTEXT,
    dependencies: entry.inject ?? (() => []),
    create: (dependencies) => (isFactory ? entry.useFactory(...(dependencies as never[])) : entry.useValue),
  };
}

function classRecipe(token: Token, type: Class, { scope, inject }: Partial<ProviderMetadata>): ProviderRecipe {
  return {
    token,
    isFactory: false,
    isGiven: false,
    perRequest: scope === ProviderScope.CONTEXT,
    dependencies: inject ?? (() => parameterTypes(type)),
    create: (dependencies) => Reflect.construct(type, dependencies),
  };
}

function parameterTypes(type: Class): Token[] {
  const recorded = (Reflect.getMetadata("design:paramtypes", type) ?? []) as Token[];
  // A parameter with a default value is not a dependency, and `length` stops at the first of those.
  return Reflect.hasOwnMetadata("design:paramtypes", type) ? recorded.slice(0, type.length) : recorded;
}
