/** A value nested deeper than this counts as too large to keep whole, which keeps the stack shallow. */
const MAX_DEPTH = 256;

/** Measures compact JSON, visiting each array and object once. A size over `limit` is only known to be over it. */
export function sizer(limit: number): (value: unknown, depth: number) => number {
  const sizes = new Map<object, number>();

  function sizeOf(value: unknown, depth: number): number {
    if (typeof value === "string" && value.length > limit) return value.length;
    if (typeof value !== "object" || value === null) return (JSON.stringify(value) ?? "null").length;
    if (depth > MAX_DEPTH) return Infinity;
    let size = sizes.get(value);
    if (size !== undefined) return size;
    size = 1;
    for (const [key, member] of membersOf(value)) {
      size += labelSize(key) + sizeOf(member, depth + 1);
      if (size > limit) break;
    }
    size = Math.max(size, 2);
    sizes.set(value, size);
    return size;
  }

  return sizeOf;
}

export function* membersOf(container: object): Generator<[key: string | number, member: unknown]> {
  if (Array.isArray(container)) yield* container.entries();
  else for (const key of Object.keys(container)) yield [key, Reflect.get(container, key)];
}

/** What a member takes besides its value: its key, and the comma or bracket after it. */
export function labelSize(key: string | number): number {
  return typeof key === "number" ? 1 : JSON.stringify(key).length + 2;
}

export function isTooDeep(depth: number): boolean {
  return depth >= MAX_DEPTH;
}
