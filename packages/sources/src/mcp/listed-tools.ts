import type { Tool } from "codecall/core";
import type { ServerTool } from "./content.js";

/** One server's tools as a source lists them. */
export class ListedTools {
  /** By the JSON of the server's own definition, so that a tool that has not changed stays the same object. */
  #byDefinition = new Map<string, Tool>();
  readonly #originals = new WeakMap<Tool, ServerTool>();

  constructor(
    private readonly appId: string,
    private readonly prefix: string,
  ) {}

  get all(): Tool[] {
    return [...this.#byDefinition.values()];
  }

  /** Whether anything has changed. */
  replace(tools: readonly ServerTool[]): boolean {
    const before = this.all;
    this.#byDefinition = new Map(
      tools.map((tool) => {
        const definition = JSON.stringify(tool);
        return [definition, this.#byDefinition.get(definition) ?? this.#convert(tool)];
      }),
    );
    return before.length !== tools.length || this.all.some((tool, index) => tool !== before[index]);
  }

  /** The server's own definition of a tool that is, or was, in `all`. */
  originalOf(tool: Tool): ServerTool {
    const original = this.#originals.get(tool);
    if (!original) throw new TypeError(`"${tool.name}" is not a tool of the server "${this.appId}"`);
    return original;
  }

  #convert(original: ServerTool): Tool {
    const { name, title, description, inputSchema, outputSchema, annotations, _meta, resources } = original;
    const tool = {
      name: this.prefix + name,
      appId: this.appId,
      title,
      description,
      inputSchema,
      outputSchema,
      annotations,
      _meta,
      ...(resources && { resources }),
    };
    this.#originals.set(tool, original);
    return tool;
  }
}
