// The library's own printer would lay the whole file out anew.
import type { Node } from "yaml";
import type { Path } from "../../config/document.js";
import { membersOf, yaml, type Member, type YamlDocument } from "../../config/formats/yaml.js";
import { insertLines, lineStart, nested, past, splice, type Editor } from "./text.js";

export function yamlEditor(document: YamlDocument): Editor {
  const { text } = document;
  const isBlock = (node: unknown): boolean => yaml().isCollection(node) && !node.flow;

  /** Where the value's own text ends. A collection's range also takes in the comments that follow it. */
  function endOf({ key, value }: Member): number {
    const last = isBlock(value) ? membersOf(value).at(-1) : undefined;
    return last ? endOf(last) : Math.max(key?.range?.[1] ?? 0, value?.range?.[1] ?? 0);
  }

  function linesOf(member: Member): { start: number; end: number; indent: string } {
    const first = member.key?.range?.[0] ?? text.lastIndexOf("-", (member.value?.range?.[0] ?? 1) - 1);
    const start = lineStart(text, first);
    const last = endOf(member);
    return {
      start,
      end: last === lineStart(text, last) ? last : past(text, last, /.*\r?\n?/),
      indent: " ".repeat(first - start),
    };
  }

  const block = (value: unknown, indent: string): string =>
    yaml()
      .stringify(value, { lineWidth: 0, version: "1.1" })
      .replace(/^(?=.)/gm, indent);

  /** Writes what stands at `path` anew: as lines if it was empty, else in the flow style that it had. */
  function replace(path: Path, value: unknown): string {
    const member = document.memberAt(path);
    const node: Node | null | undefined = member?.value;
    if (!member || !node?.range) return path.length === 0 ? insertLines(text, text.length, block(value, "")) : text;
    const isEmpty = membersOf(node).length === 0 && typeof value === "object";
    const inBlock =
      path.length === 0 || (member.key !== undefined && isBlock(document.memberAt(path.slice(0, -1))?.value));
    if (!isEmpty || !inBlock) return splice(text, node.range[0], node.range[1], JSON.stringify(value));
    if (path.length === 0) return splice(text, node.range[0], node.range[1], block(value, ""));
    const { end, indent } = linesOf(member);
    return splice(
      insertLines(text, end, block(value, `${indent}  `)),
      text.slice(0, node.range[0]).trimEnd().length,
      node.range[1],
    );
  }

  function changed(path: Path, key: Path[number], ...value: unknown[]): unknown {
    const holder = document.at(path) ?? (typeof key === "number" ? [] : {});
    if (Array.isArray(holder)) return holder.toSpliced(Number(key), value.length > 0 ? 0 : 1, ...value);
    const { [key]: _, ...others } = Object(holder);
    return value.length > 0 ? { ...holder, [key]: value[0] } : others;
  }

  return {
    put(path, value, source) {
      const depth = path.findLastIndex((_, length) => document.memberAt(path.slice(0, length)) !== undefined);
      const [parent, key = "", inner] = [path.slice(0, depth), path[depth], nested(path.slice(depth + 1), value)];
      const holder = document.memberAt(parent)?.value;
      const members = membersOf(holder);
      const last = members.at(-1);
      if (!isBlock(holder) || !last) return replace(parent, changed(parent, key, inner));
      const old = document.memberAt([...parent, key]);
      const { start, end, indent } = linesOf(old ?? last);
      const lines = (depth === path.length - 1 ? source : undefined) ?? block(nested([key], inner), indent);
      if (!old) return insertLines(text, end, lines);
      return insertLines(typeof key === "number" ? text : splice(text, start, end), start, lines);
    },

    drop(path) {
      const parent = path.slice(0, -1);
      const [member, holder] = [document.memberAt(path), document.memberAt(parent)];
      if (!member || !holder) return text;
      if (!isBlock(holder.value)) return replace(parent, changed(parent, path.at(-1) ?? ""));
      const { start, end } = linesOf(member);
      const without =
        end === lineStart(text, end) ? splice(text, start, end) : text.slice(0, start).replace(/\r?\n$/, "");
      if (membersOf(holder.value).length > 1 || !holder.key?.range) return without;
      // Otherwise it would be null.
      const colon = past(text, holder.key.range[1], /[ \t]*:/);
      return splice(without, colon, colon, member.key ? " {}" : " []");
    },

    sourceOf(path) {
      const member = document.memberAt(path);
      if (!member || !isBlock(document.memberAt(path.slice(0, -1))?.value)) return undefined;
      const { start, end } = linesOf(member);
      return text.slice(start, end);
    },
  };
}
