import type { GuestRuntime } from "./runtime.js";

/** Timers, which the server keeps, so that waiting costs no computing time and can be replayed. */
export function timerGlobals(runtime: GuestRuntime): void {
  const waits = new Map<unknown, number>();
  let timers = 0;
  let requests = 0;

  const starter =
    (repeats: boolean) =>
    (callback: unknown, delay?: unknown, ...args: unknown[]): number => {
      if (typeof callback !== "function") throw new TypeError("A timer requires a function as its first argument");
      const id = ++timers;
      const wait = (): void => {
        waits.set(id, ++requests);
        runtime.ask("sleep", `${requests}\n${Math.max(repeats ? 1 : 0, Number(delay) || 0)}`, () => {
          if (!waits.delete(id)) return;
          if (repeats) wait();
          try {
            callback(...args);
          } catch (error) {
            runtime.fail(error);
          }
        });
      };
      wait();
      return id;
    };

  const clear = (id: unknown): void => {
    const request = waits.get(id);
    if (waits.delete(id)) runtime.bridge.notice("wake", `${request}`);
  };

  const once = starter(false);
  runtime.define("setTimeout", once);
  runtime.define("setInterval", starter(true));
  runtime.define("setImmediate", (callback: unknown, ...args: unknown[]) => once(callback, 0, ...args));
  for (const name of ["clearTimeout", "clearInterval", "clearImmediate"]) runtime.define(name, clear);
}

/**
 * A clock and random numbers that are the same when the script runs again. They are put in place as the realm is
 * prepared, so that the script does not wait for it.
 */
export function replayableGlobals(runtime: GuestRuntime): void {
  const RealDate = Date;
  const { construct } = Reflect;
  const realNow = Date.now;
  let [seen, reads] = [0, 0];

  const wait = (ms: number): void => {
    if (!runtime.data.unblocked) return void runtime.askSync("sleep", `0\n${ms}`);
    for (const until = realNow() + ms; realNow() < until;);
    runtime.now += ms;
  };

  const real = { replies: -1, reads: 0, last: 0 };
  const readRealClock = (): number => {
    const { replies } = runtime;
    if (real.replies !== replies) [real.replies, real.reads, real.last] = [replies, 0, 0];
    // A script is parked only between replies, so it has all of its readings since one, or none.
    const recorded = runtime.data.readings?.[replies];
    const time = recorded ? (recorded[real.reads] ?? real.last) : realNow();
    if (time !== real.last) runtime.bridge.notice("clock", `${replies} ${real.reads} ${time}`);
    real.reads++;
    return (real.last = time);
  };

  const now = (): number => {
    if (runtime.data.startedAt === undefined) return readRealClock();
    reads = seen === runtime.now ? reads + 1 : 0;
    seen = runtime.now;
    // A script that spins until the clock moves would never end, so it is given a short wait.
    if (reads >= 20_000) wait(5);
    return runtime.now;
  };
  const clocked = new Proxy(RealDate, {
    apply: () => new RealDate(now()).toString(),
    construct: (target, args, newTarget) => construct(target, args.length > 0 ? args : [now()], newTarget),
  });
  RealDate.now = now;
  RealDate.prototype.constructor = clocked;
  runtime.define("Date", clocked);

  // Given no date, these two read the engine's own clock.
  if (typeof Intl === "object") {
    const formats = Intl.DateTimeFormat.prototype;
    const { formatToParts } = formats;
    const formatOf = Object.getOwnPropertyDescriptor(formats, "format")?.get;
    formats.formatToParts = function (date = now()) {
      return formatToParts.call(this, date);
    };
    Object.defineProperty(formats, "format", {
      get() {
        const format = formatOf?.call(this);
        return (date: unknown = now()) => format(date);
      },
    });
  }

  runtime.onStart(() => {
    runtime.now = runtime.data.startedAt ?? 0;
    // The sfc32 generator.
    let [a = 0, b = 0, c = 0, d = 0] = runtime.data.seed;
    const next = (): number => {
      const sum = (a + b + d) | 0;
      [a, b, c, d] = [b ^ (b >>> 9), (c + (c << 3)) | 0, (((c << 21) | (c >>> 11)) + sum) | 0, (d + 1) | 0];
      return sum >>> 0;
    };
    Math.random = () => ((next() >>> 5) * 2 ** 26 + (next() >>> 6)) / 2 ** 53;
  });
}

/** `performance` and `crypto`, built on `Date.now` and `Math.random` so that they replay too. */
export function stampGlobals(runtime: GuestRuntime): void {
  let origin = 0;
  const digit = (mark: string): string =>
    (mark === "x" ? Math.floor(Math.random() * 16) : 8 + Math.floor(Math.random() * 4)).toString(16);
  runtime.onStart(() => (origin = Date.now()));
  runtime.define("performance", { now: () => Date.now() - origin });
  const crypto = {
    randomUUID: () => "xxxxxxxx-xxxx-4xxx-yxxx-xxxxxxxxxxxx".replace(/[xy]/g, digit),
    getRandomValues(array: unknown) {
      if (!ArrayBuffer.isView(array) || !/int/i.test(Reflect.get(array, Symbol.toStringTag))) {
        throw new TypeError("getRandomValues needs a typed array of integers");
      }
      const bytes = new Uint8Array(array.buffer, array.byteOffset, array.byteLength);
      for (let index = 0; index < bytes.length; index++) bytes[index] = Math.random() * 256;
      return array;
    },
  };
  runtime.bridge.supply(crypto, "digest", "subtle");
  runtime.define("crypto", crypto);
}
