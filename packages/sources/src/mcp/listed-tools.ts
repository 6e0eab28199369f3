import type { Tool as McpTool } from "@modelcontextprotocol/client";
import type { Tool } from "codecall/core";

/** One server's tools as a source lists them. */
export class ListedTools {
  /** By the JSON of the server's own definition, so that a tool that has not changed stays the same object. */
  #byDefinition = new Map<string, Tool>();
  readonly #originals = new WeakMap<Tool, McpTool>();

  constructor(
    private readonly appId: string,
    private readonly prefix: string,
  ) {}

  get all(): Tool[] {
    return [...this.#byDefinition.values()];
  }

  replace(tools: readonly McpTool[]): void {
    this.#byDefinition = new Map(
      tools.map((tool) => {
        const definition = JSON.stringify(tool);
        return [definition, this.#byDefinition.get(definition) ?? this.#convert(tool)];
      }),
    );
  }

  /** The server's own definition of a tool that is, or was, in `all`. */
  originalOf(tool: Tool): McpTool {
    const original = this.#originals.get(tool);
    if (!original) throw new TypeError(`"${tool.name}" is not a tool of the server "${this.appId}"`);
    return original;
  }

  #convert(original: McpTool): Tool {
    const { name, title, description, inputSchema, outputSchema, annotations, _meta } = original;
    const tool = {
      name: this.prefix + name,
      appId: this.appId,
      title,
      description,
      inputSchema,
      outputSchema,
      annotations,
      _meta,
    };
    this.#originals.set(tool, original);
    return tool;
  }
}
