// Puts the servers' resources and prompts before the gateway's clients.
import { Plugin, ToolHook, type FlowCtxOf, type ServerConfig } from "codecall/host";
import { isRecord } from "../values.js";
import { unqualify } from "./addresses.js";
import type { ServerContent } from "./server-content.js";

type Call = FlowCtxOf<"tools:call-tool">;

export function serveContent(content: () => ServerContent): NonNullable<ServerConfig["onSdkServer"]> {
  return (front, _callerOf, serve) => {
    front.registerCapabilities({ resources: { listChanged: true }, prompts: { listChanged: true }, completions: {} });
    front.setRequestHandler("resources/list", (_request, ctx) =>
      serve(ctx, {}, async (asking) => ({ resources: (await content().listResources(asking)).resources })),
    );
    front.setRequestHandler("resources/templates/list", (_request, ctx) =>
      serve(ctx, {}, async (asking) => ({
        resourceTemplates: (await content().listResources(asking)).resourceTemplates,
      })),
    );
    front.setRequestHandler("resources/read", ({ params }, ctx) =>
      serve(ctx, params, (asking) => content().readResource(params.uri, asking)),
    );
    front.setRequestHandler("prompts/list", (_request, ctx) =>
      serve(ctx, {}, async (asking) => ({ prompts: await content().listPrompts(asking) })),
    );
    front.setRequestHandler("prompts/get", ({ params }, ctx) =>
      serve(ctx, params, (asking) => content().getPrompt(params, asking)),
    );
    front.setRequestHandler("completion/complete", ({ params }, ctx) =>
      serve(ctx, params, (asking) => content().complete(params, asking)),
    );
  };
}

/** Follows the links in the servers' results. A script gets them as they are, since it names the server itself. */
export function linksPlugin(content: () => ServerContent): new () => object {
  const isServers = ({ state }: Call): boolean => state.tool?.appId !== undefined;

  @Plugin({ name: "resource-links" })
  class LinksPlugin {
    /** A model passes on the address that its client was given. */
    @ToolHook.Will("execute", { filter: (call) => isServers(call) && "uri" in call.state.input.arguments })
    takeAddress({ state: { tool, toolContext } }: Call): void {
      const uri = toolContext?.input.uri;
      const named = typeof uri === "string" && unqualify(uri, [tool?.appId ?? ""]);
      if (named && toolContext) toolContext.input = { ...toolContext.input, uri: named.uri };
    }

    @ToolHook.Did("execute", { filter: isServers })
    giveAddresses({ state: { tool, toolContext, parents } }: Call): Promise<void> | undefined {
      const [server = "", result] = [tool?.appId, toolContext?.output];
      if (!toolContext || !isRecord(result) || !Array.isArray(result.content)) return undefined;
      const hasLinks = content().noteLinks(server, result.content);
      if (!hasLinks || parents.some(({ name }) => name !== "codecall:invoke")) return undefined;
      return content()
        .withAddresses(server, result.content)
        .then((blocks) => void (toolContext.output = { ...result, content: blocks }));
    }
  }
  return LinksPlugin;
}
