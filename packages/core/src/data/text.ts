import { sha256 } from "#core/platform";
import { bytesToHex, randomBytes } from "@noble/hashes/utils.js";

const encoder = new TextEncoder();

export function utf8Length(text: string): number {
  return encoder.encode(text).length;
}

/** Most texts are far from the limit, and need no encoding to tell. */
export function exceedsBytes(text: string, max: number): boolean {
  return text.length > max || (text.length * 3 > max && utf8Length(text) > max);
}

/** The first `length` characters and `...`, never half of a surrogate pair. */
export function clip(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length).replace(/[\ud800-\udbff]$/, "")}...`;
}

/** The first `digits` hex digits of the text's SHA-256. */
export function digest(text: string, digits: number): string {
  return sha256(text).slice(0, digits);
}

export function randomHex(digits: number): string {
  return bytesToHex(randomBytes(digits / 2));
}

/** Like {@link clip}, for prose: it ends after a sentence, or else a word, where that loses little. */
export function clipProse(text: string, length: number): string {
  if (text.length <= length) return text;
  const start = text.slice(0, length + 1);
  const end = [start.lastIndexOf(". ") + 1, start.lastIndexOf(" ")].find((at) => at > length / 2);
  return end === undefined ? clip(text, length) : `${text.slice(0, end)} ...`;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Whether the whole text fits a pattern in which `*` stands for any text. It never backtracks. */
export function matchesPattern(pattern: string, text: string): boolean {
  const [first = "", ...parts] = pattern.split("*");
  const last = parts.pop();
  if (last === undefined) return text === first;
  if (!text.startsWith(first)) return false;
  let at = first.length;
  for (const part of parts) {
    const found = text.indexOf(part, at);
    if (found < 0) return false;
    at = found + part.length;
  }
  return text.length - last.length >= at && text.endsWith(last);
}
