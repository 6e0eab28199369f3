export function queueMicrotask(callback: () => void): void {
  if (typeof callback !== "function") throw new TypeError("queueMicrotask needs a function");
  void Promise.resolve().then(() => callback());
}

export async function fromAsync(
  items: AsyncIterable<unknown> | Iterable<unknown> | ArrayLike<unknown>,
  map?: (item: unknown, index: number) => unknown,
  thisArg?: unknown,
): Promise<unknown[]> {
  if (map !== undefined && typeof map !== "function")
    throw new TypeError("Array.fromAsync needs a function to map with");
  const source =
    Symbol.asyncIterator in Object(items) || Symbol.iterator in Object(items)
      ? items
      : Array.from(items as ArrayLike<unknown>);
  const result: unknown[] = [];
  for await (const item of source as AsyncIterable<unknown>) {
    result.push(map ? await map.call(thisArg, item, result.length) : item);
  }
  return result;
}

function attempt(action: (...args: unknown[]) => unknown, ...args: unknown[]): Promise<unknown> {
  return new Promise((resolve) => resolve(action(...args)));
}
export { attempt as try };

export function captureStackTrace(target: object): void {
  const value = new Error().stack?.replace(/^.*\n/, "");
  Object.defineProperty(target, "stack", { value, writable: true, configurable: true });
}
