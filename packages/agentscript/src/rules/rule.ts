import type { Node } from "acorn";
import type { CompileOptions } from "../contract.js";
import type { Script } from "../script.js";

export type Report = (node: Node, code: string, text: string) => void;

/** One concern. It reads the script, and reports each place that breaks it. */
export type Rule = (script: Script, report: Report, options: CompileOptions) => void;

/** A node's own text, on one line and short enough for a message. */
export function excerpt(script: Script, { start, end }: Node): string {
  const text = script.text.slice(start, Math.min(end, start + 50)).replace(/\s+/g, " ");
  return end - start > 50 ? `${text}...` : text;
}
