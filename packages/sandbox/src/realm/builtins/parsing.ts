// What the parsers share.

export function requireText(value: unknown, caller: string): string {
  if (typeof value === "string") return value;
  const given =
    value === null || value === undefined
      ? `${value}`
      : Array.isArray(value)
        ? "an array"
        : typeof value === "object"
          ? "an object"
          : `a ${typeof value}`;
  throw new TypeError(`${caller} needs a string, and got ${given}`);
}

/** An integer as a number, or as its digits where a number would round it. */
export function exactInteger(value: bigint): number | string {
  return Number.isSafeInteger(Number(value)) ? Number(value) : `${value}`;
}

/** Assigns a field, even one called `__proto__`. */
export function setField(target: Record<string, unknown>, key: string, value: unknown): void {
  if (key !== "__proto__") target[key] = value;
  else Object.defineProperty(target, key, { value, enumerable: true, writable: true, configurable: true });
}

export function positionIn(text: string, offset: number): string {
  const lines = text.slice(0, offset).split("\n");
  return `line ${lines.length}, column ${lines.at(-1)!.length + 1}`;
}

/** An option that was ignored would leave a script with something other than it asked for. */
export function requireOptions(options: unknown, known: readonly string[], caller: string): void {
  const list = `Its options are ${known.join(", ")}`;
  if (typeof options !== "object" || options === null)
    throw new TypeError(`${caller} takes an object of options. ${list}`);
  const unknown = Object.keys(options).find((name) => !known.includes(name));
  if (unknown !== undefined) throw new TypeError(`${caller} has no option "${unknown}". ${list}`);
}
