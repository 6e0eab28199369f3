// Scripts, arguments, results and names are untrusted. Shown through these functions, they hold nothing that is
// invisible or moves the cursor, and never start a line.
import { escaped } from "./output.js";

const INVISIBLE = /[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}]/gu;
const PLAIN_NAME = /^[\p{L}\p{N}_.:@/+-]+$/u;
const CONTINUATION = "    > ";

export function oneLine(text: string): string {
  return text.replace(INVISIBLE, (character) => (character === "\n" ? "\\n" : escaped(character)));
}

/** Quoted unless it is one plain word, so that it cannot pass for the columns or the words around it. */
export function nameOf(name: string): string {
  return PLAIN_NAME.test(name) ? name : oneLine(JSON.stringify(name));
}

/** Each line stands behind a bar. */
export function quotedLines(text: string): string[] {
  return text
    .trimEnd()
    .split(/\r?\n/)
    .map((line) => `  | ${oneLine(line.replaceAll("\t", "  "))}`.trimEnd());
}

/** Breaks long lines before a terminal does, since it would let the rest start at the margin like a line of ours. */
export function fitToWidth(text: string, columns: number | undefined): string {
  if (!columns || columns <= 2 * CONTINUATION.length) return text;
  let used = 0;
  return text.replace(/[^]/gu, (character) => {
    // No character below U+1100 is wide. Taking the others for wide only breaks a line early.
    const width = character < "\u1100" ? 1 : 2;
    used = character === "\n" ? 0 : used + width;
    if (used <= columns) return character;
    used = CONTINUATION.length + width;
    return `\n${CONTINUATION}${character}`;
  });
}

/** To the second, in a form that `--since` and `--until` take. */
export function timeOf(ms: number): string {
  return new Date(ms).toISOString().replace(/\.\d+Z$/, "Z");
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}
