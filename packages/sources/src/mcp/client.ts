import { messageOf, parseOptions, unavailable } from "#core/sources";
import { InMemoryTransport, type Client } from "@modelcontextprotocol/client";
import type { Source } from "codecall/core";
import { z } from "zod";
import { durationMs, type SchemasOf } from "../upstream/options.js";
import { callServer, refuseArguments } from "./call.js";
import { mendRounding, refuseLongIntegers } from "./exact-integers.js";
import { listTools, relister } from "./list-tools.js";
import { ListedTools } from "./listed-tools.js";

export interface McpClientOptions {
  /** The app that its tools belong to. */
  name: string;
  /** Goes in front of each tool's name. Default: the name and a dot. */
  prefix?: string;
  /** Default ten minutes. A write that times out may have taken effect. */
  callTimeoutMs?: number;
}

const optionsSchema = z.strictObject({
  name: z.string().min(1),
  prefix: z.string().optional(),
  callTimeoutMs: durationMs.default(600_000),
} satisfies SchemasOf<McpClientOptions>);

/** A client has one handler for a notification, which all the sources on it share. */
const followers = new WeakMap<Client, Set<() => void>>();

/**
 * The tools of a server that you have connected to yourself, over any transport. The connection stays yours to open,
 * mend and close. The source takes over the client's handler for changes of the tool list.
 */
export function fromMcpClient(client: Client, options: McpClientOptions): Source {
  const { name, prefix = `${name}.`, callTimeoutMs } = parseOptions(optionsSchema, options, "options of fromMcpClient");
  const tools = new ListedTools(name, prefix);
  let unfollow: (() => void) | undefined;
  return {
    async start({ logger, toolsChanged }) {
      if (typeof client?.getProtocolEra !== "function" || !client.getServerCapabilities())
        throw new TypeError("fromMcpClient() takes a connected Client of @modelcontextprotocol/client");
      const list = async (): Promise<void> => {
        const listing = await listTools(client);
        const hasChanged = tools.replace([...listing.tools, ...listing.added]);
        for (const warning of listing.warnings) logger.warn(warning, { server: name });
        if (hasChanged) toolsChanged();
      };
      const relist: () => void = relister(
        async () => (all.has(relist) ? list() : undefined),
        (error) =>
          logger.warn("The server's tools could not be listed again", { server: name, error: messageOf(error) }),
      );
      const all = followers.get(client) ?? new Set();
      followers.set(client, all.add(relist));
      unfollow = () => void all.delete(relist);
      client.setNotificationHandler("notifications/tools/list_changed", () => all.forEach((each) => each()));
      await list();
    },
    tools: () => tools.all,
    get instructions() {
      return client.getInstructions();
    },
    checkInput: refuseArguments,
    async call(tool, input, context) {
      const refusal = refuseArguments(tool, input) ?? refuseLongIntegers(tool, input);
      if (refusal) return refusal;
      if (!client.transport) return unavailable(name, "its connection is closed");
      const call = { server: name, tool: tools.originalOf(tool), listedAs: tool.name, input, context };
      const outcome = await callServer(client, { ...call, timeoutMs: callTimeoutMs });
      // A server in this process hands over its own numbers. Every other transport has parsed them from text.
      const parsed = !(client.transport instanceof InMemoryTransport);
      return outcome.kind === "result" && parsed ? { ...outcome, result: mendRounding(outcome.result) } : outcome;
    },
    close: () => unfollow?.(),
  };
}
