import type { GuestRuntime } from "./runtime.js";

/** `store` and `load`. */
export function keptValueGlobals(runtime: GuestRuntime): void {
  const { parse, stringify } = JSON;
  const [ErrorClass, TypeErrorClass] = [Error, TypeError];
  /** The JSON of what the script has stored or loaded so far. */
  const known = new Map<string, string>();

  const keyOf = (name: string, key: unknown): string => {
    const { kept } = runtime.data;
    if (!kept)
      throw new ErrorClass(`${name}() needs a caller who is signed in. Return the data, and pass it on yourself`);
    if (typeof key === "string" && key !== "" && key.length <= kept.maxKeyLength) return key;
    throw new TypeErrorClass(`${name}() requires a key of 1 to ${kept.maxKeyLength} characters as its first argument`);
  };

  runtime.define("store", (given: unknown, value: unknown): void => {
    const key = keyOf("store", given);
    const limits = { ...runtime.data.values, rules: "converted", refusesCycles: true } as const;
    const { json = "", problem, path, nulled } = runtime.serialize(value, limits);
    if (problem === "size") throw new RangeError(`store() takes at most ${limits.maxChars} bytes of JSON for one key`);
    if (problem)
      throw new TypeErrorClass(
        `store() takes JSON: found ${problem === "depth" ? "too many levels" : problem} at value${path}`,
      );
    if (nulled) runtime.bridge.notice("nulled", `${nulled.what} at ${stringify(key)}${nulled.path} in store()`);
    known.set(key, json);
    runtime.bridge.notice("store", `${stringify(key)}\n${json}`);
  });

  runtime.define("load", (given: unknown): unknown => {
    const key = keyOf("load", given);
    const { unblocked } = runtime.data;
    const json =
      known.get(key) ??
      (unblocked ? unblocked.values.find(([name]) => name === key)?.[1] : runtime.bridge.requestSync("load", key));
    if (json === undefined) throw new ErrorClass("Here load() needs its key written out, as in load('rows')");
    known.set(key, json);
    return json === "" ? undefined : parse(json);
  });
}
