// A long id is rounded by `Number(id)`, by `JSON.parse`, by a literal in a script and by a client's own JSON. What comes
// out names another record, also once it has been put into a string, and nothing in it shows that. Having seen the
// digits is the only sign.
import { hasManyDigits, isUnsafeInteger, wouldRound } from "#schema";
import { LRUCache } from "lru-cache";
import type { CallResult } from "../journal/call-result.js";
import type { EngineRequest } from "../model/request.js";

const MAX_FOR_CALLER = 50_000;
const MAX_NUMBERS = 500_000;
const LONG_INTEGER = /(?<![\w.])[1-9]\d{15,39}(?![\w]|\.\d)/g;
/** A number with fewer digits of its own, such as 1.7e18, was written that way. */
const ROUNDED_PRECISION = 16;

/** What is known of one double. */
interface Known {
  /** The integer that rounds to it. As a string, it would keep alive the whole text that it was cut from. */
  rounds?: bigint | "unknown";
  /** Whether another integer has rounded to it too. */
  isShared?: boolean;
  /** Whether data has held the digits that it is written with, which makes one more integer that it may stand for. */
  isItself?: boolean;
  /** Whether a script has been given it as a number. */
  asNumber?: boolean;
  /** Whether its own digits have been seen in data, and so may be an id themselves. */
  asText?: boolean;
}

/**
 * - `result`: a tool's. It vouches for its numbers, unless one would round: a script then gets them all as strings.
 * - `rounded`: a tool's, whose long integers may have been changed on their way.
 * - `kept`: what `load` gave.
 * - `script`: a model's own text, which may repeat what was rounded.
 * - `request`: arguments that a client's JSON has already parsed.
 */
type Origin = "result" | "rounded" | "kept" | "script" | "request";

/** An integer as it is written, and the one that it is a rounding of, if only one can be: a model would send that. */
export interface Rounded {
  readonly written: string;
  readonly digits: bigint | "unknown" | "several";
}

/** The latest long integers that each caller has been given, or has sent. */
export class RoundedNumbers {
  readonly #byCaller = new LRUCache<string, Map<number, Known>>({
    maxSize: MAX_NUMBERS,
    sizeCalculation: ({ size }) => size + 1,
  });

  seeResult(request: EngineRequest, result: CallResult): void {
    const texts = result.texts.filter(hasManyDigits);
    if (texts.length === 0) return;
    if (result.longIntegers === "rounded") for (const text of texts) this.see(request, text, "rounded");
    else this.see(request, texts.join("\n"), "result");
  }

  see(request: EngineRequest, text: string, from: Origin): void {
    if (!hasManyDigits(text)) return;
    const key = keyOf(request);
    const seen = this.#byCaller.get(key) ?? new Map<number, Known>();
    const knownOf = (value: number): Known => seen.get(value) ?? (seen.set(value, {}).get(value) as Known);
    if (from === "rounded" || from === "request") {
      for (const value of unsafeNumbersIn(text).map(Math.abs)) {
        if (from === "rounded" || value.toExponential().indexOf("e") > ROUNDED_PRECISION)
          knownOf(value).rounds ??= "unknown";
      }
    } else {
      const integers = longIntegersIn(text);
      const vouches = from === "result" && !integers.some(wouldRound);
      for (const digits of integers) {
        const known = knownOf(Number(digits));
        if (wouldRound(digits)) {
          known.isShared ||= typeof known.rounds === "bigint" && known.rounds !== BigInt(digits);
          known.rounds = BigInt(digits);
        } else if (from !== "script") known.isItself = true;
        if (from !== "script" && isFormOfDouble(digits)) known.asText = true;
        // The text beside a result that was rounded may be made from it.
        if (vouches && known.rounds !== "unknown") known.asNumber = true;
      }
    }
    for (const oldest of seen.keys()) {
      if (seen.size <= MAX_FOR_CALLER) break;
      seen.delete(oldest);
    }
    // The cache measures a value only when it is a new one.
    this.#byCaller.delete(key);
    if (seen.size > 0) this.#byCaller.set(key, seen);
  }

  /** The first rounding in some JSON, which is made only for a caller who has seen long integers. */
  find(request: EngineRequest, jsonOf: () => string): Rounded | undefined {
    const seen = this.#byCaller.size > 0 ? this.#byCaller.get(keyOf(request)) : undefined;
    const json = seen ? jsonOf() : "";
    if (!seen || !(hasManyDigits(json) || json.includes("e+"))) return undefined;
    for (const value of unsafeNumbersIn(json)) {
      const { rounds, asNumber, isShared, isItself } = seen.get(Math.abs(value)) ?? {};
      if (rounds === undefined || asNumber) continue;
      const isOneOfSeveral = isShared || (isItself && rounds !== "unknown");
      return { written: String(Math.abs(value)), digits: isOneOfSeveral ? "several" : rounds };
    }
    for (const written of longIntegersIn(json)) {
      const { rounds, asText, isShared } = seen.get(Number(written)) ?? {};
      if (typeof rounds === "bigint" && `${rounds}` !== written && !asText && isFormOfDouble(written))
        return { written, digits: isShared ? "several" : rounds };
    }
    return undefined;
  }
}

export function describeRounded({ written, digits }: Rounded): string {
  if (digits === "several") return `${written}, which several different integers round to`;
  return digits === "unknown"
    ? `${written}, which may have been rounded on its way`
    : `${written}, which is ${digits} rounded`;
}

function keyOf({ caller, id }: EngineRequest): string {
  return caller.id === undefined ? `request ${id}` : `caller ${caller.id}`;
}

function longIntegersIn(text: string): string[] {
  return (text.match(LONG_INTEGER) ?? []).filter((digits) => !Number.isSafeInteger(Number(digits)));
}

/** None for a text that is not JSON. */
function unsafeNumbersIn(json: string): number[] {
  const numbers: number[] = [];
  try {
    JSON.parse(json, (_key, value: unknown) => void (isUnsafeInteger(value) && numbers.push(value)));
  } catch {
    // Prose holds no numbers.
  }
  return numbers;
}

/** Whether `String` or `BigInt` makes these digits of a number. */
function isFormOfDouble(digits: string): boolean {
  return !wouldRound(digits) || BigInt(Number(digits)).toString() === digits;
}
