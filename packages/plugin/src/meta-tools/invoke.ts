import { defineInvoke, invoke, type InvokeReply, type Settings } from "#core/plugin";
import { PublicMcpError, errorResult, type ToolDeclaration } from "codecall/host";
import { elicitation, elicitedReply } from "../elicitation.js";
import { SourceError } from "../host-tools/failures.js";
import { withProgress } from "../progress.js";
import { declareMetaTool } from "./declare.js";
import { readRound, relayQuestion } from "./relayed-question.js";

export function invokeTool(settings: Settings): ToolDeclaration {
  return declareMetaTool("invoke", defineInvoke(settings, true), async (hosted, input, context) => {
    const { runState: state } = readRound(context);
    const answered = typeof state === "string" ? { state, ...elicitedReply(context) } : undefined;
    const reply = await withProgress(context, "one call", (onProgress) =>
      invoke(hosted.engine, hosted.requestOf(context, { onProgress, reply: answered }), input),
    );
    return reply.kind === "ask-client" ? elicitation(reply) : resultOf(reply, settings);
  });
}

/** What the client would have got from the tool itself, wherever the call reached it. */
function resultOf(reply: InvokeReply, { profile }: Settings): object {
  switch (reply.kind) {
    case "done":
      return JSON.parse(reply.result.raw);
    case "tool-question":
      return relayQuestion(reply.question, reply.runId);
    case "paused": {
      const result = { status: "paused", runId: reply.runId, error: reply.error };
      return { content: [{ type: "text", text: JSON.stringify(result) }], structuredContent: result, isError: true };
    }
    case "refused": {
      const texts = [reply.error.message, ...(reply.hint === undefined ? [] : [reply.hint])];
      return { content: texts.map((text) => ({ type: "text", text })), isError: true };
    }
    case "failed": {
      const { error, outcome } = reply;
      const isExplained = error.code === "INVALID_INPUT" && profile.features.lenientArguments;
      if (!outcome || isExplained) return errorResult(new PublicMcpError(error.message, error.code));
      const { result, cause, retryAfterSeconds } = outcome;
      if (result) return result;
      const shown = errorResult(cause);
      const hasWait = cause instanceof SourceError && retryAfterSeconds !== undefined;
      return hasWait ? { ...shown, _meta: { ...shown._meta, retryAfterSeconds } } : shown;
    }
  }
}
