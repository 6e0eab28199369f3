import type { Library } from "./calls.js";

export type LoadLibrary = (name: Library) => Record<string, unknown>;

/** Adds the built-ins that the engine lacks. Each is an accessor until first read, and only then is its code run. */
export function supplyBuiltins(load: LoadLibrary): void {
  const { defineProperty } = Reflect;
  const loaded: Partial<Record<Library, Record<string, unknown>>> = Object.create(null);

  function supply(owner: object, library: Library, ...names: string[]): void {
    for (const name of names) {
      if (name in owner) continue;
      const pin = (target: object, value: unknown): unknown => {
        defineProperty(target, name, { __proto__: null, value, writable: true, configurable: true } as PropertyDescriptor);
        return value;
      };
      defineProperty(owner, name, {
        configurable: true,
        get: () => pin(owner, (loaded[library] ??= load(library))[name]),
        set(this: object, value: unknown) {
          pin(this, value);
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
}
