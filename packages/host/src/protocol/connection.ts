import type { Server, Transport } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import type { RequestContext } from "../identity.js";
import type { Runtime } from "../runtime.js";
import { createSdkServer, onToolsChanged } from "./sdk-server.js";

export interface Connection {
  close(): Promise<void>;
}

/** Serves one client over a two-way transport, in the era that its first message chooses. */
export function serveConnection(
  runtime: Runtime,
  transport: Transport,
  context: RequestContext,
  onClose: () => void,
): Connection {
  let server: Server | undefined;
  const handle = serveStdio(
    // Each request gets its own authInfo, because resolved claims are remembered by that object.
    () => (server = createSdkServer(runtime, () => ({ ...context, authInfo: { ...context.authInfo } }))),
    { transport, onerror: (error) => runtime.scope.logger.warn("A connection error", { error: error.message }) },
  );
  const unsubscribe = onToolsChanged(runtime, () => server?.sendToolListChanged());
  const closeServer = transport.onclose;
  transport.onclose = () => {
    unsubscribe();
    closeServer?.();
    onClose();
  };
  return handle;
}
