import { parseOptions, unavailable, within, type SourceContext } from "#core/sources";
import type { SourceCallContext, CallOutcome, Outage, Source, Tool } from "codecall/core";
import { CallQueue } from "../upstream/call-queue.js";
import { refuseArguments } from "./call.js";
import type { ServersContent } from "./content.js";
import { relister } from "./list-tools.js";
import {
  FOREIGN_FIELDS,
  serversSchema,
  sourceOptionsSchema,
  wrongDepth,
  type McpServerOptions,
  type McpServersOptions,
} from "./options.js";
import { Server, type McpServerStatus } from "./server.js";

/** What {@link fromMcpServers} gives, for the option `sources`. */
export interface McpServersSource extends Source {
  /** Each server, in the order given. Empty until the source has started. */
  status(): McpServerStatus[];
  /** Starts the servers that have not started, and resolves when each has connected or has failed to. */
  connect(): Promise<void>;
  /** @internal */
  readonly content: ServersContent;
  /** @internal The limit across all the servers, which other sources may share. */
  readonly queue: Pick<CallQueue, "run">;
}

/**
 * The tools of MCP servers, each named `<server>.<tool>`. A server that is down costs only its own tools, and is
 * started again by itself. No call is ever sent twice. Throws a `ZodError` for a wrong option.
 *
 * @example
 * fromMcpServers({ files: { command: "npx", args: ["-y", "@modelcontextprotocol/server-filesystem", "."] } })
 */
export function fromMcpServers(
  servers: Readonly<Record<string, McpServerOptions>>,
  options: McpServersOptions = {},
): McpServersSource {
  const mistake = wrongDepth(servers);
  if (mistake) throw new TypeError(mistake);
  const settings = parseOptions(serversSchema, servers, "MCP servers", FOREIGN_FIELDS);
  const { connect, waitMs, concurrency, logins } = parseOptions(
    sourceOptionsSchema,
    options,
    "options of fromMcpServers",
  );
  for (const [name, { target }] of Object.entries(settings))
    if (!logins && target.kind !== "stdio" && target.oauth && target.oauth.grant === "authorization_code")
      throw new TypeError(`A person logs in to "${name}", so the second argument needs logins: { store }`);
  const queue = new CallQueue("CodeCall", concurrency);
  let running = new Map<string, Server>();
  let startup: Promise<void> | undefined;
  const all = (): Server[] => [...running.values()];
  const connectAll = async (): Promise<void> => void (await Promise.all(all().map((server) => server.start())));
  // Counted from the first request that asks, so that one slow server delays only the first requests.
  const awaitStartup = (): Promise<void> => (startup ??= within(waitMs, connectAll()));
  let unfollowRoots: (() => void) | undefined;
  const content: ServersContent = {
    offers: () => all().map((server) => server.content),
    ask: async (name, ...request) => running.get(name)?.ask(...request) ?? unavailable(name, "it is not started"),
  };
  // A client lists again on each notice, so these are paced as our own listings are.
  const notice = (kind: "resources" | "prompts"): (() => void) =>
    relister(
      async () => content.onChange?.(kind),
      () => undefined,
    );
  const notices = { resources: notice("resources"), prompts: notice("prompts") };

  return {
    asksUser: true,
    content,
    queue,
    async start(context: SourceContext): Promise<void> {
      const lacking = context.clients
        ? undefined
        : Object.keys(settings).find((name) => settings[name]?.roots === "client");
      if (lacking !== undefined)
        throw new TypeError(`There is no MCP client whose roots "${lacking}" could get. Give it a list of folders`);
      unfollowRoots = context.clients?.onRootsChanged(() => all().forEach((server) => server.announceRoots()));
      startup = undefined;
      const contentChanged = (kind: keyof typeof notices): void => notices[kind]();
      // No client is heard until the start is over.
      const mayHaveUser = context.clients ? connect === "at-start" || context.clients.mayAskUser() : false;
      const shared = { ...context, waitMs, logins, contentChanged, queue, mayHaveUser };
      running = new Map(Object.entries(settings).map(([name, each]) => [name, new Server(name, each, shared)]));
      if (connect === "at-start") await awaitStartup();
      if (connect === "in-background") void connectAll();
    },
    tools: (): Tool[] => all().flatMap((server) => server.tools.all),
    async ready(appId: string | undefined): Promise<void> {
      await (appId === undefined ? awaitStartup() : running.get(appId)?.start());
      await Promise.all(all().map((server) => (appId ?? server.name) === server.name && server.followLogin()));
    },
    outages: (): Outage[] => all().flatMap((server) => server.outage ?? []),
    get instructions(): string {
      const given = all().filter((server) => server.instructions);
      return given.map(({ name, instructions }) => `The server "${name}" says:\n${instructions}`).join("\n\n");
    },
    instructionsFor: (tool) => running.get(tool.appId ?? "")?.instructions,
    checkInput: refuseArguments,
    async call(tool: Tool, input: Record<string, unknown>, context: SourceCallContext): Promise<CallOutcome> {
      const server = running.get(tool.appId ?? "");
      if (!server) throw new TypeError(`"${tool.name}" is not a tool of these servers`);
      return server.call(tool, input, context);
    },
    async close(): Promise<void> {
      unfollowRoots?.();
      await Promise.all(all().map((server) => server.close()));
    },
    status: () => all().map((server) => server.status),
    connect: connectAll,
  };
}
