import { isRecord, replaceDeep, type JsonObject } from "../../data/json.js";
import type { ContentBlock } from "../../model/tool.js";

const MAX_BLOCKS = 20;
/** For all the blocks of one result, as base64. */
const MAX_MEDIA_CHARS = 5 * 1024 * 1024;

/**
 * Takes the image, audio and resource blocks out of a returned value, so that they reach the client as blocks and
 * not as base64 in a model's context. Each leaves a note of its place in `content`, counted from `firstIndex`.
 */
export function extractMedia(
  value: unknown,
  maxTextChars: number,
  firstIndex: number,
): { value: unknown; blocks: ContentBlock[] } {
  const blocks: ContentBlock[] = [];
  let [mediaRoom, textRoom] = [MAX_MEDIA_CHARS, maxTextChars];
  const rest = replaceDeep(value, (item) => {
    const found = isRecord(item) ? readBlock(item) : undefined;
    if (!found) return undefined;
    const { block, mediaChars } = found;
    // The script's own fields beside the media stay.
    const moved = block.type === "resource" ? "resource" : "data";
    const beside = Object.entries(item as JsonObject).filter(([key]) => key !== moved);
    const note = { ...Object.fromEntries(beside), ...found.note };
    const textChars = JSON.stringify(block).length - mediaChars;
    const fits = blocks.length < MAX_BLOCKS && mediaChars <= mediaRoom && textChars <= textRoom;
    // Text that does not fit stays data, and is cut like any other.
    if (!fits) return mediaChars === 0 ? item : { ...note, omitted: `over the limit of ${MAX_BLOCKS} blocks or 5 MiB` };
    mediaRoom -= mediaChars;
    textRoom -= textChars;
    return { ...note, contentIndex: firstIndex + blocks.push(block) - 1 };
  });
  return { value: rest, blocks };
}

/** Only fields that have been checked are copied, since one malformed block makes a client refuse the whole result. */
function readBlock(item: JsonObject): { block: ContentBlock; note: JsonObject; mediaChars: number } | undefined {
  const { type, data, mimeType, resource, uri, name } = item;
  if ((type === "image" || type === "audio") && isBase64(data) && typeof mimeType === "string") {
    return { block: { type, data, mimeType }, note: { type, mimeType }, mediaChars: data.length };
  }
  if (type === "resource_link" && typeof uri === "string" && typeof name === "string") {
    const block = { type, uri, name, ...(typeof mimeType === "string" && { mimeType }) } as const;
    return { block, note: item, mediaChars: 0 };
  }
  if (type !== "resource" || !isRecord(resource) || typeof resource.uri !== "string") return undefined;
  const head = { uri: resource.uri, ...(typeof resource.mimeType === "string" && { mimeType: resource.mimeType }) };
  const { text, blob } = resource;
  if (typeof text === "string")
    return { block: { type, resource: { ...head, text } }, note: { type, ...head }, mediaChars: 0 };
  return isBase64(blob)
    ? { block: { type, resource: { ...head, blob } }, note: { type, ...head }, mediaChars: blob.length }
    : undefined;
}

function isBase64(value: unknown): value is string {
  if (typeof value !== "string" || value === "") return false;
  try {
    return atob(value) !== "";
  } catch {
    return false; // Then it is ordinary data.
  }
}
