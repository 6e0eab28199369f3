// The parts of a tool's result that are not in the value which a script gets.

import { canonicalJson, isRecord } from "../data/json.js";
import { clip } from "../data/text.js";
import type { ContentBlock, ToolResult } from "../model/tool.js";
import { readJson } from "./result-value.js";

/** A block without its payload, or a field that the result has beside those of MCP. */
export interface LeftOutPart {
  readonly type: string;
  readonly name?: string;
  readonly mimeType?: string;
  readonly uri?: string;
  /** The start of its text. */
  readonly text?: string;
}

const RESULT_FIELDS = new Set(["content", "structuredContent", "isError", "_meta", "resultType"]);
const MAX_TEXT_CHARS = 160;
const MAX_LABEL_CHARS = 300;
/** Servers put a copy of a block in a field of their structured content, or in a list that is such a field. */
const COPY_DEPTH = 2;
const PYTHON_CONSTANTS = new Map([
  ["True", true],
  ["False", false],
  ["None", null],
]);

/** `rest` is the result without its structured content, and `structured` the JSON of that. */
export function findLeftOut(rest: ToolResult, structured: string | undefined): LeftOutPart[] {
  const { content } = rest;
  const hasText = content.some(isText);
  const blocks =
    structured !== undefined
      ? withoutCopies(content, structured)
      : hasText
        ? content.filter((each) => !isText(each))
        : [];
  const fields = Object.entries(rest).filter(([name, value]) => !RESULT_FIELDS.has(name) && value != null);
  const others = fields.length > 0 && structured !== undefined ? JSON.parse(structured) : undefined;
  return [
    ...blocks.map(partOf),
    ...fields
      .filter(([name, value]) => !isRecord(others) || canonicalJson(others[name]) !== canonicalJson(value))
      .map(([name]) => ({ type: "field", name: clip(name, MAX_LABEL_CHARS) })),
  ];
}

function isText(block: ContentBlock): block is ContentBlock & { text: string } {
  return block.type === "text" && typeof block.text === "string";
}

function withoutCopies(content: readonly ContentBlock[], structured: string): ContentBlock[] {
  const parts = content.flatMap((block) => {
    if (!isText(block)) return [{ block, forms: [block, block.data, Object(block.resource).text] }];
    if (block.text === structured || block.text.trim() === "") return [];
    const read = readJson(block.text);
    if (read && JSON.stringify(read.value) === structured) return [];

    return [
      {
        block,
        forms: [
          block,
          block.text,
          read?.value,
          read && readJson(block.text, true)?.value,
          PYTHON_CONSTANTS.get(block.text),
        ],
      },
    ];
  });
  if (parts.length === 0) return [];
  const held = new Set<string>();
  const collect = (value: unknown, depth: number): void => {
    held.add(canonicalJson(value));
    if (depth === 0 || typeof value !== "object" || value === null) return;
    for (const member of Object.values(value)) collect(member, depth - 1);
  };
  collect(JSON.parse(structured), COPY_DEPTH);
  return parts.filter(({ forms }) => !forms.some((form) => held.has(canonicalJson(form)))).map(({ block }) => block);
}

function partOf(block: ContentBlock): LeftOutPart {
  const { name, mimeType, uri, text } = { ...block, ...(isRecord(block.resource) && block.resource) } as ContentBlock;
  const labels = Object.entries({ name, mimeType, uri }).filter(([, value]) => typeof value === "string");
  return {
    type: clip(String(block.type), MAX_LABEL_CHARS),
    ...Object.fromEntries(labels.map(([key, value]) => [key, clip(String(value), MAX_LABEL_CHARS)])),
    ...(typeof text === "string" && { text: clip(text, MAX_TEXT_CHARS) }),
  };
}
