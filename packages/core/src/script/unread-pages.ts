import { canonicalJson } from "../data/json.js";
import type { LeftOutPart } from "../journal/left-out.js";
import { isWrite, type Tool } from "../model/tool.js";

/** A longer input is not kept, so the note that names it stays. */
const MAX_INPUT_CHARS = 2000;

interface PageNote {
  /** The tool, as the script wrote it. */
  readonly name: string;
  readonly part: LeftOutPart;
}

/** The notes of a next page that a script did not get. It may get pages in any order, so only its end tells. */
export class UnreadPages {
  readonly #notes = new Map<string, PageNote>();
  readonly #reads: { tool: string; json: string }[] = [];

  /** For each call that succeeded. `json` is its input. */
  read(tool: Tool, json: string): void {
    if (!isWrite(tool) && json.length <= MAX_INPUT_CHARS) this.#reads.push({ tool: tool.name, json });
  }

  note(tool: Tool, next: unknown, note: PageNote): void {
    this.#notes.set(canonicalJson([tool.name, next]), note);
  }

  get notes(): PageNote[] {
    if (this.#notes.size === 0) return [];
    const read = new Set(this.#reads.map(({ tool, json }) => canonicalJson([tool, JSON.parse(json)])));
    return [...this.#notes].filter(([page]) => !read.has(page)).map(([, note]) => note);
  }
}
