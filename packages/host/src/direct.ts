import type { Transport } from "@modelcontextprotocol/server";
import { asksToSignIn } from "./auth/options.js";
import { type SignIn, createSignIn } from "./auth/sign-in.js";
import { TransportSignIn } from "./auth/transport-sign-in.js";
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
   * one of the SDK's HTTP transports is from whoever its `authInfo` names. Under the config's `auth`, every HTTP request
   * must sign in with that, which then names its sender.
   */
  connect(transport: Transport, caller?: DirectCaller): Promise<Connection>;
  /** Closes its connections and disposes its plugins and providers. Later calls reject. */
  dispose(): Promise<void>;
}

export async function createDirect(server: Class | ServerConfig): Promise<DirectMcpServer> {
  const runtime = await Runtime.start(serverConfigOf(server));
  const { auth } = runtime.config;
  const { logger } = runtime.scope;
  let signIn: Promise<SignIn> | undefined;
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
      const guard = asksToSignIn(auth)
        ? new TransportSignIn(transport, await (signIn ??= createSignIn(auth, logger, true)), logger)
        : undefined;
      if (guard && !(await guard.admitStream())) return { close: async () => {} };
      const context = identify("direct", caller?.authContext, caller?.metadata, randomHex(8));
      const forget = (): boolean => connections.delete(connection);
      const connection: Connection =
        !caller && isHttpTransport(transport)
          ? await serveHttpTransport(open(), transport, forget)
          : serveConnection(open(), transport, context, forget);
      guard?.refuseUnchecked();
      connections.add(connection);
      return connection;
    },
    async dispose() {
      disposed = true;
      await Promise.all([...connections].map((connection) => connection.close()));
      await runtime.dispose();
    },
  };
}
