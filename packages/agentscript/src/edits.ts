import type { Node } from "acorn";
import { countLineBreaks } from "./lines.js";

interface Edit {
  readonly start: number;
  readonly end: number;
  readonly text: string;
  /** Orders edits at one offset: what closes comes first, the innermost first; then what opens, the outermost first. */
  readonly rank: number;
}

/** Changes to a text that leave everything else on its line. Wrapped ranges may nest; replaced ones may not overlap. */
export class Edits {
  readonly #source: string;
  readonly #edits: Edit[] = [];

  constructor(source: string) {
    this.#source = source;
  }

  /** Adds the line breaks that `text` lacks. */
  replace(start: number, end: number, text: string): void {
    const lineBreaks = "\n".repeat(countLineBreaks(this.#source.slice(start, end)) - countLineBreaks(text));
    this.#edits.push({ start, end, text: text + lineBreaks, rank: Number.MAX_SAFE_INTEGER });
  }

  /** Of two wraps of the same range, the later goes outside. */
  wrap({ start, end }: Pick<Node, "start" | "end">, before: string, after: string): void {
    const size = (end - start + 1) * 2 ** 24 + this.#edits.length;
    this.#edits.push(
      { start, end: start, text: before, rank: 2 ** 50 - size },
      { start: end, end, text: after, rank: size - 2 ** 50 },
    );
  }

  apply(): string {
    let output = "";
    let copied = 0;
    for (const edit of this.#edits.sort((a, b) => a.start - b.start || a.rank - b.rank)) {
      output += this.#source.slice(copied, edit.start) + edit.text;
      copied = edit.end;
    }
    return output + this.#source.slice(copied);
  }
}
