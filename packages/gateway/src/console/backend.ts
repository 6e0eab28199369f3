// What a console shows and answers: from a running gateway, from a config's files, or from an app's own store.
import { homedir } from "node:os";
import { resolve, sep } from "node:path";
import type { ApprovalInbox } from "codecall/stores";
import { loadConfig, type GatewayConfig } from "../config/config.js";
import { ConfigError } from "../config/document.js";
import type { Gateway, GatewayOptions } from "../gateway.js";
import { openFileInbox, openInbox, type OpenInbox } from "../inbox.js";
import { openHistoryFile, runsFileOf, type HistoryReader } from "../runs-file.js";
import { messageOf } from "../values.js";
import { gatewayServers, noServers, ownServers, type ServersView } from "./servers.js";

export interface ConsoleBackend {
  /** Where the questions and the history are, as phrases for the operator. */
  readonly places: { readonly approvals: string; readonly history: string };
  /** Rejects while its store cannot be reached, and may be asked again. */
  inbox(): Promise<ApprovalInbox>;
  /** Undefined for as long as there is no file. */
  history(): HistoryReader | undefined;
  readonly servers: ServersView;
  close(): Promise<void>;
}

export function backendOfGateway(gateway: Gateway): ConsoleBackend {
  const { config, runtime, storage } = gateway;
  const places = { approvals: storage.places.runs, history: storage.places.history };
  // A gateway always has one of our own stores.
  const inbox = async (): Promise<OpenInbox> => ({ ...runtime.inbox!, place: places.approvals, close: async () => {} });
  return assemble(runsFileOf(config.dataDir), inbox, gatewayServers(gateway), places);
}

export function backendOfConfig(config: GatewayConfig, options: GatewayOptions): ConsoleBackend {
  const file = runsFileOf(config.dataDir);
  const servers = ownServers(config, () => loadConfig(config.file), options);
  return assemble(file, () => openInbox(config), servers, { approvals: config.redis ? "Redis" : file, history: file });
}

/** For a user who has no config in the usual place. Gateways that were given one with `--config` still write there. */
export function backendOfFolder(dataDir: string): ConsoleBackend {
  const file = runsFileOf(dataDir);
  return assemble(file, async () => openFileInbox(file), noServers("no-config"));
}

/** Throws a {@link ConfigError} unless there is such a store, so that a mistyped path does not pass for an idle app. */
export function backendOfStore(path: string): ConsoleBackend {
  const file = resolve(path);
  const backend = assemble(file, async () => openFileInbox(file), noServers("app-store"));
  try {
    if (backend.history()) return backend;
  } catch (cause) {
    throw new ConfigError(messageOf(cause), { cause });
  }
  throw new ConfigError(`There is no file ${file}. --store takes the path that the app gives to sqliteStore`);
}

function assemble(
  file: string,
  open: () => Promise<OpenInbox>,
  servers: ServersView,
  places = { approvals: file, history: file },
): ConsoleBackend {
  let history: HistoryReader | undefined;
  let inbox: Promise<OpenInbox> | undefined;
  return {
    places: { approvals: withTilde(places.approvals), history: withTilde(places.history) },
    servers,
    history: () => (history ??= openHistoryFile(file)),
    inbox: () =>
      (inbox ??= open().catch((error: unknown) => {
        inbox = undefined;
        throw error;
      })),
    async close() {
      history?.close();
      // One that failed to open has nothing to close.
      await Promise.all([servers.close(), inbox?.then((opened) => opened.close()).catch(() => undefined)]);
    },
  };
}

function withTilde(place: string): string {
  return place.startsWith(homedir() + sep) ? `~${place.slice(homedir().length)}` : place;
}
