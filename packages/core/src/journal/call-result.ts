import { tryParse } from "../data/json.js";
import { textsOf, type ToolResult } from "../model/tool.js";

/** What a call gives a script: structured content, else the first text as JSON, else that text, else the media. */
export function valueOf(result: ToolResult): unknown {
  if (result.structuredContent !== undefined) return result.structuredContent;
  const [text] = textsOf(result);
  if (text === undefined) return result.content.length > 1 ? result.content : result.content[0];
  const parsed = tryParse(text);
  return parsed === undefined ? text : parsed;
}

/** A tool's result, taken at the moment it came: the tool may change its own objects later. */
export class CallResult {
  /** The JSON of the script's value, or the empty string if there is none. */
  readonly json: string;
  readonly #rest: ToolResult;
  readonly #structured: boolean;

  constructor(result: ToolResult, value: unknown = valueOf(result)) {
    const { structuredContent, content, ...rest } = result;
    this.json = JSON.stringify(value) ?? "";
    this.#structured = structuredContent !== undefined;
    this.#rest = { content: content.map((block) => ({ ...block })), ...rest };
  }

  /** The JSON of the whole result. */
  get raw(): string {
    const rest = JSON.stringify(this.#rest);
    return this.#structured ? `${rest.slice(0, -1)},"structuredContent":${this.json}}` : rest;
  }

  /** Roughly the characters that keeping it takes. */
  get size(): number {
    const blocks = this.#rest.content.map(
      (block) => (typeof block.text === "string" ? block.text : JSON.stringify(block)).length,
    );
    return blocks.reduce((sum, length) => sum + length, this.json.length);
  }
}
