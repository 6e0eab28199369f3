import type { Settings } from "./settings.js";

export const META_TOOL_NAMES = ["search", "describe", "execute", "invoke"] as const;
export type MetaToolName = (typeof META_TOOL_NAMES)[number];

const PREFIX = "codecall:";
const PORTABLE_NAMES = new Set(META_TOOL_NAMES.map((name) => listedName(name, { toolNames: "portable" })));

/** The name under which a model sees a meta-tool. */
export function listedName(name: string, { toolNames }: Pick<Settings, "toolNames">): string {
  return toolNames === "portable" ? `codecall_${name}` : PREFIX + name;
}

export function hasMetaPrefix(name: string): boolean {
  return name.trim().toLowerCase().startsWith(PREFIX);
}

/** Whether the name is a meta-tool's, in either spelling. */
export function isMetaToolName(name: string): boolean {
  return PORTABLE_NAMES.has(name) || hasMetaPrefix(name);
}
