import type { Settings } from "./settings.js";

export const META_TOOL_NAMES = ["search", "describe", "execute", "invoke", "query"] as const;
export type MetaToolName = (typeof META_TOOL_NAMES)[number];

const PREFIX = "codecall:";
const PORTABLE_NAMES = new Set(META_TOOL_NAMES.map((name) => listedName(name, { toolNames: "portable" })));
/** An app may have a tool of this name, as long as it leaves the option off. */
export const PORTABLE_QUERY = listedName("query", { toolNames: "portable" });

/** The name under which a model sees a meta-tool. */
export function listedName(name: string, { toolNames }: Pick<Settings, "toolNames">): string {
  return toolNames === "portable" ? `codecall_${name}` : PREFIX + name;
}

/** The meta-tools that these settings have, in the order of the listing. */
export function metaToolsOf({ query }: Pick<Settings, "query">): MetaToolName[] {
  return META_TOOL_NAMES.filter((name) => query || name !== "query");
}

export function hasMetaPrefix(name: string): boolean {
  return name.trim().toLowerCase().startsWith(PREFIX);
}

/** Whether the name is a meta-tool's, in either spelling. */
export function isMetaToolName(name: string, { query }: Pick<Settings, "query">): boolean {
  return name === PORTABLE_QUERY ? query : PORTABLE_NAMES.has(name) || hasMetaPrefix(name);
}
