import type { Dialect } from "./contract.js";

const words = (text: string): string[] => text.trim().split(/\s+/);

/** The functions that the runner supplies in both dialects. */
export const TOOL_GLOBALS: readonly string[] = words("callTool parallel getTool mcpLog mcpNotify");

/** Every free name that an `agentscript` script may use, apart from tool namespaces. */
export const AGENTSCRIPT_GLOBALS: readonly string[] = Object.freeze([
  ...TOOL_GLOBALS,
  ...words(`Math JSON Array Object String Number Date undefined NaN Infinity parseInt parseFloat isNaN isFinite
    encodeURI decodeURI encodeURIComponent decodeURIComponent`),
]);

/** What is left of `Object` under `agentscript`. */
export const OBJECT_METHODS: readonly string[] = words(`keys values entries fromEntries assign is hasOwn freeze isFrozen
  seal isSealed preventExtensions isExtensible getOwnPropertyNames getOwnPropertySymbols`);

/** The names that lead from a value to its prototype or its constructor. */
export const PROTOTYPE_KEYS: readonly string[] = words("constructor __proto__ prototype");

export const ACCESSOR_KEYS: readonly string[] = words(
  "__defineGetter__ __defineSetter__ __lookupGetter__ __lookupSetter__",
);

export const DESCRIPTOR_METHODS: readonly string[] = words(
  "defineProperty defineProperties getOwnPropertyDescriptor getOwnPropertyDescriptors setPrototypeOf",
);

/** The keys that `agentscript` can neither compute nor destructure. */
export const BLOCKED_KEYS: readonly string[] = [...PROTOTYPE_KEYS, ...ACCESSOR_KEYS, ...DESCRIPTOR_METHODS];

const RESERVED_WORDS = new Set(
  words(`arguments await break case catch class const continue debugger default delete do else enum eval export extends
    false finally for function if import in instanceof let new null return super switch this throw true try typeof var
    void while with yield`),
);

const NEVER_A_NAMESPACE = new Set([
  ...AGENTSCRIPT_GLOBALS,
  ...PROTOTYPE_KEYS,
  ...words(
    `console Boolean Promise Symbol Map Set WeakMap WeakSet Error RegExp Function globalThis global window self`,
  ),
]);

/** The language's other globals, and the web's that a `javascript` realm may supply. Its helpers give way to a namespace. */
const STANDARD_GLOBALS = new Set(
  words(`AggregateError ArrayBuffer AsyncDisposableStack AsyncIterator Atomics BigInt BigInt64Array BigUint64Array
    DataView DisposableStack EvalError FinalizationRegistry Float16Array Float32Array Float64Array Int8Array Int16Array
    Int32Array InternalError Intl Iterator Proxy RangeError ReferenceError Reflect SharedArrayBuffer SuppressedError
    SyntaxError Temporal TypeError URIError Uint8Array Uint8ClampedArray Uint16Array Uint32Array WeakRef WebAssembly
    escape unescape DOMException TextDecoder TextEncoder URL URLSearchParams atob btoa
    clearImmediate clearInterval clearTimeout crypto performance queueMicrotask setImmediate setInterval setTimeout
    structuredClone`),
);

/** Whether `text` can follow a dot. Reserved words can, so `tickets.delete` is a method. */
export function isIdentifier(text: string): boolean {
  return /^[A-Za-z_$][A-Za-z0-9_$]*$/.test(text);
}

/** Whether the tools named `<prefix>.<method>` are offered as methods of a global `<prefix>`. */
export function isOfferedNamespace(prefix: string, dialect: Dialect): boolean {
  if (!isIdentifier(prefix) || prefix.startsWith("_")) return false;
  if (RESERVED_WORDS.has(prefix) || NEVER_A_NAMESPACE.has(prefix)) return false;
  return dialect === "agentscript" || !STANDARD_GLOBALS.has(prefix);
}
