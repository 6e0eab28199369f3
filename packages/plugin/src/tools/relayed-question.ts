// A tool that is invoked may ask the client's user something. Its state travels inside ours, which tells its rounds
// from an approval's and remembers the run that holds the approval.
import type { InputRequiredError, ToolContext } from "codecall/host";
import type { Answers } from "../gate/dispatch.js";
import { tryParse } from "../json.js";

export type Question = InputRequiredError["request"];

export function relayQuestion(question: Question, runId: string | undefined): Question {
  return { ...question, requestState: JSON.stringify([runId, question.requestState]) };
}

/** What this request answers: the tool's last question, or an approval, whose state is `runState`. */
export function readRound({ requestState, inputResponses }: ToolContext): {
  answers: Answers;
  runState: string | undefined;
} {
  const relayed = tryParse(requestState ?? "");
  if (!Array.isArray(relayed)) return { answers: {}, runState: requestState };
  const [runId, state] = [relayed[0], relayed[1]].map((part) => (typeof part === "string" ? part : undefined));
  return { answers: { inputResponses, requestState: state }, runState: runId };
}
