import type { Tool } from "@modelcontextprotocol/server";
import { logFailure } from "../logger.js";
import { isPending } from "../maybe.js";
import type { ClientRequest } from "../request.js";
import type { Runtime } from "../runtime.js";
import { type ToolEntry, isReachable } from "../tools/entry.js";
import { listedOutputSchema } from "../tools/listed-output.js";
import type { FoundTool, ListFields, StageOf } from "./flows.js";
import { FlowRun } from "./run.js";

const MAX_LISTED_NAME_LENGTH = 64;

export function listTools(runtime: Runtime, request: ClientRequest): Promise<{ tools: Tool[] }> {
  return new ListRun(runtime, request).run();
}

/** Each tool that cannot be listed is reported once, and not at every listing. */
const reported = new WeakSet<ToolEntry>();

class ListRun extends FlowRun<ListFields> {
  readonly #runtime: Runtime;

  constructor(runtime: Runtime, { context, surface }: ClientRequest) {
    super({ authInfo: context.authInfo, surface }, runtime.hooks.forListing());
    this.#runtime = runtime;
  }

  async run(): Promise<{ tools: Tool[] }> {
    await this.runStages("tools:list-tools");
    const { error, output } = this.state;
    if (!error) return output ?? { tools: [] };
    logFailure(this.#runtime.scope.logger, "Listing the tools failed", error, {});
    throw error;
  }

  protected work(stage: StageOf<"tools:list-tools">): unknown {
    switch (stage) {
      case "parseInput":
        // A listing is one page and takes no input. The stage is where a hook runs before any other work.
        return undefined;
      case "findTools":
        return this.#findTools();
      case "filterByAuthorities":
        return this.#filterByAuthorities();
      case "resolveConflicts":
        return this.#resolveConflicts();
      case "parseTools":
        return this.#parseTools();
    }
  }

  protected answer(value: unknown): void {
    this.state.output = value as { tools: Tool[] };
  }

  protected hookTarget(): undefined {
    return undefined;
  }

  #findTools(): void {
    this.state.tools = this.#runtime.tools
      .list()
      .filter((tool) => tool.visibility === "public" && isReachable(tool, this.state.surface))
      .map((tool) => ({ appName: tool.owner.id, tool }));
  }

  async #filterByAuthorities(): Promise<void> {
    const allowed: FoundTool[] = [];
    for (const found of this.state.required.tools) {
      const denial = this.#runtime.scope.denial(found.tool, this.state.authInfo);
      if ((isPending(denial) ? await denial : denial) === undefined) allowed.push(found);
    }
    this.state.tools = allowed;
  }

  #resolveConflicts(): void {
    const { tools, surface } = this.state.required;
    let listed: Set<ToolEntry> | undefined;
    const isAmbiguous = (tool: ToolEntry): boolean => {
      const namesakes = this.#runtime.tools.findAll(tool.name);
      if (namesakes.length < 2) return false;
      // A listed name must reach its tool, even where the tool that is first in line is not listed to this caller.
      if (namesakes.find((each) => isReachable(each, surface)) !== tool) return true;
      const all = (listed ??= new Set(tools.map((found) => found.tool)));
      return namesakes.some((each) => each !== tool && each.name === tool.name && all.has(each));
    };
    this.state.resolvedTools = tools.map(({ appName, tool }) => ({
      appName,
      tool,
      finalName: isAmbiguous(tool) ? tool.fullName : tool.name,
    }));
  }

  #parseTools(): void {
    const tools = new Map<string, Tool>();
    for (const { tool, finalName } of this.state.required.resolvedTools) {
      try {
        if (finalName.length > MAX_LISTED_NAME_LENGTH) {
          throw new Error(`"${finalName}" is longer than ${MAX_LISTED_NAME_LENGTH} characters`);
        }
        if (tools.has(finalName)) throw new Error(`Another tool is listed as "${finalName}"`);
        tools.set(finalName, describe(tool, finalName));
      } catch (error) {
        // Clients refuse a whole listing for one bad entry, so the others are better off without it.
        if (reported.has(tool)) continue;
        reported.add(tool);
        this.#runtime.scope.logger.warn("A tool is left out of tools/list", { tool: tool.fullName, error });
      }
    }
    this.state.output = { tools: [...tools.values()] };
  }
}

function describe(tool: ToolEntry, name: string): Tool {
  const { metadata, inputSchema } = tool;
  const outputSchema = listedOutputSchema(tool);
  if (inputSchema.type !== "object") throw new Error('Its input schema does not have type "object"');
  const { title, description, annotations, icons, _meta } = metadata;
  const fields = { name, title, description, inputSchema, outputSchema, annotations, icons, _meta };
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined)) as Tool;
}
