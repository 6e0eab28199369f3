import { effect, signal } from "@preact/signals";
import type { QuestionSummary, Waiting } from "../../src/contract.ts";
import { get, key, type ApiError } from "../api.ts";

const POLL_MS = 1000;

/** Oldest first. Undefined until the first answer. */
export const waiting = signal<readonly QuestionSummary[]>();
export const waitingProblem = signal<ApiError>();

let asked = 0;
let shown = 0;

export async function refreshQuestions(): Promise<void> {
  if (!key.peek()) return;
  const turn = ++asked;
  try {
    const { questions } = await get<Waiting>("questions");
    if (turn < shown) return;
    shown = turn;
    if (JSON.stringify(questions) !== JSON.stringify(waiting.value)) waiting.value = questions;
    waitingProblem.value = undefined;
  } catch (error) {
    waitingProblem.value = error as ApiError;
  }
}

export function watchQuestions(): void {
  const poll = (): void => void refreshQuestions().then(() => setTimeout(poll, POLL_MS));
  poll();
  // A browser slows the timers of a tab that is hidden.
  document.addEventListener("visibilitychange", refreshQuestions);
  effect(() => {
    const count = waiting.value?.length;
    document.title = `${count ? `(${count}) ` : ""}CodeCall Console`;
  });
}
