// What a person is shown. It guarantees that each call which a question covers is in it with all of its arguments.
import type { HeldCall } from "../gate/call.js";
import type { OpenQuestion } from "../model/approval.js";
import type { Settings } from "../model/settings.js";
import { summarize, type Plan } from "./plan.js";

/** Calls past this wait for the next question. One call is shown whole, whatever its size. */
const MAX_CHARS = { form: 100_000, page: 4_000_000 };
/** Characters that could hide or reorder what a person reads. */
const INVISIBLE = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu;
const KEPT_READS =
  "What the script read before its last write is not read again. If that data has changed since, decline.";

export type QuestionText = Pick<OpenQuestion, "summary" | "callCount" | "partial" | "notes" | "calls">;

/** As many of the calls as one question can show there. A plan adds those that the script would come to. */
export function composeQuestion(
  held: readonly HeldCall[],
  plan: Plan | undefined,
  { shownIn, hasKeptReads }: { shownIn: keyof typeof MAX_CHARS; hasKeptReads: boolean },
): { asked: HeldCall[]; text: QuestionText } {
  const known = new Set(held.map(({ entry }) => entry.seq));
  const later = plan?.calls.filter(({ entry }) => !known.has(entry.seq)) ?? [];
  const all = [...held, ...later.filter(({ needsApproval }) => needsApproval)];
  const calls: OpenQuestion["calls"][number][] = [];
  let length = 0;
  for (const { call, entry } of all) {
    const input = JSON.stringify(call.input);
    if ((length += entry.tool.length + input.length) > MAX_CHARS[shownIn] && calls.length > 0) break;
    calls.push({ tool: entry.tool, input });
  }
  const asked = all.slice(0, calls.length);
  const left = all.length - asked.length;
  const others = later.filter(({ needsApproval }) => !needsApproval);
  const notes = [
    ...(plan?.notes ?? []),
    ...(left > 0 ? [`${left} more call(s) do not fit here, and come in the next question.`] : []),
    ...(others.length > 0 ? [`The script also makes writes that need no answer: ${summarize(others)}.`] : []),
    ...(hasKeptReads ? [KEPT_READS] : []),
  ];
  const partial = (plan?.partial ?? true) || left > 0;
  return { asked, text: { summary: summarize(asked), callCount: asked.length, partial, notes, calls } };
}

/** The question as plain text. */
export function messageOfQuestion({ summary, notes, calls }: QuestionText, { approvals }: Settings): string {
  const inConsole = approvals?.via.includes("console");
  const heading = calls.length === 1 ? "Allow this tool call?" : `Allow these ${calls.length} tool calls?`;
  const opening = [
    ...(approvals?.plan && calls.length > 1 ? [summary] : []),
    ...(approvals?.plan || inConsole ? notes : []),
    ...(inConsole
      ? ["This is open in the CodeCall console too. The first answer counts, and a later one changes nothing."]
      : []),
  ];
  const lines = calls.map(({ tool, input }, index) => `${index + 1}. ${tool} ${input}`);
  return [opening, [heading], lines]
    .filter((part) => part.length > 0)
    .map((part) => part.map((line) => line.replace(INVISIBLE, escape)).join("\n"))
    .join("\n\n");
}

function escape(character: string): string {
  return `\\u{${character.codePointAt(0)?.toString(16)}}`;
}
