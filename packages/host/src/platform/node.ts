import { Console } from "node:console";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import type { ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { dirname, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import type { NodeServerResponseLike } from "@modelcontextprotocol/node";
import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import type { ListenOptions, Listener, Stdio } from "./contract.js";

export { connectRedis } from "./ioredis.js";
export { onStopSignal } from "./signals.js";

/** Longer than load balancers keep an idle connection, so that none sends a request into one that is closing. */
const KEEP_ALIVE_MS = 75_000;

// Unlike a bare write, a Console survives a closed pipe.
let stderr: Console | undefined;
const stderrConsole = (): Console => (stderr ??= new Console(process.stderr));

export function writeLogLine(line: string): void {
  stderrConsole().error("%s", line);
}

export function isProduction(): boolean {
  return process.env.NODE_ENV === "production";
}

/** A relative path is looked for beside the module in the stack frame `declaredAt`, then in the working directory. */
export function readFileBytes(file: string | URL, declaredAt: string | undefined): Promise<Uint8Array> {
  const module = /^\s*at (?:async )?(?:.*? \()?(.+):\d+:\d+\)?$/.exec(declaredAt ?? "")?.[1];
  if (typeof file !== "string" || module === undefined) return readFile(file);
  const beside = resolve(dirname(module.startsWith("file:") ? fileURLToPath(module) : module), file);
  return readFile(existsSync(beside) ? beside : file);
}

export async function listen({ port, host, respond, onError }: ListenOptions): Promise<Listener> {
  // Loaded on demand, so that a stdio server does not pay for them.
  const [{ createServer }, { toNodeHandler }] = await Promise.all([
    import("node:http"),
    import("@modelcontextprotocol/node"),
  ]);
  const server = createServer({ keepAliveTimeout: KEEP_ALIVE_MS }, (req, res) => {
    const exchange = {
      clientIp: req.socket.remoteAddress,
      onEnd: (listener: () => void) => (res.closed ? listener() : void res.once("close", listener)),
    };
    const handle = toNodeHandler({ fetch: (request) => respond(request, exchange) }, { onerror: onError });
    handle(req, flushingStreams(res)).catch((error: Error) => {
      onError(error);
      res.destroy();
    });
  });
  await once(server.listen(port, host), "listening");
  server.on("error", onError);
  return {
    port: (server.address() as AddressInfo).port,
    close: () =>
      new Promise((done) => {
        server.close(() => done());
        server.closeAllConnections();
      }),
  };
}

/** Node holds headers back until the first byte of the body, which on an event stream may be a long way off. */
function flushingStreams(res: ServerResponse): NodeServerResponseLike {
  return {
    writeHead(status, headers) {
      res.writeHead(status, headers);
      if (headers?.["content-type"]?.startsWith("text/event-stream")) res.flushHeaders();
    },
    write: (chunk) => res.write(chunk),
    end: (chunk) => res.end(chunk),
    on: (event, listener) => res.on(event, listener),
    get destroyed() {
      return res.destroyed;
    },
  };
}

/** A longer request ends the connection, so this is far above the limits that refuse one with an answer. */
const MAX_REQUEST_BYTES = 128 * 2 ** 20;
const STDOUT_METHODS = ["log", "info", "debug", "dir", "dirxml"] as const;

/** Stdout carries the protocol alone, so what tools print through `console` goes to stderr meanwhile. */
export function openStdio(): Stdio {
  const methodsOf = (from: Console): object => Object.fromEntries(STDOUT_METHODS.map((name) => [name, from[name]]));
  const original = methodsOf(console);
  Object.assign(console, methodsOf(stderrConsole()));
  const transport = new StdioServerTransport(process.stdin, process.stdout, { maxBufferSize: MAX_REQUEST_BYTES });
  return { transport, release: () => void Object.assign(console, original) };
}
