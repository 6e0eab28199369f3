// jsonc-parser's own `modify` formats the neighbours of a change anew, and removes their comments.
import type { Node } from "jsonc-parser";
import type { Path } from "../../config/document.js";
import type { JsonDocument } from "../../config/formats/json.js";
import { lineEndOf, lineStart, nested, past, splice, type Editor } from "./text.js";

const TRIVIA = /(?:[\s\u200B]|\/\/.*|\/\*[^]*?\*\/)*/;
const REST_OF_LINE = /(?:[ \t]*(?:\/\/.*|\/\*[^]*?\*\/))*/;
const SHORT = 80;

const endOf = ({ offset, length }: Node): number => offset + length;

export function jsonEditor(document: JsonDocument): Editor {
  const { text } = document;
  const lineEnd = lineEndOf(text);
  const unit = /^([ \t]+)"/m.exec(text)?.[1] ?? "  ";
  const indentAt = (offset: number): string =>
    /^[^\S\r\n]*/.exec(text.slice(lineStart(text, offset), offset))?.[0] ?? "";
  const startsLine = (offset: number): boolean => lineStart(text, offset) + indentAt(offset).length === offset;
  const commaAfter = (node: Node): number | undefined => {
    const next = past(text, endOf(node), TRIVIA);
    return text[next] === "," ? next : undefined;
  };

  function render(value: unknown, indent: string): string {
    const flat = JSON.stringify(value);
    if (typeof value !== "object" || value === null || flat.length === 2) return flat;
    const isList = Array.isArray(value);
    const items = Object.entries(value).map(
      ([key, item]) => (isList ? "" : `${JSON.stringify(key)}: `) + render(item, indent + unit),
    );
    if (isList && flat.length <= SHORT && !flat.includes("{")) return `[${items.join(", ")}]`;
    const lines = items.map((item) => lineEnd + indent + unit + item).join(",");
    return `${isList ? "[" : "{"}${lines}${lineEnd}${indent}${isList ? "]" : "}"}`;
  }

  function insert(holder: Node, key: Path[number], value: unknown, source: string | undefined): string {
    const children = holder.children ?? [];
    const name = typeof key === "string" ? `${JSON.stringify(key)}: ` : "";
    const before = typeof key === "string" ? children.at(-1) : children[key - 1];
    const neighbour = before ?? children[0];
    if (neighbour && !startsLine(neighbour.offset)) {
      const item = name + (source ?? JSON.stringify(value));
      return before
        ? splice(text, endOf(before), endOf(before), `, ${item}`)
        : splice(text, neighbour.offset, neighbour.offset, `${item}, `);
    }
    const indent = neighbour ? indentAt(neighbour.offset) : indentAt(holder.offset) + unit;
    const line = lineEnd + indent + name + (source ?? render(value, indent));
    if (!neighbour) {
      const close = endOf(holder) - 1;
      const end = text.slice(0, close).trimEnd().length;
      return splice(text, end, close, line + lineEnd + indentAt(holder.offset));
    }
    const comma = before ? commaAfter(before) : holder.offset;
    const last = comma === undefined ? endOf(neighbour) : comma + 1;
    const at = past(text, last, REST_OF_LINE);
    return comma === undefined ? splice(splice(text, at, at, line), last, last, ",") : splice(text, at, at, `${line},`);
  }

  return {
    put(path, value, source) {
      const depth = path.findLastIndex((_, length) => document.nodeAt(path.slice(0, length))?.children !== undefined);
      const holder = document.nodeAt(path.slice(0, depth));
      const key = path[depth];
      if (!holder || key === undefined) return text;
      const inner = nested(path.slice(depth + 1), value);
      const written = depth === path.length - 1 ? source : undefined;
      const old = holder.type === "object" ? document.nodeAt(path.slice(0, depth + 1)) : undefined;
      return old
        ? splice(text, old.offset, endOf(old), written ?? render(inner, indentAt(old.offset)))
        : insert(holder, key, inner, written);
    },

    drop(path) {
      const value = document.nodeAt(path);
      const node = value?.parent?.type === "property" ? value.parent : value;
      const siblings = node?.parent?.children;
      if (!node?.parent || !siblings) return text;
      const comma = commaAfter(node);
      const rest = comma === undefined ? text : splice(text, comma, comma + 1);
      const spaces = past(rest, endOf(node), /[ \t]*/);
      const nextLine = past(rest, spaces, /\r\n?|\n/);
      const ownsLines = startsLine(node.offset) && nextLine > spaces;
      const start = ownsLines ? lineStart(text, node.offset) : node.offset;
      const previous = siblings[siblings.indexOf(node) - 1];
      const idle = comma === undefined && previous ? commaAfter(previous) : undefined;
      const without = splice(rest, start, ownsLines ? nextLine : idle === undefined ? spaces : endOf(node));
      if (idle !== undefined)
        return splice(without, idle, /^,[ \t]*$/.test(text.slice(idle, start)) ? start : idle + 1);
      const inside = node.parent.offset + 1;
      const close = past(without, inside, /\s*/);
      return siblings.length === 1 && /[\]}]/.test(without[close] ?? "") ? splice(without, inside, close) : without;
    },

    sourceOf(path) {
      const node = document.nodeAt(path);
      return node && text.slice(node.offset, endOf(node));
    },
  };
}
