import { HostedEngine } from "#plugin";
import { tool, type DirectMcpServer, type ToolContext } from "codecall/host";

export const PROBE_NAME = "playground_probe";

/** What it takes to ask the plugin how it would treat the playground's client. */
export interface Insider {
  readonly hosted: HostedEngine;
  readonly context: ToolContext;
}

/** Gets a caller's context as any tool does, from a tool that exists for that one call. */
export async function borrowContext(server: DirectMcpServer): Promise<Insider> {
  let context: ToolContext | undefined;
  const probe = server.scope.tools.add(
    tool({ name: PROBE_NAME, inputSchema: {}, codecall: { visibleInListTools: true } })((_, given) => {
      context = given;
      return {};
    }),
  );
  await server.callTool(probe.fullName);
  server.scope.tools.remove(probe);
  if (!context) throw new Error(`A hook of the app answered the playground's own first call, ${PROBE_NAME}.`);
  const hosted = context.tryGet(HostedEngine);
  if (!hosted) throw new Error("The server has no CodeCall. Add CodeCallPlugin.init() to its plugins.");
  return { hosted, context };
}
