import { startsWith, type Path } from "../../config/document.js";
import { TomlDocument, type Statement } from "../../config/formats/toml.js";
import { isRecord } from "../../values.js";
import { insertLines, lineStart, nested, past, splice, type Editor } from "./text.js";

const keyOf = (key: Path[number]): string => (/^[\w-]+$/.test(String(key)) ? String(key) : inline(key));

function inline(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(inline).join(", ")}]`;
  if (isRecord(value)) return `{ ${pairsOf(value).join(", ")} }`.replace("{  }", "{}");
  return typeof value === "bigint" ? String(value) : JSON.stringify(value).replaceAll("\x7F", "\\u007F");
}

function pairsOf(table: Record<string, unknown>): string[] {
  return Object.entries(table).map(([key, value]) => `${keyOf(key)} = ${inline(value)}`);
}

export function tomlEditor(document: TomlDocument): Editor {
  const { text, statements } = document;
  const under = (path: Path): Statement[] => statements.filter((statement) => startsWith(statement.path, path));

  /** Each stretch of statements under `path`, with the comments between them. */
  function stretches(path: Path): { start: number; end: number }[] {
    const found: { start: number; end: number }[] = [];
    for (const [index, { path: at, start, end }] of statements.entries()) {
      if (!startsWith(at, path)) continue;
      const last = found.at(-1);
      if (last && last.end === statements[index - 1]?.end) last.end = end;
      else found.push({ start, end });
    }
    return found;
  }

  /** After the table that holds the last statement under `near`, so that no key comes under a new header. */
  function addTable(near: Path, lines: string): string {
    const last = near.length > 0 ? under(near).at(-1) : undefined;
    const next = last && statements.findIndex(({ isHeader, start }) => isHeader && start > last.start);
    const at = last ? (statements.at(next === undefined || next < 0 ? -1 : next - 1)?.end ?? text.length) : text.length;
    return insertLines(text, at, at === 0 ? lines : `\n${lines}`);
  }

  /** A value inside an inline table or a list has no statement of its own, so the one that holds it is written anew. */
  function rewrite(path: Path, change: (holder: object, key: Path[number]) => void): string | undefined {
    const own = statements.find(
      (each) => !each.isHeader && each.path.length < path.length && startsWith(path, each.path),
    );
    if (!own) return undefined;
    const fresh = new TomlDocument(document.file, document.bytes);
    change(Object(fresh.at(path.slice(0, -1))), path.at(-1) ?? "");
    const start = past(text, own.start, /(?:"(?:[^"\\]|\\.)*"|'[^']*'|[^"'=])+=[ \t]*/);
    return splice(text, start, text.slice(0, own.end).trimEnd().length, inline(fresh.at(own.path)));
  }

  function put(path: Path, value: unknown, source?: string): string {
    const parent = path.slice(0, -1);
    const key = path.at(-1) ?? "";
    const isInline = statements.some((each) => !each.isHeader && startsWith(parent, each.path));
    if (document.at(parent) === undefined && (isInline || typeof key === "number"))
      return put(parent, nested([key], value));
    const rewritten = rewrite(path, (holder) => {
      if (Array.isArray(holder)) holder.splice(Number(key), 0, value);
      else Object.assign(holder, { [key]: value });
    });
    if (rewritten !== undefined) return rewritten;
    if (document.at(path) !== undefined && typeof key === "string")
      return tomlEditor(new TomlDocument(document.file, Buffer.from(drop(path)))).put(path, value, source);
    if (typeof key === "number" && isRecord(value)) {
      const table = [`[[${parent.map(keyOf).join(".")}]]`, ...pairsOf(value)].join("\n");
      const next = under(parent).filter((each) => each.isHeader && each.path.length === parent.length)[key];
      return next ? insertLines(text, next.start, `${table}\n\n`) : addTable(parent, table);
    }
    if (isRecord(value))
      return addTable(parent, source ?? [`[${path.map(keyOf).join(".")}]`, ...pairsOf(value)].join("\n"));
    // Beside its siblings, under the same header.
    const sibling = under(parent).findLast((each) => each.path.length === parent.length + (each.isHeader ? 0 : 1));
    if (!sibling)
      return parent.length > 0
        ? put(parent, { [key]: value })
        : insertLines(text, 0, `${keyOf(key)} = ${inline(value)}`);
    const header = statements.findLast((each) => each.isHeader && each.start <= sibling.start);
    return insertLines(
      text,
      sibling.end,
      `${path
        .slice(header?.path.length ?? 0)
        .map(keyOf)
        .join(".")} = ${inline(value)}`,
    );
  }

  function drop(path: Path): string {
    const rewritten = rewrite(path, (holder, key) => {
      if (Array.isArray(holder)) holder.splice(Number(key), 1);
      else Reflect.deleteProperty(holder, key);
    });
    if (rewritten !== undefined) return rewritten;
    const key = path.at(-1);
    if (typeof key === "number") {
      const list = path.slice(0, -1);
      const [own, next] = under(list)
        .filter((each) => each.isHeader && each.path.length === list.length)
        .slice(key);
      const end = under(list).findLast(({ start }) => start < (next?.start ?? Infinity))?.end;
      return own && end ? splice(text, own.start, end) : text;
    }
    return stretches(path).reduceRight((rest, { start, end }) => {
      // A table goes with the blank line that set it apart.
      const blank = /(?<=\n)\r?\n$/.exec(rest.slice(Math.max(0, start - 3), start))?.[0] ?? "";
      const leavesGap = end === rest.length || /[\r\n]/.test(rest[end] ?? "");
      const from = leavesGap ? start - blank.length : start;
      const isUnended = end === rest.length && lineStart(rest, end) !== end;
      return isUnended ? rest.slice(0, from).replace(/\r?\n$/, "") : splice(rest, from, end);
    }, text);
  }

  return {
    put,
    drop,
    sourceOf: (path) =>
      under(path)[0]?.isHeader
        ? stretches(path)
            .map(({ start, end }) => text.slice(start, end))
            .join("")
        : undefined,
  };
}
