import { resolveSettings, type Settings } from "#core/plugin";
import type { Tool } from "codecall/core";
import { entryOf } from "./host-tools/host-tool.js";
import type { CodeCallPluginOptions, IncludeToolsFilterFn, IncludeToolsFilterToolInfo } from "./options.js";

/** The engine's settings. The plugin's filters are told about a tool in the host's terms. */
export function settingsOf({ includeTools, directCalls, ...options }: CodeCallPluginOptions): Settings {
  const adapt = (filter: IncludeToolsFilterFn | undefined): Settings["includeTools"] =>
    filter && ((tool) => filter(infoOf(tool)));
  return resolveSettings({
    ...options,
    includeTools: adapt(includeTools),
    directCalls: directCalls && { ...directCalls, filter: adapt(directCalls.filter) },
  });
}

function infoOf(tool: Tool): IncludeToolsFilterToolInfo {
  const { name, fullName, metadata } = entryOf(tool);
  return {
    name,
    fullName,
    appId: tool.appId,
    description: metadata.description,
    tags: metadata.codecall?.tags ?? metadata.tags,
    source: metadata.codecall?.source,
    annotations: metadata.annotations,
    metadata,
  };
}
