import type { Library, Supply } from "../contract.js";

/** Compiles a library to a function that returns its exports. Gives undefined if that fails. */
export type LoadLibrary = (name: Library) => (() => Record<string, unknown>) | undefined;

/** Adds the built-ins that the engine lacks. Each is an accessor until first read, and only then is its code run. */
export function supplyBuiltins(load: LoadLibrary): Supply {
  const { defineProperty } = Reflect;
  const loaded: Partial<Record<Library, Record<string, unknown>>> = Object.create(null);
  let loading = false;

  function pin(owner: object, name: string, value: unknown): unknown {
    defineProperty(owner, name, { __proto__: null, value, writable: true, configurable: true } as PropertyDescriptor);
    return value;
  }

  function exportsOf(library: Library): Record<string, unknown> {
    const factory = load(library);
    if (!factory) throw new Error(`The sandbox could not load its ${library} library`);
    return factory();
  }

  function read(owner: object, library: Library, name: string): unknown {
    // A library first looks for the engine's own version, and must find none.
    if (loading) return undefined;
    loading = true;
    try {
      return pin(owner, name, (loaded[library] ??= exportsOf(library))[name]);
    } finally {
      loading = false;
    }
  }

  function supply(owner: object, library: Library, ...names: string[]): void {
    for (const name of names) {
      if (name in owner) continue;
      defineProperty(owner, name, {
        configurable: true,
        get: () => read(owner, library, name),
        set(this: object, value: unknown) {
          pin(this, name, value);
        },
      });
    }
  }

  supply(globalThis, "url", "URL", "URLSearchParams");
  supply(globalThis, "encoding", "atob", "btoa", "TextEncoder", "TextDecoder");
  supply(globalThis, "clone", "structuredClone");
  supply(globalThis, "language", "queueMicrotask");
  supply(Array, "language", "fromAsync");
  supply(Promise, "language", "try");
  supply(Error, "language", "captureStackTrace");
  return supply;
}
