import { AsyncLocalStorage } from "node:async_hooks";
import { Client, InMemoryTransport, type AuthInfo } from "@modelcontextprotocol/client";
import type { ElicitRequestFormParams, ElicitResult, LoggingLevel, RequestId } from "@modelcontextprotocol/client";
import type { RequestContext } from "codecall/host";
import { VERSION } from "../version.js";

/** The longest delay that a timer takes. A request to a wrapped server has no limit but its caller's. */
export const NO_TIMEOUT_MS = 2 ** 31 - 1;

/** An `McpServer` or a `Server` of the official SDK, of either major version. */
export interface SdkServer {
  connect(transport: never): Promise<void>;
}

/** Whom a request to the wrapped server is for, and the way back to them. */
export interface Origin {
  readonly caller: RequestContext;
  log(level: LoggingLevel, data: unknown): Promise<void>;
  ask?(question: ElicitRequestFormParams): Promise<ElicitResult>;
}

export const NOBODY_TO_ASK = "The client cannot ask its user for input in this request.";

/** The one connection to a wrapped server, which all of its callers share. */
export class Link {
  readonly client = new Client({ name: "codecall", version: VERSION }, { capabilities: { elicitation: { form: {} } } });
  /** Gets the log messages that belong to no request. */
  onStrayLog: ((fields: { severity: LoggingLevel; data: unknown }) => void) | undefined;
  readonly #origin = new AsyncLocalStorage<Origin | undefined>();

  static async open(server: SdkServer): Promise<Link> {
    const link = new Link();
    await link.#open(server);
    return link;
  }

  /** The requests that `work` sends carry this caller's `authInfo`, as they would have without the wrapper. */
  as<Value>(origin: Origin, work: () => Value): Value {
    return this.#origin.run(origin, work);
  }

  async #open(server: SdkServer): Promise<void> {
    const [near, far] = this.#createPair();
    this.client.setRequestHandler("elicitation/create", ({ params }) => {
      const origin = this.#origin.getStore();
      if (!origin?.ask || params.mode === "url") throw new Error(NOBODY_TO_ASK);
      return origin.ask(params);
    });
    this.client.setNotificationHandler("notifications/message", ({ params: { level, data } }) => {
      const origin = this.#origin.getStore();
      return origin ? origin.log(level, data) : this.onStrayLog?.({ severity: level, data });
    });
    // The two major versions name the same interface twice.
    await server.connect(far as never);
    await this.client.connect(near);
  }

  /** What the server sends belongs to the request that it names, or else to the one whose handler sent it. */
  #createPair(): [InMemoryTransport, InMemoryTransport] {
    const [near, far] = InMemoryTransport.createLinkedPair();
    const [sendNear, sendFar] = [near.send.bind(near), far.send.bind(far)];
    const open = new Map<unknown, Origin | undefined>();
    near.send = (message, options) => {
      const origin = this.#origin.getStore();
      if ("method" in message && "id" in message) open.set(message.id, origin);
      else if ("method" in message && message.method === "notifications/cancelled")
        open.delete(message.params?.requestId);
      return sendNear(message, { ...options, authInfo: origin && authInfoOf(origin.caller) });
    };
    far.send = (message, options) => {
      if (!("method" in message)) open.delete(message.id);
      const related: RequestId | undefined = options?.relatedRequestId;
      const origin = related === undefined ? this.#origin.getStore() : open.get(related);
      // A timer or a socket that a handler set up outlives its request, and may then speak of other callers.
      const isOpen = related !== undefined || !("method" in message) || [...open.values()].includes(origin);
      // A change may be announced from within one caller's call, and the list that is then fetched is everyone's.
      const isForAll = "method" in message && message.method === "notifications/tools/list_changed";
      return this.#origin.run(isOpen && !isForAll ? origin : undefined, () => sendFar(message, options));
    };
    return [near, far];
  }
}

function authInfoOf({ signedIn, authInfo }: RequestContext): AuthInfo | undefined {
  const { user, sessionId: _, token = "", clientId = "", scopes, extra, ...rest } = authInfo;
  const given = { ...rest, token, clientId, scopes: [...scopes], extra: user ? { user, ...extra } : extra };
  return signedIn ? given : undefined;
}
