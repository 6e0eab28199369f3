import type { Transport } from "@modelcontextprotocol/server";

/** What the socket knows about a request, and a `Request` does not. */
export interface Exchange {
  readonly clientIp: string | undefined;
  /** Calls `listener` once the response has ended or the client has gone. */
  onEnd(listener: () => void): void;
  /** Says that the request now counts against its caller's share, and no longer among those that are arriving. */
  admit(): void;
}

export interface ListenOptions {
  readonly port: number;
  readonly host: string;
  readonly respond: (request: Request, exchange: Exchange) => Promise<Response>;
  readonly logger: Record<"warn" | "error", (message: string, fields: Record<string, unknown>) => void>;
  readonly maxArrivingBytes: number;
  readonly maxUnreadBytes: number;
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
