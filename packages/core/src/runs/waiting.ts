import { within } from "../data/wait.js";
import type { GivenAnswer } from "../journal/questions.js";
import type { OpenRun } from "./open-runs.js";
import type { RunServices } from "./services.js";

const POLL_MS = 100;

/** Waits for as long as the request may. Undefined when the question has expired, or has been pushed out of the store. */
export async function awaitAnswer(
  { settings, questions }: RunServices,
  run: OpenRun,
  id: string,
): Promise<GivenAnswer | "open" | undefined> {
  const { request } = run;
  // In the background there is no client to keep waiting. Its next `resume` is told. An agent SDK asks only
  // once the request has ended.
  const until = performance.now() + (request.detached || request.takesTickets ? 0 : (settings.approvals?.waitMs ?? 0));
  let hurried = false;
  run.stopWaiting = () => (hurried = true);
  try {
    for (;;) {
      const answer = await questions.answerTo(id);
      if (hurried || request.signal.aborted) return "open";
      if (answer !== "open" || performance.now() >= until) return answer;
      await within(Math.min(POLL_MS, until - performance.now()), undefined, request.signal);
    }
  } finally {
    run.stopWaiting = undefined;
  }
}
