import type { Server, Transport } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { type RequestContext, identify } from "../identity.js";
import type { Runtime } from "../runtime.js";
import { createSdkServer, onContentChanged, onToolsChanged } from "./sdk-server.js";
import { holdRequests, refuseDeepMessages } from "./stdio-input.js";
import { isStdio, limitStdioMessages } from "./stdio-limit.js";

export interface Connection {
  close(): Promise<void>;
}

/** The SDK's HTTP transports, of either major version. */
export function isHttpTransport(transport: Transport): boolean {
  return "handleRequest" in transport || "handlePostMessage" in transport;
}

/**
 * Serves an HTTP transport that the app mounted itself, on which each request names its own caller. `serveStdio`
 * would drop that, and such a transport speaks the old era only.
 */
export async function serveHttpTransport(
  runtime: Runtime,
  transport: Transport,
  onClose: () => void,
): Promise<Connection> {
  const server = createSdkServer(runtime, ({ http, sessionId }) => identify("http", http?.authInfo, {}, sessionId));
  const unsubscribe = onToolsChanged(runtime, () => server.sendToolListChanged());
  server.onclose = () => {
    unsubscribe();
    onClose();
  };
  await server.connect(transport);
  return { close: () => server.close() };
}

/** Serves one client over a two-way transport, in the era that its first message chooses. */
export function serveConnection(
  runtime: Runtime,
  transport: Transport,
  context: RequestContext,
  onClose: () => void,
): Connection {
  const { logger } = runtime.scope;
  if (isStdio(transport)) limitStdioMessages(transport, logger);
  const hold = isStdio(transport) ? holdRequests() : undefined;
  let server: Server | undefined;
  const handle = serveStdio(
    // Each request gets its own authInfo, because resolved claims are remembered by that object.
    () => {
      server = createSdkServer(runtime, () => ({ ...context, authInfo: { ...context.authInfo } }), hold);
      if (context.transport === "stdio") runtime.clientRoots.follow(server);
      return server;
    },
    { transport, onerror: (error) => logger.warn("A connection error", { error: error.message }) },
  );
  if (isStdio(transport)) refuseDeepMessages(transport);
  const unsubscribe = onToolsChanged(runtime, () => server?.sendToolListChanged());
  const stopAnnouncing = onContentChanged(runtime, (kind) =>
    kind === "prompts" ? server?.sendPromptListChanged() : server?.sendResourceListChanged(),
  );
  const closeServer = transport.onclose;
  transport.onclose = () => {
    unsubscribe();
    stopAnnouncing();
    closeServer?.();
    onClose();
  };
  return handle;
}
