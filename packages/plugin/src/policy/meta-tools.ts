import type { ToolEntry, ToolMetadata } from "codecall/host";
import type { Settings } from "../options/settings.js";

export type MetaToolName = "search" | "searchSkills" | "searchKnowledge" | "describe" | "execute" | "invoke";

const PREFIX = "codecall:";
/** A string, since the host copies metadata. */
const MARK = "codecallMetaTool";

/** Makes a tool one of CodeCall's own: always listed, and never found, described, invoked or called by a script. */
export const META_TOOL: Pick<ToolMetadata, "codecall"> & { readonly [MARK]: true } = {
  codecall: { enabledInCodeCall: false, visibleInListTools: true },
  [MARK]: true,
};

export function metaToolIdentity(name: MetaToolName): typeof META_TOOL & { name: string; aliases: string[] } {
  return { ...META_TOOL, name: PREFIX + name, aliases: [`codecall_${name}`] };
}

/** The name under which a model sees a meta-tool. */
export function listedName(name: MetaToolName, { toolNames }: Pick<Settings, "toolNames">): string {
  return toolNames === "portable" ? `codecall_${name}` : PREFIX + name;
}

export function hasMetaPrefix(name: string): boolean {
  return name.trim().toLowerCase().startsWith(PREFIX);
}

export function isMetaTool(tool: ToolEntry): boolean {
  return MARK in tool.metadata || hasMetaPrefix(tool.name);
}
