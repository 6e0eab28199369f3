// A question as a person reads it. Nothing is cut, and nothing in a call can hide or pass for a line of ours.
import type { OpenQuestion } from "#gateway";
import { escaped } from "./output.js";
import { nameOf, oneLine, timeOf } from "./terminal-text.js";

/** What a terminal draws as nothing or as a space, beyond what `oneLine` escapes. */
const BLANK = /(?! )[\p{Default_Ignorable_Code_Point}\p{Zs}\u2800]/gu;

export function describeQuestion(question: OpenQuestion): string {
  const { id, runId, metaTool, caller, askedAt, expiresAt, summary, notes, calls } = question;
  const width = String(calls.length).length;
  const lines = [
    `Run       ${nameOf(runId)}, by ${nameOf(metaTool)}${caller === undefined ? "" : ` for ${nameOf(caller)}`}`,
    `Question  ${nameOf(id)}, asked at ${timeOf(askedAt)}, open until ${timeOf(expiresAt)}`,
    `Calls     ${oneLine(summary)}`,
    ...notes.map((note) => `Note      ${oneLine(note)}`),
    "",
    ...calls.map(({ tool, input }, at) => `  ${String(at + 1).padStart(width)}. ${nameOf(tool)} ${oneLine(input)}`),
  ];
  return lines.join("\n").replace(BLANK, escaped);
}

/** For `-o json`. Each `input` stays JSON text, since parsing it would round a long integer. */
export function questionData(question: OpenQuestion): object {
  const iso = (ms: number): string => new Date(ms).toISOString();
  return { ...question, askedAt: iso(question.askedAt), expiresAt: iso(question.expiresAt) };
}
