import type { Tool } from "@modelcontextprotocol/client";
import { Namespaces, declaredTool } from "#core/plugin";
import { hiddenFor, isMetaTool, toolOf } from "#plugin";
import { signature } from "#schema";
import type { ToolEntry } from "codecall/host";
import type { Capabilities, Definition, ToolReport } from "./contract.ts";
import type { Insider } from "./insider.ts";

/** Sets the listing that the client got beside the server's tools, with the plugin's reasons for the difference. */
export async function explainTools({ hosted, context }: Insider, listed: Tool[]): Promise<Capabilities> {
  const { engine, options, portableNames } = hosted;
  const { tools } = context.scope;
  const access = await engine.policy.accessFor({ context });
  const entryOf = (name: string): ToolEntry | undefined => tools.find(portableNames?.original(name) ?? name);
  const listedEntries = new Set(listed.map(({ name }) => entryOf(name)));
  const own = tools.list().filter((tool) => !isMetaTool(tool));

  const report = (tool: ToolEntry): ToolReport => {
    const decision = access.decide(tool.fullName);
    const unusable = "tool" in decision ? undefined : decision.reason.replace(`Tool "${tool.fullName}" `, "");
    return {
      name: access.nameOf(toolOf(tool)),
      appId: tool.appId,
      description: tool.metadata.description,
      hidden: listedEntries.has(tool) ? undefined : (hiddenFor(tool, options) ?? "is left out by the host or a hook"),
      unusable,
      signature: unusable === undefined && hasSchema(tool) ? signature(declaredTool(toolOf(tool), access)) : undefined,
    };
  };

  const withoutCodeCall: Definition[] = [];
  for (const tool of own) {
    const { description, availableWhen } = tool.metadata;
    if (tool.visibility !== "public" || availableWhen?.surface?.includes(context.surface) === false) continue;
    if (!hasSchema(tool) || (await context.scope.denial(tool, context.authInfo)) !== undefined) continue;
    withoutCodeCall.push({ name: tool.name, description, inputSchema: tool.inputSchema });
  }

  const namespaces = new Namespaces(access, engine.settings.profile.language.dialect);
  const methodsOf = (namespace: string): Record<string, string> =>
    Object.fromEntries([...namespaces.methods(namespace)].map(([method, tool]) => [method, access.nameOf(tool)]));

  return {
    listed,
    metaTools: listed.map(({ name }) => name).filter((name) => !own.includes(entryOf(name) as ToolEntry)),
    tools: own.map(report),
    namespaces: Object.fromEntries(namespaces.names.map((name) => [name, methodsOf(name)])),
    withCodeCall: listed.map(({ name, description, inputSchema }) => ({ name, description, inputSchema })),
    withoutCodeCall,
  };
}

function hasSchema(tool: ToolEntry): boolean {
  try {
    return tool.inputSchema.type === "object";
  } catch {
    return false; // The host leaves such a tool out of a listing, and logs why.
  }
}
