import type { GuestRuntime } from "./runtime.js";

/** `parallel(items, fn)`, and `parallel(functions, { maxConcurrency })`. */
export function parallelGlobal(runtime: GuestRuntime): void {
  const [PromiseClass, ErrorClass, TypeErrorClass] = [Promise, Error, TypeError];
  const { isArray, from } = Array;
  const { min, max, floor } = Math;

  const runAll = async (tasks: (() => unknown)[], maxConcurrency: unknown): Promise<unknown[]> => {
    const wanted = typeof maxConcurrency === "number" && !Number.isNaN(maxConcurrency) ? floor(maxConcurrency) : 10;
    const results: unknown[] = from(tasks, () => undefined);
    const failures: [number, string][] = [];
    let next = 0;
    const work = async (): Promise<void> => {
      for (let index = next++; index < tasks.length; index = next++) {
        try {
          results[index] = await tasks[index]?.();
        } catch (error) {
          failures.push([index, String((error as Error | undefined)?.message ?? error)]);
        }
      }
    };
    await PromiseClass.all(from({ length: max(1, min(20, wanted)) }, work));
    if (failures.length === 0) return results;
    const lines = failures.sort(([a], [b]) => a - b).map(([index, message]) => `\n[${index}]: ${message}`);
    throw new ErrorClass(`${failures.length} of ${tasks.length} parallel operations failed:${lines.join("")}`);
  };

  runtime.define("parallel", async (items: unknown, second?: unknown): Promise<unknown[]> => {
    if (!isArray(items)) throw new TypeErrorClass("parallel() requires an array");
    const limit = runtime.data.maxParallelItems;
    if (limit !== null && items.length > limit) runtime.stop(`parallel() is limited to ${limit} items`);
    if (typeof second === "function") {
      return PromiseClass.all(from(items, async (item, index) => second(item, index, items)));
    }
    const stray = items.findIndex((item) => typeof item !== "function");
    if (stray < 0) return runAll(items, (second as { maxConcurrency?: unknown } | undefined)?.maxConcurrency);
    if (items.some((item) => typeof item === "function"))
      throw new TypeErrorClass(`Item at index ${stray} is not a function`);
    throw new TypeErrorClass("parallel() requires a callback function as second argument");
  });
}
