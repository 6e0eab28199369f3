import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import type { ListenOptions, Listener } from "./contract.js";

/** Longer than load balancers keep an idle connection, so that none sends a request into one that is closing. */
const KEEP_ALIVE_MS = 75_000;

export async function listen({ port, host, handler, logger }: ListenOptions): Promise<Listener> {
  const server = createServer({ keepAliveTimeout: KEEP_ALIVE_MS }, handler);
  // Node would hang up without a word.
  server.on("connect", (_req, socket) => {
    socket
      .on("error", () => {})
      .end("HTTP/1.1 405 Method Not Allowed\r\nconnection: close\r\n\r\n", () => socket.destroy());
  });
  await once(server.listen(port, host), "listening");
  server.on("error", (error) => logger.error("An HTTP request failed", { error }));
  return {
    port: (server.address() as AddressInfo).port,
    close: () =>
      new Promise((done) => {
        server.close(() => done());
        server.closeAllConnections();
      }),
  };
}
