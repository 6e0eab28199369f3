// What an API's reply gives a script.
import { clip, failed, LONG_INTEGERS_KEY, nextPageNote, type FailedOutcome, type ToolResult } from "#core/sources";
import { parseExactly } from "#schema";
import { isRefusal } from "../upstream/doubt.js";
import type { Secrets } from "../upstream/secrets.js";
import { decode } from "./decode.js";
import type { Data } from "./data.js";
import type { Endpoint } from "./endpoint.js";
import { messageIn } from "./error-message.js";
import { charsetOf, essenceOf, kindOf, type MediaKind } from "./media.js";

export interface Reply {
  readonly status: number;
  readonly headers: Headers;
  readonly bytes: Buffer;
  /** Where it came from. It may hold a key. */
  readonly url: URL;
}

interface Content {
  readonly value: unknown;
  /** For a client that reads only text. */
  readonly text?: string;
  readonly quoted?: boolean;
  /** How the value differs from what the operation promises. */
  readonly notes: readonly string[];
}

/** They hold credentials, or describe bytes that have been unpacked since. */
const HIDDEN_HEADERS =
  /^(set-cookie2?|cookie|(proxy-)?authorization|(proxy-)?authentication-info|connection|keep-alive|transfer-encoding|content-encoding)$/;
/** What a server says when nobody has told it the type. */
const VAGUE_TYPES = new Set(["", "text/plain", "application/octet-stream"]);
const MAX_MESSAGE_CHARS = 600;

function contentOf(
  { headers, bytes }: Reply,
  promised: MediaKind | undefined,
  mask: (text: string) => string,
): Content {
  if (bytes.length === 0) return { value: null, text: "null", notes: [] };
  const stated = headers.get("content-type") ?? "";
  const kind = kindOfReply(stated, promised);
  const isText = kind !== "binary" && kind !== "multipart";
  const original = isText ? decode(bytes, charsetOf(stated)) : undefined;
  if (original === undefined) {
    const seen = bytes.toString("latin1");
    const masked = mask(seen);
    const value = {
      base64: Buffer.from(masked, "latin1").toString("base64"),
      mimeType: stated || "application/octet-stream",
    };
    const notes = [
      ...(isText ? ["The reply is not text in its charset, so it is given as base64."] : []),
      ...maskNote(seen, masked),
    ];
    return { value, text: /^image\/(png|jpeg|gif|webp)$/.test(stated) ? undefined : JSON.stringify(value), notes };
  }
  let text = mask(original);
  let notes = maskNote(original, text);
  try {
    if (kind === "json") {
      const { value, quoted } = parseExactly(text);
      // A server may escape any character, as .NET does `+` and Gson `=`. Written again, a credential has a known form.
      const written = JSON.stringify(value);
      text = mask(written);
      if (text === written) return { value, text, quoted, notes };
      notes = maskNote(written, text);
      return { value: JSON.parse(text), text, quoted, notes };
    }
  } catch {
    // It is given as the text that it is, and the note says so.
  }
  const surprise =
    kind === "json" || promised === "json"
      ? ["The reply is not the JSON that was promised, so it is given as text."]
      : [];
  return { value: text, text, notes: [...notes, ...surprise] };
}

/** A download is bytes whatever the file's own type, so that a script can rely on its declared form. */
function kindOfReply(stated: string, promised: MediaKind | undefined): MediaKind {
  if (promised === "binary" || (promised && VAGUE_TYPES.has(essenceOf(stated)))) return promised;
  const kind = kindOf(stated);
  return kind === "binary" && (stated === "" || promised === "text" || charsetOf(stated)) ? "text" : kind;
}

function maskNote(original: string, masked: string): string[] {
  return original === masked ? [] : ["The reply held a credential, which is replaced by [redacted]."];
}

/** A note is a part beside the value, so a run's result reports it to a model whose script took only the value. */
export function resultOf(
  reply: Reply,
  { replyKind }: Endpoint,
  next: Data | undefined,
  credentials: Secrets,
): ToolResult {
  const { value, text, quoted, notes } = contentOf(reply, replyKind, (body) => credentials.maskCertain(body));
  const shown = [...reply.headers].filter(([name]) => !HIDDEN_HEADERS.test(name));
  const headers = Object.fromEntries(shown.map(([name, each]) => [name, credentials.mask(each)]));
  const paging = next ? [nextPageNote(next)] : [];
  const { base64: data, mimeType } = Object(value);
  return {
    content: [
      text === undefined ? { type: "image", data, mimeType } : { type: "text", text },
      ...[...notes, ...paging].map((note) => ({ type: "text", text: note })),
    ],
    structuredContent: value,
    _meta: { status: reply.status, headers, ...(next && { next }), ...(quoted && { [LONG_INTEGERS_KEY]: "quoted" }) },
  };
}

export function httpErrorOf(
  reply: Reply,
  { tool, method }: Endpoint,
  secrets: Secrets,
  isWrite: boolean,
): FailedOutcome {
  const { status, headers } = reply;
  const { value } = contentOf(reply, "json", (text) => secrets.mask(text));
  const body = typeof value === "string" ? wordsOf(value) : value;
  const said = clip(messageIn(body) ?? "", MAX_MESSAGE_CHARS).replace(/[.\s]+$/, "");
  const isInDoubt = isWrite && !isRefusal(status);
  const doubt = isInDoubt ? ` The ${method} may have taken effect.` : "";
  const retryAfterSeconds = secondsOf(headers);
  const wait = retryAfterSeconds ? ` The API asks for a wait of ${retryAfterSeconds} s.` : "";
  return {
    ...failed(
      isInDoubt ? "unknown" : "none",
      "HTTP_ERROR",
      `"${tool.name}" got HTTP ${status}${said && `: ${said}`}.${doubt}${wait}`,
    ),
    category: status === 404 ? "NOT_FOUND" : "EXECUTION",
    details: { status, ...(body !== null && { body }) },
    ...(retryAfterSeconds !== undefined && { retryAfterSeconds }),
  };
}

/** A proxy's error page, without its markup. */
function wordsOf(text: string): string {
  const start = text.slice(0, 20_000);
  const words = /^\s*</.test(start) ? start.replace(/<(style|script)\b.*?(<\/\1>|$)|<[^<>]*>/gis, " ") : start;
  return clip(words.replace(/\s+/g, " ").trim(), MAX_MESSAGE_CHARS);
}

/** `Retry-After` is a number of seconds, or a date by the server's own clock. */
function secondsOf(headers: Headers): number | undefined {
  const text = headers.get("retry-after") ?? "";
  const now = Date.parse(headers.get("date") ?? "") || Date.now();
  const seconds = /^\d+(\.\d+)?$/.test(text) ? Number(text) : (Date.parse(text) - now) / 1000;
  return Number.isFinite(seconds) ? Math.max(0, Math.ceil(seconds)) : undefined;
}
