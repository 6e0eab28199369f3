// core-js has one too, but its copies of a Map or a Set are not instances of the realm's own classes.
import { namedError } from "./named-error.js";

const ERRORS = [EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError];
const UNCLONEABLE = [Promise, WeakMap, WeakSet, WeakRef, Symbol];

export function structuredClone(value: unknown): unknown {
  return clone(value, new Map());
}

function clone(value: unknown, seen: Map<object, object>): unknown {
  if (typeof value === "function" || typeof value === "symbol" || UNCLONEABLE.some((type) => value instanceof type)) {
    throw namedError("DataCloneError", `${String(value)} could not be cloned.`);
  }
  if (typeof value !== "object" || value === null) return value;
  const known = seen.get(value);
  if (known) return known;

  const copy = shell(value, seen);
  seen.set(value, copy);
  if (value instanceof Map && copy instanceof Map) {
    for (const [key, item] of value) copy.set(clone(key, seen), clone(item, seen));
  } else if (value instanceof Set && copy instanceof Set) {
    for (const item of value) copy.add(clone(item, seen));
  } else if (value instanceof Error) {
    define(copy, "stack", value.stack, false);
    if ("cause" in value) define(copy, "cause", clone(value.cause, seen), false);
  } else if (Array.isArray(copy) || Object.getPrototypeOf(copy) === Object.prototype) {
    for (const [key, item] of Object.entries(value)) define(copy, key, clone(item, seen), true);
  }
  return copy;
}

/** The copy, without the parts that might lead back to it. */
function shell(value: object, seen: Map<object, object>): object {
  if (Array.isArray(value)) return Object.assign([], { length: value.length });
  if (value instanceof Map) return new Map();
  if (value instanceof Set) return new Set();
  if (value instanceof Date) return new Date(value.getTime());
  if (value instanceof RegExp) return new RegExp(value.source, value.flags);
  if (value instanceof Error) return new (ERRORS.find((type) => type.name === value.name) ?? Error)(value.message);
  if (value instanceof ArrayBuffer) return value.slice(0);
  if (ArrayBuffer.isView(value)) {
    const View = Reflect.get(globalThis, Reflect.get(value, Symbol.toStringTag));
    return new View(clone(value.buffer, seen), value.byteOffset, "length" in value ? value.length : value.byteLength);
  }
  if ([Boolean, Number, String, BigInt].some((type) => value instanceof type)) return Object(value.valueOf());
  return {};
}

function define(target: object, key: string, value: unknown, enumerable: boolean): void {
  Object.defineProperty(target, key, { value, enumerable, writable: true, configurable: true });
}
