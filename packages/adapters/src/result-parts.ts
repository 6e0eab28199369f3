import { isRecord, type ContentBlock } from "#core/adapters";

export type ResultPart =
  | { readonly type: "text"; readonly text: string }
  /** `data` is base64. */
  | { readonly type: "file"; readonly data: string; readonly mediaType: string };

/**
 * A meta-tool's result as its JSON and then its blocks, so that a model gets an image and not its base64. A
 * `contentIndex` counts the blocks. Undefined for a result that has none.
 */
export function partsOf(result: unknown): ResultPart[] | undefined {
  if (!isRecord(result) || !Array.isArray(result.content)) return undefined;
  const { content, ...rest } = result;
  const parts = content.map(partOf);
  // A result that is one medium has it as its value too.
  const isCopy = content.length === 1 && JSON.stringify(content[0]) === JSON.stringify(rest.result);
  const areCopies = JSON.stringify(content) === JSON.stringify(rest.result);
  return [
    { type: "text", text: JSON.stringify(isCopy || areCopies ? { ...rest, result: undefined } : rest) },
    ...parts,
  ];
}

function partOf(block: ContentBlock): ResultPart {
  if (block.type === "text") return { type: "text", text: String(block.text) };
  const { data, blob, mimeType = "application/octet-stream" } = isRecord(block.resource) ? block.resource : block;
  const base64 = data ?? blob;
  if (typeof base64 !== "string") return { type: "text", text: JSON.stringify(block) };
  return { type: "file", data: base64, mediaType: String(mimeType) };
}
