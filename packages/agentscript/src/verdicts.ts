import { getLineInfo } from "acorn";
import type { Issue, Verdict } from "./contract.js";

export type Refusal = Extract<Verdict, { kind: "refused" }>;
export type SyntaxFailure = Extract<Verdict, { kind: "syntax" }>;

/** A model reads the message, and has learnt what there is to learn long before this many. */
const MAX_ISSUES = 50;

const format = ({ code, line, text }: Issue): string => `${code} (line ${line}): ${text}`;

/** Lists each distinct issue once, by line. */
export function refusal(found: readonly Issue[]): Refusal {
  const distinct = [...new Map(found.map((issue) => [format(issue), issue])).values()];
  const issues = distinct.sort((a, b) => a.line - b.line).slice(0, MAX_ISSUES);
  const lines = ["AgentScript validation failed:", ...issues.map(format)];
  if (distinct.length > issues.length) lines.push(`... and ${distinct.length - issues.length} more`);
  return { kind: "refused", message: lines.join("\n"), issues };
}

export function syntaxFailure(reason: string, text: string, offset: number): SyntaxFailure {
  const { line, column } = getLineInfo(text, offset);
  const message = `Failed to parse AgentScript code: ${reason} (${line}:${column})`;
  return { kind: "syntax", message, reason, line, column };
}
