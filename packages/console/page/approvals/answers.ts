import { counted, number } from "#ui/text.ts";
import { signal } from "@preact/signals";
import type { AnswerOutcome, OpenQuestion, InboxAnswer } from "../../src/contract.ts";
import { post } from "../api.ts";
import { refreshQuestions } from "./waiting.ts";

/** How a question ended, as this page saw it. */
export interface Ending {
  readonly word: string;
  readonly tone: "good" | "quiet" | "warn";
  readonly text: string;
}

export const ENDED_ELSEWHERE: Ending = {
  word: "Closed",
  tone: "quiet",
  text: "This question is no longer waiting. It was answered elsewhere or withdrawn, or it has expired.",
};

const NOT_RECORDED: Record<Exclude<AnswerOutcome, "recorded">, string> = {
  answered: "Your answer does not count, since this question already had one.",
  gone: "Your answer does not count, since the run has moved on or the question has expired.",
};

/** By the question's id. */
export const endings = signal<ReadonlyMap<string, Ending>>(new Map());

export async function answer({ id, calls }: OpenQuestion, verdict: InboxAnswer): Promise<void> {
  const path = `questions/${encodeURIComponent(id)}/answer`;
  const { outcome } = await post<{ outcome: AnswerOutcome }>(path, { verdict });
  const ending: Ending =
    outcome === "recorded"
      ? endingOf(verdict, calls.length)
      : { word: "Too late", tone: "warn", text: NOT_RECORDED[outcome] };
  endings.value = new Map(endings.value).set(id, ending);
  void refreshQuestions();
}

function endingOf(verdict: InboxAnswer, count: number): Ending {
  const all = counted(count, "call");
  if (verdict === "decline") return { word: "Declined", tone: "quiet", text: `You declined ${all}.` };
  if (typeof verdict === "string") {
    const later = verdict === "allow-tool" ? ", and this run's later calls of the same tools" : "";
    return { word: "Approved", tone: "good", text: `You approved ${all}${later}.` };
  }
  const text = `You approved ${number(verdict.length)} of ${all}, and declined ${number(count - verdict.length)}.`;
  return { word: "Partly approved", tone: "good", text };
}
