import { AsyncLocalStorage } from "node:async_hooks";
import { Client, InMemoryTransport, type AuthInfo } from "@modelcontextprotocol/client";
import type { RequestContext } from "codecall/host";
import { listTools, relister, type Listing } from "../upstream/list-tools.js";
import { VERSION } from "../version.js";

/** The longest delay that a timer takes. A request to a wrapped server has no limit but its caller's. */
export const NO_TIMEOUT_MS = 2 ** 31 - 1;

/** An `McpServer` or a `Server` of the official SDK, of either major version. */
export interface SdkServer {
  connect(transport: never): Promise<void>;
}

/** The one connection to a wrapped server, which all of its callers share. */
export class Link {
  readonly client = new Client({ name: "codecall", version: VERSION });
  readonly #caller = new AsyncLocalStorage<AuthInfo | undefined>();
  readonly #followers = new Set<{ onListing(listing: Listing): void; onError(error: unknown): void }>();
  #listing: Listing = { tools: [], warnings: [] };

  static async open(server: SdkServer): Promise<Link> {
    const link = new Link();
    await link.#open(server);
    return link;
  }

  /** The requests that `work` sends carry this caller's `authInfo`, as they would have without the wrapper. */
  as<Value>({ signedIn, authInfo }: RequestContext, work: () => Value): Value {
    const { user, sessionId: _, token = "", clientId = "", scopes, extra, ...rest } = authInfo;
    const given = { ...rest, token, clientId, scopes: [...scopes], extra: user ? { user, ...extra } : extra };
    return this.#caller.run(signedIn ? given : undefined, work);
  }

  /** Gives the tools now and after each change. Returns the function that stops it. */
  follow(onListing: (listing: Listing) => void, onError: (error: unknown) => void): () => void {
    const follower = { onListing, onError };
    this.#followers.add(follower);
    onListing(this.#listing);
    return () => void this.#followers.delete(follower);
  }

  async #open(server: SdkServer): Promise<void> {
    const [near, far] = InMemoryTransport.createLinkedPair();
    const send = near.send.bind(near);
    near.send = (message, options) => send(message, { ...options, authInfo: this.#caller.getStore() });
    const list = async (): Promise<void> => {
      // A change may be announced from within one caller's call, and the list is everyone's.
      this.#listing = await this.#caller.run(undefined, () => listTools(this.client));
      for (const { onListing } of this.#followers) onListing(this.#listing);
    };
    const relist = relister(list, (error) => this.#followers.forEach(({ onError }) => onError(error)));
    this.client.setNotificationHandler("notifications/tools/list_changed", relist);
    // The two major versions name the same interface twice.
    await server.connect(far as never);
    await this.client.connect(near);
    await list();
  }
}
