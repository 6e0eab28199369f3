// A long id is rounded by `Number(id)`, by `JSON.parse`, by a literal in a script and by a client's own JSON. The
// number that comes out names another record, and nothing in it shows that. Having seen the digits is the only sign.
import { hasManyDigits, isUnsafeInteger, wouldRound } from "#schema";
import { LRUCache } from "lru-cache";
import type { EngineRequest } from "../model/request.js";

const MAX_FOR_CALLER = 50_000;
const MAX_NUMBERS = 500_000;
const LONG_INTEGER = /(?<![\w.])[1-9]\d{15,39}(?![\w]|\.\d)/g;
const MAY_HOLD_ONE = /\d{16}|\de\+/;

/** For each double, the digits that round to it. They are empty if unknown. */
type Seen = Map<number, string>;

/** A number, and the integer that it is a rounding of, if that is known. */
export interface Rounded {
  readonly value: number;
  readonly digits: string | undefined;
}

/** The latest long integers that each caller has been given, or has written in a script. */
export class RoundedNumbers {
  readonly #byCaller = new LRUCache<string, Seen>({ maxSize: MAX_NUMBERS, sizeCalculation: ({ size }) => size + 1 });

  /**
   * Only a `result` can vouch for a number, and only if none of its integers would round: a script is then given them as
   * numbers. A model's own text may repeat one that was rounded. In a `rounded` result the true digits are unknown.
   */
  see(request: EngineRequest, text: string, from: "result" | "rounded" | "model"): void {
    if (!hasManyDigits(text)) return;
    const key = keyOf(request);
    const seen: Seen = this.#byCaller.get(key) ?? new Map();
    const integers = (text.match(LONG_INTEGER) ?? []).filter((digits) => !Number.isSafeInteger(Number(digits)));
    const vouches = from === "result" && !integers.some(wouldRound);
    for (const digits of integers) {
      const value = Number(digits);
      if (from === "rounded") seen.set(value, seen.get(value) || "");
      else if (wouldRound(digits)) seen.set(value, digits);
      else if (vouches && seen.get(value) !== "") seen.delete(value);
    }
    for (const oldest of seen.keys()) {
      if (seen.size <= MAX_FOR_CALLER) break;
      seen.delete(oldest);
    }
    // The cache measures a value only when it is a new one.
    this.#byCaller.delete(key);
    if (seen.size > 0) this.#byCaller.set(key, seen);
  }

  /** The first number that is a rounding, in JSON that is only made for a caller who has seen long integers. */
  find(request: EngineRequest, jsonOf: () => string): Rounded | undefined {
    const seen = this.#byCaller.get(keyOf(request));
    const json = seen ? jsonOf() : "";
    if (!seen || !MAY_HOLD_ONE.test(json)) return undefined;
    let found: Rounded | undefined;
    JSON.parse(json, (_key, value: unknown) => {
      const digits = isUnsafeInteger(value) ? seen.get(Math.abs(value)) : undefined;
      if (typeof digits === "string") found ??= { value: Number(value), digits: digits || undefined };
    });
    return found;
  }
}

function keyOf({ caller, id }: EngineRequest): string {
  return caller.id === undefined ? `request ${id}` : `caller ${caller.id}`;
}

export function describeRounded({ value, digits }: Rounded): string {
  if (digits === undefined) return `the number ${value}, which may have been rounded on its way from its server`;
  return `the number ${value}, which is ${value < 0 ? "-" : ""}${digits} rounded`;
}
