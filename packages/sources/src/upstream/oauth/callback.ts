// Where the browser comes back to. It listens on loopback alone, for the length of one login.
import { once } from "node:events";
import { createServer, type RequestListener, type Server } from "node:http";
import { systemCodeOf } from "../system-errors.js";
import { isLoopback } from "./issuer-fetch.js";
import type { OAuthSettings } from "./options.js";

/** Undefined for an answer that is not this login's. Otherwise it resolves with whether the login has succeeded. */
type OnAnswer = (params: URLSearchParams) => Promise<boolean> | undefined;

const HEADERS = { "content-type": "text/plain; charset=utf-8", "cache-control": "no-store", connection: "close" };

export class Callback {
  redirectUri = "";
  /** Why the browser cannot come back by itself, if it cannot. */
  obstacle: string | undefined;
  #servers: Server[] = [];
  readonly #replies: Promise<unknown>[] = [];

  constructor(private readonly onAnswer: OnAnswer) {}

  /** `earlier` is the address that the client was registered with, whose port is kept if it is free. */
  async open({ redirectUri, callbackPort }: OAuthSettings, earlier: string | undefined): Promise<void> {
    const fixed = redirectUri ?? (callbackPort && `http://localhost:${callbackPort}/callback`);
    if (!fixed) {
      const port = await this.#listen("127.0.0.1", earlier ? Number(new URL(earlier).port) : 0).catch(() =>
        this.#listen("127.0.0.1", 0),
      );
      this.redirectUri = `http://127.0.0.1:${port}/callback`;
      return;
    }
    this.redirectUri = fixed;
    const url = new URL(fixed);
    const isLocal = url.protocol === "http:" && isLoopback(url);
    const port = callbackPort ?? (isLocal ? Number(url.port || 80) : undefined);
    if (port === undefined) return void (this.obstacle = `${url.origin} is not a plain address on this machine`);
    const isNumeric = isLocal && !url.hostname.endsWith("localhost");
    try {
      await this.#listen(isNumeric ? url.hostname.replace(/[[\]]/g, "") : "127.0.0.1", port);
      // A browser may take `localhost` for either. Where there is no IPv6, it takes the first.
      if (!isNumeric)
        await this.#listen("::1", port).catch(
          (error: unknown) => systemCodeOf(error) === "EADDRINUSE" && Promise.reject(error),
        );
    } catch (error) {
      const code = systemCodeOf(error);
      this.obstacle = `port ${port} ${code === "EADDRINUSE" ? "is in use" : `cannot be opened (${code})`}`;
    }
  }

  async close(): Promise<void> {
    await Promise.allSettled(this.#replies);
    for (const server of this.#servers.splice(0)) server.close().closeAllConnections();
  }

  async #listen(host: string, port: number): Promise<number> {
    const server = createServer(this.#serve);
    await once(server.listen(port, host), "listening");
    this.#servers.push(server);
    return Object(server.address()).port;
  }

  /** The page repeats nothing of the request. */
  readonly #serve: RequestListener = (request, response) => {
    const query = /\?(.*)/.exec(request.url ?? "")?.[1];
    const outcome = request.method === "GET" ? this.onAnswer(new URLSearchParams(query)) : undefined;
    if (!outcome)
      return void response.writeHead(400, HEADERS).end("This is not the login that CodeCall is waiting for.");
    this.#replies.push(once(response, "close"));
    void outcome.then((ok) =>
      response
        .writeHead(ok ? 200 : 400, HEADERS)
        .end(ok ? "You are logged in, and can close this page." : "The login failed. The terminal says why."),
    );
  };
}
