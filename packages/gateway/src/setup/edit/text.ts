// What the editors of all formats do with text.
import type { Path } from "../../config/document.js";

/** Each function returns the whole new text, in which only the bytes of the change differ. */
export interface Editor {
  /** Sets a key, or inserts into a list. `source` is the same value as {@link Editor.sourceOf} gave it. */
  put(path: Path, value: unknown, source?: string): string;
  drop(path: Path): string;
  /** The value as it is written, with its comments. */
  sourceOf(path: Path): string | undefined;
}

export function splice(text: string, start: number, end: number, inserted: string = ""): string {
  return text.slice(0, start) + inserted + text.slice(end);
}

export function lineEndOf(text: string): string {
  return /\r\n?|\n/.exec(text)?.[0] ?? "\n";
}

export function lineStart(text: string, offset: number): number {
  let start = offset;
  while (start > 0 && text[start - 1] !== "\n" && text[start - 1] !== "\r") start--;
  return start;
}

/** Where a match of `pattern` that begins at `offset` ends, or `offset` if there is none. */
export function past(text: string, offset: number, pattern: RegExp): number {
  const sticky = new RegExp(pattern.source, "y");
  sticky.lastIndex = offset;
  return offset + (sticky.exec(text)?.[0].length ?? 0);
}

/** Inserts whole lines at the start of a line, or at the end of a text whose last line is not ended. */
export function insertLines(text: string, offset: number, lines: string): string {
  const end = lineEndOf(text);
  const body = lines.replace(/\r?\n$/, "").replace(/\r?\n/g, end);
  return splice(text, offset, offset, offset === lineStart(text, offset) ? body + end : end + body);
}

/** The value that holds `value` at `path`. */
export function nested(path: Path, value: unknown): unknown {
  return path.reduceRight((inner, key) => (typeof key === "number" ? [inner] : { [key]: inner }), value);
}
