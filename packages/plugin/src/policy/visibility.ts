// Which of the host's tools a client may call by name.
import { hasMetaPrefix, rulingOn, type Settings } from "#core/plugin";
import type { Surface, ToolEntry } from "codecall/host";
import { toolOf } from "../host-tools/host-tool.js";
import type { CodeCallPluginOptions } from "../options.js";
import { settingsOf } from "../settings.js";

const resolved = new WeakMap<CodeCallPluginOptions, Settings>();

export function isMetaTool(tool: ToolEntry): boolean {
  return tool.metadata.codecall?.metaTool === true || hasMetaPrefix(tool.name);
}

/** Whether a client may call the tool by name. It is listed too, unless the host hides it. */
export function isExposed(tool: ToolEntry, options: CodeCallPluginOptions): boolean {
  return hiddenFor(tool, options) === undefined;
}

/** Why a client may not call the tool by name, if so. */
export function hiddenFor(tool: ToolEntry, options: CodeCallPluginOptions): string | undefined {
  // A client has the protocol's own requests for resources, and only the engine's policy knows when these are barred.
  if (toolOf(tool).resources) return "is for scripts and invoke";
  return isMetaTool(tool) ? undefined : (hiddenByMode(tool, options) ?? deniedByRules(tool, options));
}

function deniedByRules(tool: ToolEntry, options: CodeCallPluginOptions): string | undefined {
  if (!options.approvals?.rules) return undefined;
  const settings = resolved.get(options) ?? settingsOf(options);
  resolved.set(options, settings);
  const { action, by } = rulingOn(settings, toolOf(tool));
  if (action !== "deny") return undefined;
  if (by !== "tool") return `is denied by approvals.rules[${by}]`;
  // An MCP App's page calls such a tool through the client, so its author may keep it listed.
  return tool.metadata.codecall?.visibleInListTools ? undefined : "is not for a model, by its _meta.ui.visibility";
}

function hiddenByMode(tool: ToolEntry, { mode, appIds }: CodeCallPluginOptions): string | undefined {
  const visible = tool.metadata.codecall?.visibleInListTools;
  if (visible === true) return undefined;
  if (tool.visibility !== "public") return `has visibility "${tool.visibility}"`;
  const chosen = visible === false ? "sets visibleInListTools: false" : undefined;
  if (mode !== "codecall_only") return chosen;
  const managed = !appIds?.length || (tool.appId !== undefined && appIds.includes(tool.appId));
  return managed ? (chosen ?? "is hidden by codecall_only mode") : undefined;
}

/** Whether a client on this surface reaches the tool by name, as far as both the host and CodeCall are concerned. */
export function isCallable(tool: ToolEntry, surface: Surface, options: CodeCallPluginOptions): boolean {
  const onSurface = tool.metadata.availableWhen?.surface?.includes(surface) ?? true;
  return onSurface && tool.visibility !== "internal" && isExposed(tool, options);
}
