import type { Tool } from "codecall/core";
import type { JsonSchema, ToolEntry } from "codecall/host";
import { isMounted, mountedTool } from "./mounted-source.js";
import { asWrapped } from "./own-results.js";

/** One of the host's tools, as the engine sees it. */
class HostTool implements Tool {
  readonly name: string;
  readonly fullName: string;
  readonly appId: string | undefined;
  readonly aliases: Tool["aliases"];
  readonly title: string | undefined;
  readonly description: string | undefined;
  readonly annotations: Tool["annotations"];
  readonly tags: Tool["tags"];
  readonly examples: Tool["examples"];
  readonly _meta: Tool["_meta"];
  #outputSchema: JsonSchema | undefined;

  constructor(readonly entry: ToolEntry) {
    const { metadata } = entry;
    this.name = entry.name;
    this.fullName = entry.fullName;
    this.appId = metadata.codecall?.appId ?? entry.appId;
    this.aliases = metadata.aliases;
    this.title = metadata.title;
    this._meta = metadata._meta;
    this.description = metadata.description;
    this.annotations = metadata.annotations;
    this.tags = metadata.tags;
    this.examples = metadata.examples;
  }

  get resources(): Tool["resources"] {
    return mountedTool(this.entry)?.resources;
  }

  /** The host builds a schema on first use. */
  get inputSchema(): JsonSchema {
    return this.entry.inputSchema;
  }

  get outputSchema(): JsonSchema | undefined {
    return (this.#outputSchema ??= isMounted(this.entry)
      ? mountedTool(this.entry)?.outputSchema
      : asWrapped(this.entry.outputSchema));
  }
}

const tools = new WeakMap<ToolEntry, HostTool>();

export function toolOf(entry: ToolEntry): Tool {
  let tool = tools.get(entry);
  if (!tool) tools.set(entry, (tool = new HostTool(entry)));
  return tool;
}

/** The plugin's engine has one source, so each of its tools came from {@link toolOf}. */
export function entryOf(tool: Tool): ToolEntry {
  return (tool as HostTool).entry;
}
