import { listedName, type Cached, type MetaToolDefinition } from "#core/plugin";
import { tool, type ToolContext, type ToolDeclaration } from "codecall/host";
import { HostedEngine } from "../hosted-engine.js";

/** A meta-tool as a tool of the host. Both spellings of its name can be called. */
export function declareMetaTool<Input>(
  name: string,
  { outputSchema, inputSchema, ...definition }: MetaToolDefinition<Input>,
  handle: (hosted: HostedEngine, input: Input, context: ToolContext) => Promise<unknown>,
): ToolDeclaration {
  return tool({
    ...definition,
    name: listedName(name, { toolNames: "original" }),
    aliases: [listedName(name, { toolNames: "portable" })],
    codecall: { metaTool: true, enabledInCodeCall: false, visibleInListTools: true },
    inputSchema,
    rawOutputSchema: outputSchema,
  })((input, context) => handle(context.get(HostedEngine), input as Input, context));
}

export function markCached({ answer, cached }: Cached<object>): object {
  return cached ? { ...answer, _meta: { cache: "hit" } } : answer;
}
