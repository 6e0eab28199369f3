// Changes values in a config and leaves every other byte. Each result is parsed again, and refused unless it holds
// exactly the values that it should, so a layout that an editor misjudges costs an error and never a file.
import { isDeepStrictEqual } from "node:util";
import { ConfigError, decodeWindows1252, type ConfigDocument, type Path } from "../../config/document.js";
import { JsonDocument } from "../../config/formats/json.js";
import { TomlDocument } from "../../config/formats/toml.js";
import { YamlDocument } from "../../config/formats/yaml.js";
import { decodeText, encodingOf } from "../../text.js";
import { isRecord } from "../../values.js";
import { jsonEditor } from "./json.js";
import type { Editor } from "./text.js";
import { tomlEditor } from "./toml.js";
import { yamlEditor } from "./yaml.js";

/** `put` sets a key, or inserts into a list. `source` is how the value was once written, with its comments. */
export type Edit = { readonly put: Path; readonly value: unknown; readonly source?: string } | { readonly drop: Path };

/** Throws a {@link ConfigError}. */
export function edited(document: ConfigDocument, edits: readonly Edit[]): ConfigDocument {
  return edits.reduce(applyEdit, document);
}

export function sourceOf(document: ConfigDocument, path: Path): string | undefined {
  return editorOf(document).sourceOf(path);
}

/** Whether two values of a config mean the same. The order of keys does not count, nor does an empty table. */
export function sameValue(a: unknown, b: unknown): boolean {
  return isDeepStrictEqual(plain(a), plain(b));
}

function applyEdit(document: ConfigDocument, edit: Edit): ConfigDocument {
  const path = "put" in edit ? edit.put : edit.drop;
  const editor = editorOf(document);
  const expected = changed(document.value, path, "put" in edit ? [edit.value] : []);
  const texts =
    "put" in edit
      ? [...new Set([edit.source, undefined])].map((source) => editor.put(path, edit.value, source))
      : [editor.drop(path)];
  for (const text of texts) {
    const next = reopen(document, text);
    if (next && sameValue(next.value, expected)) return next;
    // A name that stood twice.
    if (
      next &&
      "drop" in edit &&
      typeof path.at(-1) === "string" &&
      text.length < document.text.length &&
      next.at(path) !== undefined
    )
      return applyEdit(next, edit);
  }
  throw document.error(path, "this cannot be changed without changing something else in the file. Edit it yourself");
}

function editorOf(document: ConfigDocument): Editor {
  if (document instanceof TomlDocument) return tomlEditor(document);
  if (document instanceof YamlDocument) return yamlEditor(document);
  if (document instanceof JsonDocument) return jsonEditor(document);
  throw new TypeError(`${document.file} has no editor`);
}

function reopen(document: ConfigDocument, text: string): ConfigDocument | undefined {
  const Format =
    document instanceof TomlDocument ? TomlDocument : document instanceof YamlDocument ? YamlDocument : JsonDocument;
  try {
    return new Format(document.file, encodeLike(document, text));
  } catch (error) {
    if (error instanceof ConfigError) return undefined;
    throw error;
  }
}

/** In the encoding that the file has, after the byte order mark that it has. */
function encodeLike({ bytes, text: old }: ConfigDocument, text: string): Uint8Array {
  if (decodeText(bytes) === undefined) {
    const table = decodeWindows1252(Uint8Array.from({ length: 256 }, (_, byte) => byte));
    const escaped = text.replace(/[\u0080-\uFFFF]/g, (unit) =>
      table.includes(unit) ? unit : `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`,
    );
    return Uint8Array.from(escaped, (unit) => table.indexOf(unit));
  }
  const encoding = encodingOf(bytes);
  const encode = (part: string): Buffer => {
    const encoded = Buffer.from(part, encoding === "utf-8" ? "utf8" : "utf16le");
    return encoding === "utf-16be" ? encoded.swap16() : encoded;
  };
  return Buffer.concat([bytes.subarray(0, bytes.length - encode(old).length), encode(text)]);
}

/** A copy with the one item of `value` at `path`, or with nothing there. */
function changed(holder: unknown, [key = "", ...rest]: Path, value: readonly unknown[]): unknown {
  if (typeof key === "number") {
    const list: unknown[] = Array.isArray(holder) ? holder : [];
    return rest.length > 0
      ? list.toSpliced(key, 1, changed(list[key], rest, value))
      : list.toSpliced(key, 1 - value.length, ...value);
  }
  const { [key]: old, ...others } = isRecord(holder) ? holder : {};
  return { ...others, [key]: rest.length > 0 ? changed(old, rest, value) : value[0] };
}

function plain(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(plain);
  if (!isRecord(value) || value instanceof Date) return value;
  const entries = Object.entries(value).flatMap(([key, field]) => {
    const kept = plain(field);
    return kept === undefined ? [] : [[key, kept] as const];
  });
  return entries.length > 0 ? new Map(entries) : undefined;
}
