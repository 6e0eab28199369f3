import { shorten } from "#schema";
import type { HeldCall } from "../gate/approval.js";

const MAX_INPUT_CHARS = 4000;
const MAX_QUESTION_CHARS = 100_000;
/** Characters that could hide or reorder what a person reads. */
const INVISIBLE = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu;

/** As many of the held calls as one question can show, and its text. The rest wait for the next question. */
export function composeQuestion(held: readonly HeldCall[]): { asked: HeldCall[]; message: string } {
  const lines: string[] = [];
  let length = 0;
  for (const { call, entry } of held) {
    const line = `${lines.length + 1}. ${entry.tool} ${showInput(call.input)}`.replace(INVISIBLE, escape);
    if ((length += line.length) > MAX_QUESTION_CHARS && lines.length > 0) break;
    lines.push(line);
  }
  const heading = lines.length === 1 ? "Allow this tool call?" : `Allow these ${lines.length} tool calls?`;
  return { asked: held.slice(0, lines.length), message: `${heading}\n\n${lines.join("\n")}` };
}

function escape(character: string): string {
  return `\\u{${character.codePointAt(0)?.toString(16)}}`;
}

function showInput(input: unknown): string {
  const json = JSON.stringify(input);
  if (json.length <= MAX_INPUT_CHARS) return json;
  return `${JSON.stringify(shorten(input, MAX_INPUT_CHARS).value)} (shortened from ${json.length} characters)`;
}
