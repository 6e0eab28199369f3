import type { Transport } from "@modelcontextprotocol/server";
import type { Transfers } from "../memory/transfers.js";

/** What the socket knows about a request, and a `Request` does not. */
export interface Exchange {
  readonly clientIp: string | undefined;
  /** What an `auth` function gets besides the request. */
  readonly context: unknown;
  /** Calls `listener` once the response has ended or the client has gone. */
  onEnd(listener: () => void): void;
  /** Says that the request now counts against its caller's share, and no longer among those that are arriving. */
  admit(): void;
}

/** What a handler, for Node or for fetch, passes its requests to. */
export interface HttpService {
  /** Whether it is part of an app's server. */
  readonly mounted: boolean;
  /** False for a path that is left to the app. */
  takes(path: string): boolean;
  respond(request: Request, exchange: Exchange): Promise<Response>;
  readonly logger: Record<"warn" | "error", (message: string, fields: Record<string, unknown>) => void>;
  readonly arriving: Transfers;
  readonly unread: Transfers;
  /** Each exchange that is open puts here the function that cuts it off. Closing calls them. */
  readonly hangUps: Set<() => void>;
}

/** Node's `IncomingMessage` and `ServerResponse`, spelt out so that these types need none of Node's. */
export type NodeListener = (
  request: { method?: string | undefined; url?: string | undefined; headers: object },
  response: { statusCode: number; end(): unknown },
  nextOrBody?: unknown,
) => Promise<void>;

export interface ListenOptions {
  readonly port: number;
  readonly host: string;
  readonly handler: NodeListener;
  readonly logger: HttpService["logger"];
}

export interface Listener {
  readonly port: number;
  close(): Promise<void>;
}

export interface RedisClientOptions {
  readonly url: string;
  readonly timeoutMs: number;
  readonly onUp: () => void;
  readonly onDown: (error: Error) => void;
}

export interface RedisClient {
  eval(script: string, keys: readonly string[], args: readonly (string | number)[]): Promise<unknown>;
  close(): void;
}

export interface Stdio {
  readonly transport: Transport;
  /** Gives stdout back to `console`. */
  release(): void;
}
