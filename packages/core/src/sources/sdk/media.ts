// The agent SDKs' images and files, as the blocks that a result holds.
import type { ContentBlock } from "../../model/tool.js";

const DATA_URL = /^data:([^;,]*)[^,]*;base64,/;
const HAS_SCHEME = /^[a-z][a-z\d+.-]{0,30}:/i;

export interface Media {
  /** Bytes, base64 or a URL. Anything else names a file that only the model's provider has. */
  readonly source: unknown;
  readonly mediaType?: unknown;
  readonly filename?: unknown;
}

export function blockOfMedia({ source, mediaType, filename }: Media): ContentBlock {
  const text = source instanceof URL ? source.href : isBytes(source) ? toBase64(source) : source;
  if (typeof text !== "string") return { type: "text", text: JSON.stringify({ file: source, mediaType, filename }) };
  const [prefix = "", typeInUrl] = DATA_URL.exec(text) ?? [];
  const mimeType = typeInUrl || (typeof mediaType === "string" ? mediaType : undefined);
  const name = typeof filename === "string" ? filename : "file";
  if (!prefix && HAS_SCHEME.test(text)) return { type: "resource_link", uri: text, name, mimeType };
  const data = text.slice(prefix.length);
  const [kind] = mimeType?.split("/") ?? [];
  if (kind === "image" || kind === "audio") return { type: kind, data, mimeType };
  return { type: "resource", resource: { uri: `file:///${encodeURIComponent(name)}`, mimeType, blob: data } };
}

export function isBytes(value: unknown): value is Uint8Array | ArrayBuffer {
  return value instanceof Uint8Array || value instanceof ArrayBuffer;
}

/** `Buffer` is Node's alone, and `Uint8Array.prototype.toBase64` is newer than Node 24. */
function toBase64(bytes: Uint8Array | ArrayBuffer): string {
  return btoa(Array.from(new Uint8Array(bytes), (byte) => String.fromCharCode(byte)).join(""));
}
