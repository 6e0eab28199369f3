import { z } from "zod";

export type Class<T = object> = abstract new (...args: never[]) => T;

/** Serves as a standard decorator, as a legacy one, and as a plain function of a class. */
export type Decorator<T = object> = <C extends Class<T>>(target: C, context?: unknown) => C;

/** What one decorator has said about the classes that it marked. A subclass inherits it. */
export class Declarations<Metadata> {
  readonly #marked = new WeakMap<object, Metadata>();
  readonly #decorator: string;

  constructor(decorator: string) {
    this.#decorator = decorator;
  }

  decorator<T>(metadata: Metadata): Decorator<T> {
    return (target) => {
      if (typeof target !== "function") throw new TypeError(`${this.#decorator} decorates a class`);
      this.#marked.set(target, metadata);
      return target;
    };
  }

  find(target: unknown): Metadata | undefined {
    for (let type = target; typeof type === "function"; type = Object.getPrototypeOf(type)) {
      const metadata = this.#marked.get(type);
      if (metadata) return metadata;
    }
    return undefined;
  }

  require(target: unknown, where: string): Metadata {
    const metadata = this.find(target);
    if (metadata) return metadata;
    const type: unknown = typeof target === "object" ? target?.constructor : undefined;
    if (typeof type === "function" && this.find(type)) {
      const instead = "init" in type ? `${type.name}.init(options)` : "the class itself";
      throw new TypeError(`${where} lists an instance of ${nameOf(type)}. List ${instead}, without new`);
    }
    const hint = target === undefined ? " (a circular import leaves a class undefined)" : "";
    throw new TypeError(`${where} lists ${nameOf(target)}, which is not declared with ${this.#decorator}${hint}`);
  }
}

export function nameOf(value: unknown): string {
  if (typeof value === "function") return value.name || "an anonymous class or function";
  if (typeof value === "symbol") return value.description ?? "Symbol()";
  return typeof value === "object" && value !== null ? "an object" : String(value);
}

/** Throws for an author's mistake, naming the declaration and the field. */
export function check(schema: z.ZodType, value: unknown, what: string): void {
  // Most are checked once, so compiling a parser for them would cost more than it saves.
  const { error } = schema.safeParse(value, { jitless: true });
  if (error) throw new TypeError(`Invalid ${what}:\n${z.prettifyError(error)}`, { cause: error });
}

export const flag = z.boolean().optional();
export const text = z.string().min(1);
export const list = z.custom(Array.isArray, "Expected an array").optional();
export const callback = z.custom((value) => typeof value === "function", "Expected a function");
export const durationMs = z.number().max(2 ** 31 - 1);

export function idFromName(name: string): string {
  const id = name.replace(/[^A-Za-z0-9_-]+/g, "-").replace(/^-+|-+$/g, "");
  if (id === "") throw new TypeError(`"${name}" needs an id, since its name has no ASCII letter or digit to make one`);
  return id.slice(0, 64);
}
