// What a tool's result gives a script.
import { parseExactly } from "#schema";
import { tryParse } from "../data/json.js";
import type { Language } from "../model/profile.js";
import { textsOf, type ToolResult } from "../model/tool.js";

export interface ResultValue {
  readonly value: unknown;
  /** Whether it has strings in place of numbers that a double cannot hold. */
  readonly quoted: boolean;
}

/** Under `agentscript` it reads no further than the first text, as FrontMCP does. */
export function valueOf(result: ToolResult, dialect: Language["dialect"]): ResultValue {
  const { structuredContent, content } = result;
  if (structuredContent !== undefined) return { value: structuredContent, quoted: false };
  const texts = textsOf(result);
  const [first] = texts;
  if (first === undefined) return { value: content.length > 1 ? content : content[0], quoted: false };
  if (dialect === "agentscript") {
    const parsed = tryParse(first);
    return { value: parsed === undefined ? first : parsed, quoted: false };
  }
  const items: ResultValue[] = [];
  for (const text of texts) {
    const item = readJson(text);
    if (!item) return { value: texts.join("\n"), quoted: false };
    items.push(item);
  }
  const quoted = items.some((item) => item.quoted);
  // The ids of all the texts have one type.
  const values = items.map(
    (item, index) => (quoted && !item.quoted ? readJson(texts[index] ?? "", true) : item)?.value,
  );
  return { value: values.length === 1 ? values[0] : values, quoted };
}

/** Undefined for a text that is not JSON. One that only looks like a number, such as the version 1.10, stays text. */
export function readJson(text: string, quotesAll = false): ResultValue | undefined {
  let read: ResultValue;
  try {
    read = parseExactly(text, quotesAll);
  } catch {
    return undefined; // It is then given as it is.
  }
  if (typeof read.value !== "number") return read;
  const isLossless = [`${read.value}`, `${read.value}.0`].includes(text.trim());
  return isLossless ? read : { value: text, quoted: false };
}
