import type { ValueRules } from "../model/profile.js";

export interface ValueLimits {
  readonly rules: ValueRules;
  readonly maxDepth: number;
  /** For each array or object. */
  readonly maxProperties: number | null;
  /** Stops early on a value that is plainly too large. The server counts the bytes. */
  readonly maxChars: number;
  /** A tool must not get `"[Circular]"` as if it were data. */
  readonly refusesCycles?: boolean;
}

export interface Serialized {
  readonly json?: string;
  /** `depth`, `properties`, `size`, a non-finite number, or a phrase such as `a function`. */
  readonly problem?: string;
  readonly path?: string;
  /** The first thing that became null, such as `NaN`. */
  readonly nulled?: { readonly what: string; readonly path: string };
}

export type Serialize = (value: unknown, limits: ValueLimits) => Serialized;

export function createSerializer(): Serialize {
  const { stringify } = JSON;
  const { keys, getPrototypeOf, fromEntries, prototype: plainPrototype } = Object;
  const { isArray, from } = Array;
  const tagOf = Function.prototype.call.bind(Object.prototype.toString) as (value: unknown) => string;
  const [ErrorClass, MapClass, isView] = [Error, Map, ArrayBuffer.isView];

  return (root, { rules, maxDepth, maxProperties, maxChars, refusesCycles }) => {
    const sanitized = rules === "sanitized";
    const strict = rules === "strict" || rules === "plain";
    const ancestors: unknown[] = [];
    const trail: (string | number)[] = [];
    const refusal = { problem: "", path: "" };
    let chars = 0;
    let nulled: Serialized["nulled"];

    const here = (): string => trail.map((key) => `.${key}`).join("");
    const asNull = (what: string): null => ((nulled ??= { what, path: here() }), null);

    const refuse = (problem: string): never => {
      refusal.problem = problem;
      refusal.path = here();
      throw refusal;
    };

    const counted = (text: string): string => ((chars += text.length + 1) > maxChars + 1 ? refuse("size") : text);

    const asData = (value: object): unknown => {
      const { toJSON } = value as { toJSON?: unknown };
      if (isArray(value)) return value;
      if (getPrototypeOf(value) === plainPrototype && (sanitized || typeof toJSON !== "function")) return value;
      if (value instanceof ErrorClass)
        return { name: value.name, message: value.message, ...(!sanitized && { ...(value as object) }) };
      const tag = tagOf(value).slice(8, -1);
      if (rules === "plain" && ["Date", "RegExp", "Map", "Set"].includes(tag)) return refuse(`a ${tag}`);
      if (tag === "Promise" && !sanitized) return refuse("a Promise that was not awaited");
      if (tag === "Date" && rules === "converted" && Number.isNaN(+value)) return asNull("An invalid date");
      if (typeof toJSON === "function") return toJSON.call(value);
      if (["Number", "String", "Boolean"].includes(tag)) return value.valueOf();
      if (tag === "RegExp") return `${value as RegExp}`;
      if (value instanceof MapClass) {
        const names = from(value.keys(), (key) => (typeof key === "object" && key !== null ? undefined : String(key)));
        return !names.includes(undefined) && new Set(names).size === names.length ? fromEntries(value) : from(value);
      }
      const listed = tag === "Set" || tag.includes("Iterator") || (isView(value) && tag !== "DataView");
      return listed ? from(value as Iterable<unknown>) : value;
    };

    const write = (given: unknown): string | undefined => {
      if (trail.length > maxDepth) refuse("depth");
      const value = typeof given === "object" && given !== null ? asData(given) : given;
      switch (typeof value) {
        case "undefined":
          return undefined;
        case "string":
        case "boolean":
          return counted(stringify(value));
        case "number":
          if (value - value === 0) return counted(stringify(value));
          return rules === "converted" ? counted(stringify(asNull(`${value}`))) : refuse(`${value}`);
        case "bigint":
          return strict ? refuse("a BigInt") : counted(`"${value}"`);
        case "symbol":
          return strict ? refuse("a symbol") : undefined;
        case "function":
          return rules === "converted" && trail.length > 0 ? undefined : refuse("a function");
      }
      if (value === null) return counted("null");
      if (ancestors.includes(given)) return strict || refusesCycles ? refuse("a cycle") : counted('"[Circular]"');
      if (strict && trail.length >= maxDepth) refuse("depth");
      ancestors.push(given);
      const json = isArray(value) ? writeItems(value) : writeFields(value as Record<string, unknown>);
      ancestors.pop();
      return json;
    };

    const writeAt = (key: string | number, value: unknown): string | undefined => {
      trail.push(key);
      const json = write(value);
      trail.pop();
      return json;
    };

    const writeItems = (items: unknown[]): string => {
      if (maxProperties !== null && items.length > maxProperties) refuse("properties");
      const parts: string[] = [];
      for (let index = 0; index < items.length; index++) parts.push(writeAt(index, items[index]) ?? counted("null"));
      return `[${counted("")}${parts.join(",")}]`;
    };

    const writeFields = (fields: Record<string, unknown>): string => {
      const names = keys(fields);
      if (maxProperties !== null && names.length > maxProperties) refuse("properties");
      const parts: string[] = [];
      for (const name of names) {
        if (sanitized && (name === "__proto__" || name === "constructor")) continue;
        const json = fields[name] === undefined ? undefined : writeAt(name, fields[name]);
        if (json !== undefined) parts.push(`${counted(stringify(name))}:${json}`);
      }
      return `{${counted("")}${parts.join(",")}}`;
    };

    try {
      return { json: write(root), problem: undefined, path: undefined, nulled };
    } catch (error) {
      if (error !== refusal) throw error;
      return { json: undefined, ...refusal, nulled: undefined };
    }
  };
}
