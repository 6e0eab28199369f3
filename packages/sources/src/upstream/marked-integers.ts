// A script holds an integer beyond 2^53 as a string. These write it to a numeric field of JSON as bare digits.
import { replaceLongIntegers } from "#schema";

/** No text that a script sends can pass for it. */
const MARK = `integer-${crypto.randomUUID()}:`;
const MARKED = new RegExp(`"${MARK}(-?\\d+)"|${MARK}`, "g");

/** Arguments for {@link writeExactly}. */
export function markLongIntegers(inputSchema: unknown, input: Record<string, unknown>): Record<string, unknown> {
  return replaceLongIntegers(inputSchema, input, (digits) => MARK + digits);
}

/** A message's JSON, or a header that repeats an argument, with bare digits in place of each marked integer. */
export function writeExactly(text: string): string {
  return text.includes(MARK) ? text.replace(MARKED, "$1") : text;
}
