import { classHighlighter, highlightCode } from "@lezer/highlight";
import { parser } from "@lezer/javascript";
import type { ComponentChild, JSX } from "preact";
import { useMemo } from "preact/hooks";
import { clip } from "./text.ts";

const MAX_SHOWN = 100_000;
const MAX_HIGHLIGHTED = 20_000;
const MAX_INLINE = 64;
const expression = parser.configure({ top: "SingleExpression" });

export function JsonView({ value, label }: { value: unknown; label: string }): JSX.Element {
  const parts = useMemo(() => highlight(format(value)), [value]);
  return (
    <pre class="code" role="group" aria-label={label} tabIndex={0}>
      {parts}
    </pre>
  );
}

/** Indented JSON, in which a short list or object of plain values keeps to one line. */
function format(value: unknown): string {
  const json = clip(JSON.stringify(value, null, 2), MAX_SHOWN);
  // A string holds no line break, so each one here is the printer's.
  return json.replace(/[[{]\n(?:.*[^[{\n]\n){1,8}? *[\]}](?=,?\n)/g, (block) => {
    const line = block.replace(/\n */g, " ").replace(/^\[ (.*) \]$/, "[$1]");
    return line.length <= MAX_INLINE ? line : block;
  });
}

/** One block a line, so that a long line wraps under its own indent. */
function highlight(json: string): ComponentChild[] {
  if (json.length > MAX_HIGHLIGHTED) return [json];
  const lines: ComponentChild[][] = [[]];
  let at = 0;
  const add = (text: string, classes: string): void => {
    at += text.length;
    const isKey = classes === "tok-string" && json[at] === ":";
    lines.at(-1)?.push(classes ? <span class={isKey ? "tok-propertyName" : classes}>{text}</span> : text);
  };
  highlightCode(json, expression.parse(json), classHighlighter, add, () => {
    add("\n", "");
    lines.push([]);
  });
  return json.split("\n").map((text, index) => (
    <span class="line" style={{ "--hang": `${Math.min(text.search(/\S/), 12) + 2}ch` }}>
      {lines[index]}
    </span>
  ));
}
