import { isRecord } from "../data/json.js";
import type { Language } from "../model/profile.js";
import { LONG_INTEGERS_KEY, nextPageNote, textsOf, type ToolResult } from "../model/tool.js";
import { findLeftOut, type LeftOutPart } from "./left-out.js";
import { valueOf } from "./result-value.js";

type Dialect = Language["dialect"];

/** A tool's result, taken at the moment it came: the tool may change its own objects later. */
export class CallResult {
  readonly #rest: ToolResult;
  readonly #structured: string | undefined;
  /** Most results are one text, and perhaps the structured content of which it is the JSON. */
  readonly #isPlain: boolean;
  #read: { readonly dialect: Dialect; readonly json: string; readonly quoted: boolean } | undefined;

  constructor({ structuredContent, content, ...rest }: ToolResult, structuredJson?: string) {
    this.#structured = structuredJson ?? JSON.stringify(structuredContent);
    this.#rest = { content: content.map((block) => ({ ...block })), ...rest };
    const [first] = content;
    const isLoneText = content.length === 1 && first?.type === "text" && Object.keys(rest).length === 0;
    this.#isPlain = isLoneText && (this.#structured === undefined || this.#structured === first.text);
  }

  /** The JSON of the script's value, or the empty string if there is none. `onValue` gets a value that is parsed for it. */
  json(dialect: Dialect, onValue?: (value: unknown) => void): string {
    if (this.#structured !== undefined) return this.#structured;
    if (this.#read?.dialect === dialect) return this.#read.json;
    const { value, quoted } = valueOf(this.#rest, dialect);
    onValue?.(value);
    return (this.#read = { json: JSON.stringify(value) ?? "", quoted, dialect }).json;
  }

  /** What the value of the `javascript` dialect lacks. */
  get leftOut(): LeftOutPart[] {
    return this.#isPlain ? [] : findLeftOut(this.#rest, this.#structured);
  }

  /** The input for the next page, if the result ends with the note that says so. */
  get nextPage(): Record<string, unknown> | undefined {
    const next = this.#rest._meta?.next;
    return isRecord(next) && this.#rest.content.at(-1)?.text === nextPageNote(next) ? next : undefined;
  }

  /** What became of the value's long integers, if anything. Ask after {@link CallResult.json}. */
  get longIntegers(): "quoted" | "rounded" | undefined {
    const mark = this.#rest._meta?.[LONG_INTEGERS_KEY];
    return mark === "quoted" || mark === "rounded" ? mark : this.#read?.quoted ? "quoted" : undefined;
  }

  /** Its texts, and the JSON of its structured content. */
  get texts(): string[] {
    const texts = textsOf(this.#rest);
    return this.#structured === undefined || texts[0] === this.#structured ? texts : [...texts, this.#structured];
  }

  /** The JSON of the whole result. */
  get raw(): string {
    const rest = JSON.stringify(this.#rest);
    return this.#structured === undefined ? rest : `${rest.slice(0, -1)},"structuredContent":${this.#structured}}`;
  }

  /** Roughly the characters that keeping it takes. Its value is about as long as its blocks. */
  get size(): number {
    let blocks = 0;
    for (const block of this.#rest.content)
      blocks += (typeof block.text === "string" ? block.text : JSON.stringify(block)).length;
    return blocks + (this.#structured?.length ?? blocks);
  }
}
