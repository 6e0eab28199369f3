// Turns a body's value into what is sent.
import { randomUUID } from "node:crypto";
import { isRecord } from "#schema";
import { markLongIntegers, writeExactly } from "../upstream/marked-integers.js";
import type { Body } from "./body.js";
import { own, recordOf, textOf, type Data } from "./data.js";
import { METHOD_OVERRIDE } from "./http.js";
import { charsetOf, essenceOf, kindOf } from "./media.js";
import { asPairs, joinPairs, percentEncode, plain, styleOf, Unsendable } from "./styles.js";

export interface Payload {
  readonly type: string;
  readonly bytes: Buffer;
}

interface Part extends Partial<Payload> {
  readonly name: string;
  readonly filename?: string;
  readonly bytes: Buffer;
}

const BYTES = "application/octet-stream";

/** `schema` is the body's, with its definitions. */
export function writeBody(body: Body, schema: Data, value: unknown): Payload {
  const { kind, mediaType } = body;
  if (kind === "binary") return fileOf(value, mediaType, body.field ?? "body");
  // Text is always sent as UTF-8, and a server may assume otherwise of a text type that does not say so.
  const saysCharset = charsetOf(mediaType) !== undefined || /^text\//i.test(mediaType);
  const named = mediaType.replace(/^text\/\*/, "text/plain").replace(/;\s*charset=[^;]*/i, "");
  const type = saysCharset ? `${named}; charset=utf-8` : named;
  if (kind === "text") return { type, bytes: Buffer.from(String(value)) };
  // Only members are marked, and the body itself may be a number.
  const marked = markLongIntegers({ properties: { value: schema }, $defs: schema.$defs }, { value }).value;
  if (kind === "json") return { type, bytes: Buffer.from(writeExactly(JSON.stringify(marked))) };
  if (kind === "form" && typeof value === "string") {
    refuseMethodOverride(body, [...new URLSearchParams(value).keys()]);
    return { type, bytes: Buffer.from(value) };
  }
  if (!isRecord(marked)) throw new Unsendable("The body of a form must be an object.");
  const parts = Object.entries(marked).flatMap(([name, each]) => partsOf(body, name, each));
  refuseMethodOverride(
    body,
    parts.map(({ name }) => name),
  );
  return kind === "multipart"
    ? multipart(parts)
    : { type, bytes: Buffer.from(joinPairs(parts.map(({ name, bytes }) => [name, String(bytes)]))) };
}

/** It would turn the call into another operation, which the options may exclude and nobody has approved. */
function refuseMethodOverride({ declaredFields }: Body, names: readonly string[]): void {
  const stray = names.find((name) => METHOD_OVERRIDE.test(name) && !declaredFields.has(name));
  if (stray !== undefined) throw new Unsendable(`The form cannot have the field ${JSON.stringify(stray)}.`);
}

/** For a plain form, the name and the bytes are percent-encoded. */
function partsOf({ kind, files, encoding }: Body, name: string, value: unknown): Part[] {
  const rules = recordOf(own(encoding, name));
  const declared = textOf(rules.contentType);
  const items = Array.isArray(value) ? value : [value];
  if (files.has(name) && value === null) return [];
  if (files.has(name))
    return items.map((file) => ({
      name,
      filename: textOf(own(file, "filename")) ?? name,
      ...fileOf(file, declared, name),
    }));
  const escape = (text: string): string => (kind === "form" ? percentEncode(writeExactly(text)) : writeExactly(text));
  if (rules.style !== undefined || rules.explode !== undefined)
    return asPairs(name, value, styleOf(rules, "form"), escape).map(([key, text]) => ({
      name: key,
      bytes: Buffer.from(text),
    }));
  const isJson = declared !== undefined && kindOf(declared) === "json";
  return (isJson ? [value] : items).map((item) => ({
    name: escape(name),
    type:
      declared && !/[*,]/.test(declared) ? declared : typeof item === "object" && item ? "application/json" : undefined,
    bytes: Buffer.from(escape(plain(item))),
  }));
}

/** A script names the type only where the document leaves a choice. */
function fileOf(file: unknown, declared = "*/*", field: string): Payload {
  const { base64, text = "", mimeType } = isRecord(file) ? file : { text: file };
  const isOpen = /[*,]/.test(declared) || essenceOf(declared) === BYTES;
  const first = declared.split(",", 1)[0]?.trim() ?? BYTES;
  const type = (isOpen && textOf(mimeType)) || (first.includes("*") ? BYTES : first);
  if (!/^[\w.+-]+\/[\w.+-]+( *;[ -~]*)?$/.test(type))
    throw new Unsendable(`The mimeType of "${field}" is not a media type.`);
  if (base64 === undefined) return { type, bytes: Buffer.from(String(text)) };
  // Node would skip what it cannot read, and send the rest.
  const digits = String(base64).replace(/\s+/g, "").replace(/==?$/, "");
  if (/[^\w+/-]/.test(digits) || digits.length % 4 === 1)
    throw new Unsendable(`The base64 of "${field}" is not base64.`);
  return { type, bytes: Buffer.from(digits, "base64") };
}

/** By hand, since `FormData` changes the line ends of a text, and cannot give a part a type without making it a file. */
function multipart(parts: readonly Part[]): Payload {
  const boundary = `codecall-${randomUUID()}`;
  const quoted = (text: string): string => `"${text.replace(/["\\\p{Cc}]/gu, encodeURIComponent)}"`;
  const chunks = parts.flatMap(({ name, filename, type, bytes }) => {
    const disposition = `form-data; name=${quoted(name)}${filename === undefined ? "" : `; filename=${quoted(filename)}`}`;
    const typed = type ? `Content-Type: ${type.replace(/[^ -~]/g, "")}\r\n` : "";
    return [
      Buffer.from(`--${boundary}\r\nContent-Disposition: ${disposition}\r\n${typed}\r\n`),
      bytes,
      Buffer.from("\r\n"),
    ];
  });
  return {
    type: `multipart/form-data; boundary=${boundary}`,
    bytes: Buffer.concat([...chunks, Buffer.from(`--${boundary}--\r\n`)]),
  };
}
