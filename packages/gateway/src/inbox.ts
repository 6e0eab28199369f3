// The questions that wait for a person, for a process that is no gateway. It starts no upstream and makes no file.
import { CodeCallPlugin, CodeCallRuntime } from "codecall";
import { FrontMcpInstance } from "codecall/host";
import { approvalInbox, sqliteStore, type ApprovalInbox, type SqliteStore } from "codecall/stores";
import type { GatewayConfig } from "./config/config.js";
import { SERVER_NAME } from "./defaults.js";
import { runsFileOf } from "./runs-file.js";
import { systemCodeOf } from "./values.js";

export interface OpenInbox extends ApprovalInbox {
  /** The file, or `Redis`. */
  readonly place: string;
  close(): Promise<void>;
}

/** The inbox of the gateways that run on this config, now or later. */
export async function openInbox({ dataDir, redis }: Pick<GatewayConfig, "dataDir" | "redis">): Promise<OpenInbox> {
  return redis ? openRedisInbox(redis) : openFileInbox(runsFileOf(dataDir));
}

/** It is empty for as long as there is no such file. */
export function openFileInbox(file: string): OpenInbox {
  let opened: { store: SqliteStore; inbox: ApprovalInbox } | undefined;
  const inbox = (): ApprovalInbox | undefined => {
    if (opened) return opened.inbox;
    try {
      const store = sqliteStore(file, { create: false });
      return (opened = { store, inbox: approvalInbox(store) }).inbox;
    } catch (error) {
      if (systemCodeOf(error) === "ENOENT") return undefined;
      throw error;
    }
  };
  return {
    place: file,
    list: async () => inbox()?.list() ?? [],
    get: async (id) => inbox()?.get(id),
    answer: async (id, verdict) => inbox()?.answer(id, verdict) ?? "gone",
    close: async () => opened?.store.close(),
  };
}

/** The host owns the connection and the keys' prefix, and the plugin the layout, so this takes one of each. */
async function openRedisInbox(redis: GatewayConfig["redis"]): Promise<OpenInbox> {
  let inbox: ApprovalInbox | undefined;
  const host = await FrontMcpInstance.createDirect({
    info: { name: SERVER_NAME, version: "0" },
    logging: { level: "off" },
    redis,
    // This engine starts no process.
    plugins: [CodeCallPlugin.init({ sandbox: { engine: "quickjs" } })],
    providers: [
      {
        provide: Symbol("inbox"),
        inject: () => [CodeCallRuntime],
        useFactory: (runtime: CodeCallRuntime) => (inbox = runtime.inbox),
      },
    ],
  });
  // Runs in Redis always have one.
  return { ...(inbox as ApprovalInbox), place: "Redis", close: () => host.dispose() };
}
