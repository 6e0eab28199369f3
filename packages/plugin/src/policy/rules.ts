// The part of the policy that is the same for every caller. `Access` adds the part that is not.
import type { Surface, ToolEntry } from "codecall/host";
import type { IncludeToolsFilterFn, IncludeToolsFilterToolInfo } from "../options/schema.js";
import type { Settings } from "../options/settings.js";
import { messageOf } from "../text.js";
import { isMetaTool } from "./meta-tools.js";

const RESERVED_NAME = /^\s*(system:|internal:|__)/i;

/** Whether a client may call the tool by name. It is listed too, unless the host hides it. */
export function isExposed(tool: ToolEntry, settings: Settings): boolean {
  return hiddenFor(tool, settings) === undefined;
}

/** Why a client may not call the tool by name, if so. */
export function hiddenFor(tool: ToolEntry, { mode, appIds }: Settings): string | undefined {
  const visible = tool.metadata.codecall?.visibleInListTools;
  if (isMetaTool(tool) || visible === true) return undefined;
  if (tool.visibility !== "public") return `has visibility "${tool.visibility}"`;
  const chosen = visible === false ? "sets visibleInListTools: false" : undefined;
  if (mode !== "codecall_only") return chosen;
  const managed = !appIds?.length || (tool.appId !== undefined && appIds.includes(tool.appId));
  return managed ? (chosen ?? "is hidden by codecall_only mode") : undefined;
}

/** Whether a client on this surface reaches the tool by name, as far as both the host and CodeCall are concerned. */
export function isCallable(tool: ToolEntry, surface: Surface, settings: Settings): boolean {
  const onSurface = tool.metadata.availableWhen?.surface?.includes(surface) ?? true;
  return onSurface && tool.visibility !== "internal" && isExposed(tool, settings);
}

/** Why no caller may use the tool through CodeCall, if so. */
export function barredFor(tool: ToolEntry, { mode, includeTools }: Settings): string | undefined {
  const enabled = tool.metadata.codecall?.enabledInCodeCall;
  if (isMetaTool(tool)) return "is one of CodeCall's own";
  if (tool.visibility !== "public") return `has visibility "${tool.visibility}"`;
  if (RESERVED_NAME.test(tool.name)) return "has a reserved name";
  if (enabled === false) return "sets enabledInCodeCall: false";
  if (mode === "codecall_opt_in" && enabled !== true) return "does not set enabledInCodeCall: true";
  return includeTools && filteredBy("includeTools", includeTools, tool);
}

/** Why an operator's filter refuses the tool, if it does. One that cannot decide refuses. */
export function filteredBy(option: string, filter: IncludeToolsFilterFn, tool: ToolEntry): string | undefined {
  try {
    const verdict: unknown = filter(infoOf(tool));
    if (!(verdict instanceof Promise)) return verdict ? undefined : `is excluded by ${option}`;
    verdict.catch(() => undefined); // The tool is refused whatever the promise does.
    return `is excluded because ${option} returned a promise instead of a boolean`;
  } catch (error) {
    return `is excluded because ${option} threw: ${messageOf(error)}`;
  }
}

export function appIdOf(tool: ToolEntry): string | undefined {
  return tool.metadata.codecall?.appId ?? tool.appId;
}

function infoOf(tool: ToolEntry): IncludeToolsFilterToolInfo {
  const { name, fullName, metadata } = tool;
  return {
    name,
    fullName,
    appId: appIdOf(tool),
    description: metadata.description,
    tags: metadata.codecall?.tags ?? metadata.tags,
    source: metadata.codecall?.source,
    annotations: metadata.annotations,
    metadata,
  };
}
