// OpenAPI's table of styles: how a value becomes part of a path, a query, a form, a header or a cookie.
import { isRecord } from "#schema";
import { textOf, type Data } from "./data.js";

export interface Style {
  readonly style: string;
  readonly explode: boolean;
  readonly allowReserved: boolean;
}

export type Pair = readonly [name: string, value: string];
type Escape = (text: string) => string;

/** Arguments from which no request can be made. Its message is for the model. */
export class Unsendable extends Error {}

const DELIMITERS = new Map([
  ["spaceDelimited", " "],
  ["pipeDelimited", "|"],
  ["tabDelimited", "\t"],
]);

export function styleOf(given: Data, usual: "form" | "simple"): Style {
  const style = textOf(given.style) ?? usual;
  const explode = typeof given.explode === "boolean" ? given.explode : style === "form";
  return { style, explode, allowReserved: given.allowReserved === true };
}

export function percentEncode(text: string): string {
  if (/\p{Surrogate}/u.test(text)) throw new Unsendable("A value holds half of a character, which an address cannot.");
  return encodeURIComponent(text).replace(/[!'()*]/g, (char) => `%${char.charCodeAt(0).toString(16).toUpperCase()}`);
}

/** `&`, `;`, `#` and `+` stay escaped even so, or a value could add a parameter or lose its end. */
export function encodeKeepingReserved(text: string): string {
  return percentEncode(text).replace(/%(2[14789ACF]|3[ADF]|40|5[BD])|%25(?=[\dA-Fa-f]{2})/g, decodeURIComponent);
}

/** The table has no form for what is nested deeper, so that goes as JSON. */
export function plain(value: unknown): string {
  return typeof value === "string" ? value : value === null ? "" : JSON.stringify(value);
}

function piecesOf(value: unknown, explode: boolean, escape: Escape): string[] {
  if (!isRecord(value)) return (Array.isArray(value) ? value : [value]).map((item) => escape(plain(item)));
  const pairs = Object.entries(value).map(([key, item]) => [escape(key), escape(plain(item))]);
  return explode ? pairs.map((pair) => pair.join("=")) : pairs.flat();
}

function delimiterOf(style: string, escape: Escape): string {
  const delimiter = DELIMITERS.get(style);
  return delimiter ? escape(delimiter) : ",";
}

/** For a path or a header. */
export function asText(name: string, value: unknown, { style, explode }: Style, escape: Escape): string {
  const pieces = piecesOf(value, explode, escape);
  if (style === "label") return `.${pieces.join(explode ? "." : ",")}`;
  if (style !== "matrix") return pieces.join(delimiterOf(style, escape));
  if (explode && isRecord(value)) return pieces.map((piece) => `;${piece}`).join("");
  return (explode ? pieces : [pieces.join(",")]).map((piece) => `;${escape(name)}${piece && "="}${piece}`).join("");
}

/** For a query, a form or cookies. */
export function asPairs(name: string, value: unknown, { style, explode }: Style, escape: Escape): Pair[] {
  if (style === "deepObject") return nested(name, value).map(([key, text]) => [escape(key), escape(text)]);
  if (!explode) return [[escape(name), piecesOf(value, false, escape).join(delimiterOf(style, escape))]];
  const entries = isRecord(value) ? Object.entries(value) : [[name, value] as const];
  return entries.flatMap(([key, item]) =>
    (Array.isArray(item) ? item : [item]).map((each): Pair => [escape(key), escape(plain(each))]),
  );
}

/** `a[b][0]=c`, as Rails, PHP and Stripe read it. An empty list or object is an empty value, which clears a field there. */
function nested(name: string, value: unknown): Pair[] {
  if (typeof value !== "object" || value === null) return [[name, plain(value)]];
  const entries = Object.entries(value);
  return entries.length === 0 ? [[name, ""]] : entries.flatMap(([key, item]) => nested(`${name}[${key}]`, item));
}

export function joinPairs(pairs: readonly Pair[], separator = "&"): string {
  return pairs.map((pair) => pair.join("=")).join(separator);
}
