import { defineExecute, defineQuery, execute, query, type Settings } from "#core/plugin";
import { InvalidOutputError, type ToolDeclaration } from "codecall/host";
import { elicitation } from "../elicitation.js";
import { withProgress } from "../progress.js";
import { declareMetaTool } from "./declare.js";

/** The result's own text comes first. */
const FIRST_MEDIA_INDEX = 1;

export function executeTool(settings: Settings): ToolDeclaration {
  return scriptTool("execute", defineExecute(settings), execute);
}

export function queryTool(settings: Settings): ToolDeclaration {
  return scriptTool("query", defineQuery(settings), query);
}

function scriptTool(name: string, definition: ReturnType<typeof defineExecute>, run: typeof query): ToolDeclaration {
  return declareMetaTool(name, definition, async (hosted, input, context) => {
    const reply = await withProgress(context, "many calls", (onProgress) =>
      run(hosted.engine, hosted.requestOf(context, { onProgress }), input, FIRST_MEDIA_INDEX),
    );
    if (reply.kind === "ask-client") return elicitation(reply);
    const { result, blocks, nonFinite } = reply;
    if (nonFinite) context.fail(new InvalidOutputError(nonFinite));
    return { content: [{ type: "text", text: JSON.stringify(result) }, ...blocks], structuredContent: result };
  });
}
