// A tool that is invoked may ask the client's user something. Its state travels inside ours, which tells its rounds
// from an approval's and remembers the run that holds the approval.
import { tryParse } from "#core/plugin";
import type { CallToolOptions, ToolContext } from "codecall/host";
import { canAskClient } from "../elicitation.js";

type Answers = Pick<CallToolOptions, "inputResponses" | "requestState">;

export function relayQuestion(question: { requestState?: unknown }, runId: string | undefined): object {
  return { ...question, requestState: JSON.stringify([runId, question.requestState]) };
}

/** The answers to pass on to the tool that a meta-tool calls. Only invoke has put its questions to the client. */
export function answersForTool(metaTool: ToolContext): Answers | undefined {
  const isAnswered = metaTool.requestState !== undefined && metaTool.metadata.name === "codecall:invoke";
  return isAnswered && canAskClient(metaTool) ? readRound(metaTool).answers : undefined;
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
