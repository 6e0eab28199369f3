import type { Transport } from "@modelcontextprotocol/server";
import { type LocalClient, type RequestOptions, createLocalClient } from "./client.js";
import { type ServerConfig, serverConfigOf } from "./declare/app.js";
import type { Class } from "./declare/declarations.js";
import { type AuthContext, type RequestMetadata, identify } from "./identity.js";
import { type Connection, isHttpTransport, serveConnection, serveHttpTransport } from "./protocol/connection.js";
import { randomHex } from "./random.js";
import { Runtime } from "./runtime.js";
import type { Scope } from "./scope.js";

export interface DirectCaller {
  /** Default: a caller that is not signed in, whose `user.sub` is `"direct"`. */
  authContext?: AuthContext;
  metadata?: RequestMetadata;
}

export interface DirectCallOptions extends DirectCaller, RequestOptions {}

export interface DirectMcpServer extends LocalClient<DirectCallOptions> {
  readonly scope: Scope;
  /**
   * Serves an MCP client over an SDK transport, such as one end of an in-memory pair. Without `caller`, a request on
   * one of the SDK's HTTP transports is from whoever its `authInfo` names.
   */
  connect(transport: Transport, caller?: DirectCaller): Promise<Connection>;
  /** Closes its connections and disposes its plugins. Later calls reject. */
  dispose(): Promise<void>;
}

export const FrontMcpInstance = {
  /** Starts a server in this process, without a port. Its calls count as a client's. */
  async createDirect(server: Class | ServerConfig): Promise<DirectMcpServer> {
    const runtime = await Runtime.start(serverConfigOf(server));
    const connections = new Set<Connection>();
    const ownId = randomHex(8);
    let disposed = false;
    const open = (): Runtime => {
      if (disposed) throw new Error("DirectMcpServer has been disposed");
      return runtime;
    };
    return {
      ...createLocalClient<DirectCallOptions>(open, (caller) =>
        identify("direct", caller?.authContext, caller?.metadata, ownId),
      ),
      scope: runtime.scope,
      async connect(transport, caller) {
        const context = identify("direct", caller?.authContext, caller?.metadata, randomHex(8));
        const forget = (): boolean => connections.delete(connection);
        const connection: Connection =
          !caller && isHttpTransport(transport)
            ? await serveHttpTransport(open(), transport, forget)
            : serveConnection(open(), transport, context, forget);
        connections.add(connection);
        return connection;
      },
      async dispose() {
        disposed = true;
        await Promise.all([...connections].map((connection) => connection.close()));
        await runtime.dispose();
      },
    };
  },
};
