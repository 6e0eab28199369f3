// The SDK reads and writes messages with JSON.parse and JSON.stringify, which round an integer beyond 2^53. On our own
// transports such an integer is read as a string of its digits, and written to a numeric field as those digits.
import { LONG_INTEGERS_KEY, failed, textsOf, type FailedOutcome, type ToolResult } from "#core/sources";
import { isUnsafeInteger, quoteLongIntegers, replaceLongIntegers, wouldRound } from "#schema";
import type { Tool } from "codecall/core";

/** A message's JSON with the long integers of a tool's result quoted. Those of a schema must stay numbers. */
export function readExactly(json: string): string {
  const quoted = json.includes('"structuredContent"') ? quoteLongIntegers(json) : json;
  if (quoted === json) return json;
  try {
    const [message, exact] = [JSON.parse(json), JSON.parse(quoted)];
    const isSame =
      JSON.stringify(message.result?.structuredContent) === JSON.stringify(exact.result?.structuredContent);
    if (isSame) return json;
    message.result.structuredContent = exact.result.structuredContent;
    message.result._meta = { ...Object(message.result._meta), [LONG_INTEGERS_KEY]: "quoted" };
    return JSON.stringify(message);
  } catch {
    return json; // Its reader reports what is wrong with it.
  }
}

/** For somebody else's transport, which could only send a rounded number. */
export function refuseLongIntegers(tool: Tool, input: Record<string, unknown>): FailedOutcome | undefined {
  let found: string | undefined;
  replaceLongIntegers(tool.inputSchema, input, (digits) => (found ??= digits));
  if (found === undefined) return undefined;
  const why = `"${tool.name}" takes a number where ${found} was given, and its connection cannot carry one of that length`;
  return failed("none", "INEXACT_NUMBER", `${why}. The call was not made.`);
}

/**
 * For somebody else's transport, which has already parsed the result. Most servers repeat it as text, which still has
 * the digits. A result with an integer that its text does not settle is marked.
 */
export function mendRounding(result: ToolResult): ToolResult {
  const json = JSON.stringify(result.structuredContent);
  if (json === undefined || !/\d{16}|\de\+/.test(json)) return result;
  const written = new Map<number, Set<string>>();
  for (const [digits] of textsOf(result).flatMap((text) => [...text.matchAll(/-?[1-9]\d{15,}/g)]))
    written.set(Number(digits), (written.get(Number(digits)) ?? new Set<string>()).add(digits));
  let mark: "quoted" | "rounded" | undefined;
  const structuredContent: unknown = JSON.parse(json, (_key, value: unknown) => {
    if (!isUnsafeInteger(value)) return value;
    const [digits, another] = written.get(value) ?? [];
    if (digits === undefined || another !== undefined) mark = "rounded";
    else if (wouldRound(digits)) return ((mark ??= "quoted"), digits);
    return value;
  });
  return mark ? { ...result, structuredContent, _meta: { ...result._meta, [LONG_INTEGERS_KEY]: mark } } : result;
}
