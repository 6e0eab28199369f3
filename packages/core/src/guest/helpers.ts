import type { GuestRuntime } from "./runtime.js";

/** What a `javascript` script reads tools' text with. A namespace is defined later, so it replaces one of its name. */
export function helperGlobals({ bridge: { supply } }: GuestRuntime): void {
  supply(globalThis, "abort", "AbortController", "AbortSignal");
  supply(globalThis, "buffer", "Buffer");
  supply(globalThis, "csv", "CSV");
  supply(globalThis, "dom", "DOMParser", "Node", "XMLSerializer");
  supply(globalThis, "literal", "parseLiteral");
  supply(globalThis, "yaml", "YAML");
}
