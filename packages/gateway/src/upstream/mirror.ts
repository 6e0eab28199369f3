import { checkArguments } from "#plugin";
import type { Tool } from "@modelcontextprotocol/client";
import { App, InvalidInputError, tool as declare } from "codecall/host";
import type { Scope, ServerConfig, ToolContext, ToolDeclaration, ToolEntry } from "codecall/host";

export type Forward = (tool: Tool, input: Record<string, unknown>, context: ToolContext) => Promise<object>;

/** An app with no tools of its own, for a {@link ToolMirror} to fill. */
export function appNamed(id: string): NonNullable<ServerConfig["apps"]>[number] {
  @App({ id, name: id })
  class MirroredServer {}
  return MirroredServer;
}

/** Keeps one app's tools the same as another server's. */
export class ToolMirror {
  /** By the JSON of the server's own definition, so that a tool that has not changed stays the same entry. */
  #entries = new Map<string, ToolEntry>();

  constructor(
    private readonly scope: Scope,
    private readonly appId: string,
    private readonly prefix: string,
    private readonly forward: Forward,
  ) {}

  /** Takes effect in one step. */
  show(tools: readonly Tool[]): void {
    const wanted = new Map(tools.map((tool) => [JSON.stringify(tool), tool]));
    const kept = [...this.#entries].filter(([key]) => wanted.has(key));
    const remove = [...this.#entries].flatMap(([key, entry]) => (wanted.has(key) ? [] : [entry]));
    const arriving = [...wanted].filter(([key]) => !this.#entries.has(key));
    const added = this.scope.tools.update({
      appId: this.appId,
      remove,
      add: arriving.map(([, tool]) => this.#declare(tool)),
    });
    this.#entries = new Map([...kept, ...added.map((entry, index) => [arriving[index]?.[0] ?? "", entry] as const)]);
  }

  #declare(tool: Tool): ToolDeclaration {
    const { title, description, inputSchema, outputSchema, annotations, _meta } = tool;
    const name = this.prefix + tool.name;
    const schemas = { inputSchema: {}, rawInputSchema: inputSchema, rawOutputSchema: outputSchema };
    return declare({ name, title, description, annotations, _meta, ...schemas })((input, context) => {
      const mistake = checkArguments(inputSchema, input);
      if (mistake !== undefined) throw new InvalidInputError(mistake);
      return this.forward(tool, input, context);
    });
  }
}
