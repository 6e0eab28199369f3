import { CodeCallPlugin, type CodeCallPluginOptionsInput } from "codecall";
import { FrontMcpInstance, serve } from "codecall/host";
import type {
  DirectMcpServer,
  FetchHandler,
  HandlerOptions,
  NodeHandler,
  RunningServer,
  ServeOptions,
  ServerConfig,
} from "codecall/host";
import { withGatewayDefaults } from "../defaults.js";
import { ContentRelay } from "./content.js";
import { Link, type SdkServer } from "./link.js";
import { wrappedSource } from "./source.js";

/** A wrapped server. It starts on first use. */
export interface CodeCallServer {
  /** Serves a client over a transport of the official SDK, v1 or v2. Unlike the server inside, it takes many. */
  connect(transport: { start(): Promise<void>; close(): Promise<void> }): Promise<void>;
  /** Serves stdio or HTTP as the host's `serve` does, to clients of both protocol eras. */
  serve(options?: ServeOptions): Promise<RunningServer>;
  /** A handler to mount in Express or any Node server, as the host's `FrontMcpInstance.createHandler` gives. */
  createHandler(options?: HandlerOptions): Promise<NodeHandler>;
  /** The same for Hono and other servers of web requests. */
  createFetchHandler(options?: HandlerOptions): Promise<FetchHandler>;
  /** Closes every connection, the sandbox and the server inside. */
  close(): Promise<void>;
}

/**
 * Puts CodeCall in front of a server that is built on the official SDK and is not yet connected. Its tools keep their
 * names, and its resources and prompts pass through. `options` are the plugin's, with the `full` preset and portable
 * names as defaults, and the host's `auth` and `logging`. Throws a `ZodError` for a wrong option.
 *
 * @example
 * await withCodeCall(server).connect(new StdioServerTransport());
 */
export function withCodeCall(
  server: SdkServer,
  options: CodeCallPluginOptionsInput & Pick<ServerConfig, "auth" | "logging"> = {},
): CodeCallServer {
  if (typeof server?.connect !== "function")
    throw new TypeError("withCodeCall() takes an McpServer or a Server of the official SDK");
  const { auth, logging, ...pluginOptions } = options;
  const { options: checked } = new CodeCallPlugin(withGatewayDefaults(pluginOptions));
  const served: Promise<{ close(): Promise<void> }>[] = [];
  let opening: Promise<{ link: Link; relay: ContentRelay }> | undefined;
  let direct: Promise<DirectMcpServer> | undefined;
  let closed = false;

  const describe = async (): Promise<ServerConfig> => {
    if (closed) throw new Error("This wrapped server has been closed");
    const { link, relay } = await (opening ??= Link.open(server).then((link) => ({
      link,
      relay: new ContentRelay(link),
    })));
    return {
      ...hostConfig(link, checked),
      auth,
      logging,
      onSdkServer: (front, callerOf) => relay.attach(front, callerOf),
    };
  };
  const start = <Served extends { close(): Promise<void> }>(
    open: (config: ServerConfig) => Promise<Served>,
  ): Promise<Served> => {
    const starting = describe().then(open);
    served.push(starting);
    return starting;
  };

  return {
    async connect(transport) {
      const host = await (direct ??= describe().then(FrontMcpInstance.createDirect));
      // The two major versions name the same interface twice.
      await host.connect(transport as never);
    },
    serve: (given = {}) => start((config) => serve(config, given)),
    createHandler: (given) => start((config) => FrontMcpInstance.createHandler(config, given)),
    createFetchHandler: (given) => start((config) => FrontMcpInstance.createFetchHandler(config, given)),
    async close() {
      closed = true;
      // What failed to start has told its own caller, and has nothing to close.
      await Promise.allSettled([
        direct?.then((host) => host.dispose()),
        ...served.map(async (each) => (await each).close()),
      ]);
      await Promise.allSettled([opening?.then(({ link }) => link.client.close())]);
    },
  };
}

function hostConfig(link: Link, options: CodeCallPluginOptionsInput): ServerConfig {
  const { client } = link;
  const given = client.getServerVersion();
  const info = { ...given, name: given?.name || "server", version: given?.version || "0" };
  const sources = [wrappedSource(link, info.name), ...(options.sources ?? [])];
  return { info, instructions: client.getInstructions(), plugins: [CodeCallPlugin.init({ ...options, sources })] };
}
