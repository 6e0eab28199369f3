import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import type { ConsoleBackend, Listen } from "#gateway";
import { getRequestListener } from "@hono/node-server";
import { createApp } from "./app.js";
import { Credential } from "./credential.js";
import { linksWith, type Links } from "./links.js";

export interface RunningConsole {
  readonly origin: string;
  readonly key: string;
  /** Whether other machines can reach it. */
  readonly exposed: boolean;
  links(): Links;
  /** Closes the backend too. */
  close(): Promise<void>;
}

const WILDCARDS = ["0.0.0.0", "[::]"];

/**
 * The console has a port of its own even beside a gateway, so that neither the gateway's address nor the origins that
 * it trusts reach it. `trustedHosts` are its names besides localhost and the one that it listens on.
 */
export async function startConsole(
  backend: ConsoleBackend,
  { host, port }: Listen,
  trustedHosts: readonly string[] = [],
): Promise<RunningConsole> {
  const name = WILDCARDS.includes(host) ? "127.0.0.1" : host;
  const credential = new Credential();
  const app = createApp(backend, credential, [name, ...trustedHosts]);
  const server = createServer(getRequestListener(app.fetch, { overrideGlobalObjects: false }));
  await once(server.listen(port, host.replace(/^\[(.*)\]$/, "$1")), "listening");
  // It listens on a port, not on a pipe.
  const bound = server.address() as AddressInfo;
  const origin = `http://${name}:${bound.port}`;
  return {
    origin,
    key: credential.key,
    exposed: !/^(127\.|::1$)/.test(bound.address),
    links: () => linksWith(origin, credential.key, credential.issueTicket()),
    async close() {
      server.close();
      server.closeAllConnections();
      await backend.close();
    },
  };
}
