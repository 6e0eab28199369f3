import { defineDescribe, defineSearch, describe, search, type Settings } from "#core/plugin";
import type { ToolDeclaration } from "codecall/host";
import { declareMetaTool, markCached } from "./declare.js";

export function searchTool(settings: Settings): ToolDeclaration {
  return declareMetaTool("search", defineSearch(settings, true), async (hosted, input, context) =>
    markCached(await search(hosted.engine, hosted.requestOf(context), input)),
  );
}

export function describeTool(settings: Settings): ToolDeclaration {
  return declareMetaTool("describe", defineDescribe(settings), async (hosted, input, context) =>
    markCached(await describe(hosted.engine, hosted.requestOf(context), input)),
  );
}
