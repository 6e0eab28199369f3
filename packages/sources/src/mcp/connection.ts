// One connection to a server, by one route, from its handshake until it is lost or closed.
import { messageOf, within, type Logger } from "#core/sources";
import { type Client, SSEClientTransport, SseError, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { ProtocolError, SdkError, SdkErrorCode, type Transport } from "@modelcontextprotocol/client";
import type { FetchLike } from "@modelcontextprotocol/client";
import type { Address, Command } from "./options.js";
import { ChildTransport } from "./child-transport.js";
import { exactFetch } from "./exact-fetch.js";
import { failCutStreams, limitReplies } from "./http-transport.js";
import { listTools, relister, spareListings, type Listing } from "./list-tools.js";
import { authorizedFetch } from "../upstream/oauth/authorized-fetch.js";
import type { Credentials } from "../upstream/oauth/credentials.js";
import { patientFetch } from "../upstream/patient-fetch.js";
import { Peer, type PeerOptions } from "./peer.js";
import { loginProblemOf, type Problem } from "../upstream/problem.js";
import { exitProblem, httpStatusOf, problemOf } from "./problem.js";
import type { Secrets } from "../upstream/secrets.js";
import { systemCodeOf } from "../upstream/system-errors.js";
import { dropNullMembers } from "./unset-members.js";

export interface Route {
  readonly transport: "stdio" | "http" | "sse";
  readonly era: "legacy" | "auto";
  /** Waits only briefly for the server to say its era, since some old servers never answer that question. */
  readonly isBrief?: boolean;
}

const BRIEF_PROBE_MS = 5000;
const HUNG_UP = new Set(["ECONNRESET", "UND_ERR_SOCKET"]);
const RESUBSCRIBE_MS = 1000;
const GOODBYE_MS = 1000;

export interface ConnectOptions {
  readonly target: Command | Address;
  readonly timeoutMs: number;
  readonly callTimeoutMs: number;
  readonly logger: Logger;
  readonly signal: AbortSignal;
  readonly credentials: Credentials | undefined;
  readonly secrets: Secrets;
  readonly peer: PeerOptions;
  onListing(listing: Listing): void;
  /** Called at most once, and only for a connection that `connect` gave out. */
  onLost(problem: Problem): void;
}

export class Connection {
  readonly client: Client;
  readonly peer: Peer;
  /** How the question of the server's era failed, if that is why it did not open. */
  probeFailure: "silence" | "refusal" | undefined;
  readonly #transport: Transport;
  #state: "opening" | "open" | "closed" = "opening";
  #changedWhileOpening = false;
  #probing = false;
  /** An event source keeps only the words of an error from its fetch. */
  #streamError: unknown;
  #timer: ReturnType<typeof setTimeout> | undefined;
  readonly #relist = relister(
    async () => (this.#state === "closed" ? undefined : this.#list()),
    (error) => this.options.logger.warn("The server's tools could not be listed again", { error: messageOf(error) }),
  );

  constructor(
    readonly route: Route,
    private readonly options: ConnectOptions,
  ) {
    const { target, logger, timeoutMs } = options;
    const probe = route.isBrief ? { timeoutMs: Math.min(BRIEF_PROBE_MS, timeoutMs / 2) } : {};
    this.peer = new Peer({ versionNegotiation: { mode: route.era, probe } }, options.peer);
    this.client = this.peer.client;
    const Http = route.transport === "sse" ? SSEClientTransport : StreamableHTTPClientTransport;
    this.#transport =
      target.kind === "stdio"
        ? new ChildTransport(target, logger)
        : new Http(target.url, { fetch: this.#fetchFor(target), requestInit: { headers: target.headers } });
    if (target.kind !== "stdio") limitReplies(this.#transport);
  }

  async open(): Promise<Problem | undefined> {
    const { client } = this;
    const { timeoutMs, signal, logger } = this.options;
    client.setNotificationHandler("notifications/tools/list_changed", () => {
      if (this.#state === "open") this.#relist();
      else this.#changedWhileOpening = true;
    });
    client.onclose = () => this.#lose(new SdkError(SdkErrorCode.ConnectionClosed, "The connection was closed"));
    client.onerror = (error) => {
      logger.debug("A connection error", { error: error.message });
      // An event source would reconnect by itself, to a session that has had no handshake.
      if (error instanceof SseError) this.#lose(error);
      else void this.probe();
    };
    try {
      let opened = false;
      const opening = this.#handshake().then(() => (opened = true));
      await within(timeoutMs, opening, signal);
      await Promise.race([opening, undefined]);
      if (!opened) throw new SdkError(SdkErrorCode.RequestTimeout, "No answer");
    } catch (error) {
      const problem = this.#problemOf(error);
      if (client.getProtocolEra() === undefined) this.probeFailure = probeFailureOf(error, problem);
      await this.close();
      return problem;
    }
    this.#state = "open";
    if (this.#changedWhileOpening) this.#relist();
    return undefined;
  }

  /** Finds out whether an HTTP server is still there, and still knows this session. */
  async probe(): Promise<void> {
    if (this.#probing || this.#state !== "open" || this.route.transport === "stdio") return;
    this.#probing = true;
    const options = { timeout: this.options.timeoutMs };
    try {
      await (this.client.getProtocolEra() === "modern" ? this.client.discover(options) : this.client.ping(options));
    } catch (error) {
      // One that refuses the ping in MCP's own terms, or is overloaded, is there and may still answer other calls.
      const status = httpStatusOf(error) ?? 0;
      // So is one whose token could not be renewed just now.
      if (loginProblemOf(error)?.state === "down") return;
      if (!(error instanceof ProtocolError) && status !== 429 && status < 500) this.#lose(error);
    } finally {
      this.#probing = false;
    }
  }

  async close(): Promise<void> {
    const transport = this.#transport;
    const wasOpen = this.#state === "open";
    this.#state = "closed";
    clearTimeout(this.#timer);
    if (wasOpen && transport instanceof StreamableHTTPClientTransport)
      await within(GOODBYE_MS, transport.terminateSession());
    // The client does not yet own a transport whose handshake never ended.
    await Promise.allSettled([this.client.close(), transport.close()]);
  }

  #fetchFor(target: Address): FetchLike {
    const { timeoutMs, callTimeoutMs, credentials } = this.options;
    const plain = exactFetch(patientFetch(Math.max(timeoutMs, callTimeoutMs)));
    if (!credentials) return plain;
    const fetch = authorizedFetch(plain, target, credentials);
    return (url, init) =>
      fetch(url, init).catch((error: unknown) => {
        if (init?.method !== "POST" && loginProblemOf(error)) this.#streamError = error;
        throw error;
      });
  }

  async #handshake(): Promise<void> {
    await this.client.connect(this.#transport, { timeout: this.options.timeoutMs });
    if (this.route.transport === "http") failCutStreams(this.#transport);
    if (this.client.getProtocolEra() === "modern") spareListings(this.#transport);
    else dropNullMembers(this.#transport);
    await this.#subscribe();
    await this.#list();
  }

  async #list(): Promise<void> {
    const listing = await listTools(this.client, { timeout: this.options.timeoutMs });
    if (this.#state !== "closed") this.options.onListing(listing);
  }

  /** In the new era, changes arrive on a subscription, which the SDK does not open again once it has dropped. */
  async #subscribe(): Promise<void> {
    const { client } = this;
    const kinds = (["tools", "resources", "prompts"] as const).filter(
      (kind) => client.getServerCapabilities()?.[kind]?.listChanged,
    );
    if (client.getProtocolEra() !== "modern" || kinds.length === 0) return;
    const filter = Object.fromEntries(kinds.map((kind) => [`${kind}ListChanged`, true]));
    const { closed } = await client.listen(filter, { timeout: this.options.timeoutMs });
    const again = (): void => void this.#subscribe().then(this.#relist, (error: unknown) => this.#lose(error));
    void closed.then(() => {
      if (this.#state !== "closed") this.#timer = setTimeout(again, RESUBSCRIBE_MS);
    });
  }

  #lose(error: unknown): void {
    if (this.#state !== "open") return;
    this.#state = "closed";
    this.options.onLost(this.#problemOf(error));
  }

  #problemOf(error: unknown): Problem {
    const transport = this.#transport;
    if (transport instanceof ChildTransport && transport.ending)
      return exitProblem({ ending: transport.ending, lastStderr: this.options.secrets.maskData(transport.lastStderr) });
    const cause = error instanceof SseError ? (this.#streamError ?? error) : error;
    return problemOf(cause, this.options.target, this.options.timeoutMs);
  }
}

function probeFailureOf(error: unknown, { state }: Problem): Connection["probeFailure"] {
  if (error instanceof SdkError && error.code === SdkErrorCode.RequestTimeout) return "silence";
  return state === "needs-login" || HUNG_UP.has(systemCodeOf(error) ?? "") ? "refusal" : undefined;
}
